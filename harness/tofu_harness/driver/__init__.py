"""This package is the `Tofu` class, which drives one module against one workspace."""
