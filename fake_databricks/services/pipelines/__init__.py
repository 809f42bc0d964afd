"""This package serves the updates of pipelines."""
