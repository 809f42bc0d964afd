"""A Databricks workspace in a process."""

from fake_databricks.api.app import create_app
from fake_databricks.errors import SetupError, UnmetExpectation
from fake_databricks.server import FakeDatabricks
from fake_databricks.workspace import Workspace

__all__ = ["FakeDatabricks", "SetupError", "UnmetExpectation", "Workspace", "create_app"]
