"""This package does the work of `tofu-harness plan` and `apply`, in the workspace that the environment names."""
