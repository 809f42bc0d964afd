"""This package holds all that is particular to DuckDB, where the rows live."""
