"""This package decides which providers tofu runs, finds or installs them, and holds the built-in one."""
