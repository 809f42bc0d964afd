"""This module installs and finds the dbt that runs dbt tasks.

It has a virtual environment of its own in the cache folder, with locked versions, so that the user need not install
dbt and a build gives the same result everywhere.
"""

import logging
import os
import shlex
import subprocess
import sys
from pathlib import Path

from fake_databricks.core.errors import SetupError
from fake_databricks.host.cache import cache_dir, cached, digest

logger = logging.getLogger(__name__)

SETTING = "FAKE_DATABRICKS_DBT"
_REQUIREMENTS = Path(__file__).with_name("dbt-requirements.txt")
# The environment is moved into place after it is made, so its `dbt` script names a Python that is no longer there.
_START_DBT = "from dbt.cli.main import cli; cli(prog_name='dbt')"


def command() -> list[str] | None:
    """Returns the command that starts dbt: the user's own if they named one, else ours, or None before `install`."""
    users_dbt = os.environ.get(SETTING)
    if users_dbt:
        return [users_dbt]
    python = cache_dir() / _cache_entry_name() / "bin/python"
    if not python.exists():
        return None
    return [str(python), "-I", "-c", _START_DBT]


def install() -> list[str]:
    """Installs dbt if there is none yet, and returns the command that starts it."""
    if command() is None:
        cached(_cache_entry_name(), "dbt-databricks", _create_environment)
    return command() or []


def _cache_entry_name() -> str:
    return f"dbt/{digest(_REQUIREMENTS.read_bytes(), sys.base_prefix, sys.version_info[:2])}"


def _create_environment(folder: Path) -> None:
    _run_install_step([sys.executable, "-m", "venv", str(folder)])
    _run_install_step([str(folder / "bin/python"), "-m", "pip", "install", "-q", "--no-deps", "-r", str(_REQUIREMENTS)])


def _run_install_step(arguments: list[str]) -> None:
    logger.info("running %s", shlex.join(arguments))
    result = subprocess.run(arguments, capture_output=True, text=True)
    if result.returncode != 0:
        raise SetupError(f"cannot install dbt:\n{result.stderr.strip()}")
