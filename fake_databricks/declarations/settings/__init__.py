"""This package declares the settings of a workspace and of an account. Two APIs read and write the same values."""
