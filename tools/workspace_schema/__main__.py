"""This module is the tool's command."""

from fake_databricks.control.workspace_file import SCHEMA_FILE
from workspace_schema.whole_file import render

SCHEMA_FILE.write_text(render(), encoding="utf-8")
