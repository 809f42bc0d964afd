"""This package supplies what a module takes for granted: variables, a caller, surroundings and other providers.

`assumer` leads. `folder` reads the assumptions that a user keeps, and `writing` writes them. The rest invents.
"""
