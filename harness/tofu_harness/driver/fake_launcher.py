"""This module makes the fake that a command runs against, and installs dbt if the fake will need it."""

from collections.abc import Mapping
from pathlib import Path

from fake_databricks import FakeDatabricks
from fake_databricks.host import dbt_environment, tls


def fake_for(
    workspace: Path | Mapping[str, object] | None,
    execute: bool,
    default_cloud: str | None = None,
    *,
    strict: bool = False,
) -> FakeDatabricks:
    fake = FakeDatabricks(workspace, execute=execute, default_cloud=default_cloud, strict=strict)
    if fake.workspace.settings.runs_code and tls.is_available():
        dbt_environment.install()
    return fake
