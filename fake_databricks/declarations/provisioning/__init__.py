"""This package declares the workspaces of an account, and the cloud configurations that they are made from."""
