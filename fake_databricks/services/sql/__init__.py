"""This package is the SQL warehouse, which runs statements against the catalog."""
