"""`tofu-harness plan` and `apply`, against the workspace in the environment."""
