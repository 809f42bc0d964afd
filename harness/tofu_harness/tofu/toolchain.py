"""This module finds the tofu or terraform program to run."""

import logging
import os
import re
import shutil
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fake_databricks.core.errors import SetupError
from tofu_harness.tofu import process
from tofu_harness.tofu.conda import conda_package, conda_prefix

logger = logging.getLogger(__name__)

PINNED_VERSION = "1.11.5"
_PROGRAM_IN_PREFIX = "bin/tofu"
_VERSION_LINE = re.compile(r"^(?P<product>OpenTofu|Terraform) v(?P<version>\S+)", re.MULTILINE)
_VERSION_TIMEOUT_SECONDS = 60


class Tool(NamedTuple):
    """A tool is the OpenTofu or Terraform program that the harness runs."""

    path: Path
    product: str
    """`OpenTofu` or `Terraform`."""
    version: str

    def __str__(self) -> str:
        return f"{self.product} {self.version}"


def find_tofu(named: str | os.PathLike[str] | None = None) -> Tool:
    """Returns the program that `named` or TOFU_HARNESS_TOFU names, or else the `tofu` on PATH.

    If there is none, the pinned OpenTofu is installed into the cache, once.
    """
    tool = _find(named or os.environ.get("TOFU_HARNESS_TOFU"))
    logger.info("using %s, at %s", tool, tool.path)
    return tool


def _find(named: str | os.PathLike[str] | None) -> Tool:
    program = shutil.which(named or "tofu")
    if program:
        return _identify(Path(program).absolute())
    if named:
        raise SetupError(f"{named}: no such program (named by --tofu or TOFU_HARNESS_TOFU)")
    prefix = conda_package("opentofu", PINNED_VERSION)
    return Tool(prefix / _PROGRAM_IN_PREFIX, "OpenTofu", PINNED_VERSION)


def is_pinned(tool: Tool) -> bool:
    """Whether this is the program that we have installed, and so know."""
    return tool.path == conda_prefix("opentofu", PINNED_VERSION) / _PROGRAM_IN_PREFIX


@cache
def _identify(path: Path) -> Tool:
    # The user's environment stays: a version manager's wrapper needs it to find the real program.
    finished = process.run([path, "version"], env=os.environ | process.QUIET, timeout=_VERSION_TIMEOUT_SECONDS)
    match = _VERSION_LINE.search(finished.stdout)
    if not match:
        raise SetupError(f"{path} is neither OpenTofu nor Terraform: its 'version' command names neither")
    return Tool(path, match["product"], match["version"])
