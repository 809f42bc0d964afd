"""This package is the one provider that stands in for all but Databricks'. It runs nothing and reaches nothing.

Its schema is what the module sets and reads (`catalog`). It echoes what is set, and invents what is only read
(`objects`). `edits` fits a copy of the module to it, and `server` answers tofu.
"""
