"""This package declares OAuth applications and federation policies. They are stored, and sign nobody in."""
