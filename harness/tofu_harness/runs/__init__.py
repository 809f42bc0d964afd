"""This package starts the jobs of a deployment, waits for their runs, and reports how they ended."""
