"""This package makes the stores of `fixtures/stores`, by running a released `fake-databricks`."""
