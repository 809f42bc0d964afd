"""This package reads a module's HCL, and makes the guarded working copy that tofu runs in."""
