"""This package checks, completes and stores the settings of jobs."""
