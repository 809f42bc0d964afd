"""This package serves jobs and their runs."""
