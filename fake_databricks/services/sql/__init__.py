"""The warehouse: statements, run against the catalog."""
