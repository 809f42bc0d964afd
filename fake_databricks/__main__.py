"""This module lets `python -m fake_databricks` run the `fake-databricks` command."""

from fake_databricks.cli import main

main(prog_name="fake-databricks")
