"""Finds the tofu to run."""

import os
import re
import shutil
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fake_databricks.core.errors import SetupError
from tofu_harness.tofu import process
from tofu_harness.tofu.conda import conda_package

PINNED_VERSION = "1.11.5"


class Tool(NamedTuple):
    path: Path
    product: str
    version: str

    def __str__(self) -> str:
        return f"{self.product} {self.version}"


def find_tofu(named: str | os.PathLike[str] | None = None) -> Tool:
    """The one that is named, else the one on PATH, else the pinned one, installed once."""
    if named := named or os.environ.get("TOFU_HARNESS_TOFU"):
        if not (found := shutil.which(named)):
            raise SetupError(f"{named}: no such program (named by --tofu or TOFU_HARNESS_TOFU)")
    elif not (found := shutil.which("tofu")):
        return Tool(conda_package("opentofu", PINNED_VERSION) / "bin" / "tofu", "OpenTofu", PINNED_VERSION)
    return _identify(Path(found).absolute())


@cache
def _identify(path: Path) -> Tool:
    # The user's environment stays: a version manager's wrapper needs it to find the real program.
    said = process.run([path, "version"], env=os.environ | process.QUIET, timeout=60)
    if not (version := re.search(r"^(OpenTofu|Terraform) v(\S+)", said.stdout, re.MULTILINE)):
        raise SetupError(f"{path} is neither OpenTofu nor Terraform: its 'version' command names neither")
    return Tool(path, version[1], version[2])
