"""These are the declarations of Databricks Apps."""
