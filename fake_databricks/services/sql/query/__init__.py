"""This package translates a Databricks query into DuckDB's SQL, and runs it."""
