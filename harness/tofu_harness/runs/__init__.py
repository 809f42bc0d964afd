"""Starts the jobs of a deployment, waits for them, and reports."""
