"""This package finds and runs real tofu, and reads its plans, states and events as values."""
