"""This package runs SQL statements, with one module for each family of them. `dispatch` is the way in."""
