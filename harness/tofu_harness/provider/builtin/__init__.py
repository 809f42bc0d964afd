"""This package is the built-in provider, which does what the official provider was recorded doing.

`server` answers tofu's calls. It hands each to a type from `resources`, whose shared life cycle is in `resource`.
"""
