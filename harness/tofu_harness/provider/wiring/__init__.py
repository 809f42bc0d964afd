"""This package works out which providers a module needs, and points tofu at them."""
