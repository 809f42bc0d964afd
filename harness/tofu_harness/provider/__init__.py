"""Which Databricks provider runs, and where providers come from."""
