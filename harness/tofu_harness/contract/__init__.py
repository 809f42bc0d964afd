"""A FLUID data contract, read, checked and compiled to an OpenTofu module."""
