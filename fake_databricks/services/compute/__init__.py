"""This package serves clusters and the commands that run on them."""
