"""This package serves the Thrift protocol that `databricks-sql-connector` speaks."""
