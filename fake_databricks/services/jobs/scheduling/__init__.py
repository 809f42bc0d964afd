"""This package moves runs and their tasks from state to state."""
