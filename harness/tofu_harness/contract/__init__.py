"""This package reads a FLUID data contract, checks it, and compiles it to an OpenTofu module."""
