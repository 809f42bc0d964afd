"""This package holds the state and the rules of each Databricks service. It knows nothing of HTTP."""
