"""This package holds all that touches the user's machine: the cache, TLS files and child processes."""
