"""The environment of its own that dbt runs from. Its pins clash with ours."""

import os
import subprocess
import sys
from pathlib import Path

from fake_databricks.core.errors import SetupError
from fake_databricks.host.cache import cache_dir, cached, digest

SETTING = "FAKE_DATABRICKS_DBT"
_REQUIREMENTS = Path(__file__).with_name("dbt-requirements.txt")


def _name() -> str:
    return f"dbt/{digest(_REQUIREMENTS.read_bytes(), sys.base_prefix, sys.version_info[:2])}"


def command() -> list[str] | None:
    """By module, since the environment was moved into place and its scripts name the old one."""
    if named := os.environ.get(SETTING):
        return [named]
    python = cache_dir() / _name() / "bin/python"
    return [str(python), "-I", "-c", "from dbt.cli.main import cli; cli(prog_name='dbt')"] if python.exists() else None


def install() -> list[str]:
    def fill(entry: Path) -> None:
        pip = [str(entry / "bin/python"), "-m", "pip", "install", "-q", "--no-deps", "-r", str(_REQUIREMENTS)]
        for step in ([sys.executable, "-m", "venv", str(entry)], pip):
            if (done := subprocess.run(step, capture_output=True, text=True)).returncode:
                raise SetupError(f"cannot install dbt:\n{done.stderr.strip()}")

    if not command():
        cached(_name(), "dbt-databricks", fill)
    return command() or []
