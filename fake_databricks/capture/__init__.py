"""This package reads a real workspace into a workspace file: one run with its job, or all that exists there."""
