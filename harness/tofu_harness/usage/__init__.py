"""This package reads how a module uses a value that nobody has given, so that one can be invented to fit.

`model` is what is known of a value, `expressions` and `functions` learn it from one expression, and `tracing` follows
it through the locals, variables and outputs of all the modules.
"""
