"""Reads `--provider`: the official Databricks provider, or the built-in one."""

import os
import re
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fake_databricks.core.errors import SetupError
from fake_databricks.host.cache import cached, digest
from tofu_harness.module.configuration import DATABRICKS
from tofu_harness.provider import packages
from tofu_harness.provider.packages import Package
from tofu_harness.tofu import process
from tofu_harness.tofu.toolchain import Tool

RECORDED_VERSION = "1.128.0"
HOW_TO_GET_OFFICIAL = "Use the official provider: pass --provider official, or set TOFU_HARNESS_PROVIDER=official."


class Provider(NamedTuple):
    kind: str
    """`official` or `builtin`."""
    version: str
    package: Package | None = None
    binary: Path | None = None

    def __str__(self) -> str:
        if self.kind == "official":
            return f"the official provider {self.version}"
        return f"the built-in provider (as {self.version})"

    def installable(self) -> Package | None:
        """A program that was named by its path gets the folder that tofu expects around it."""
        if not (binary := self.binary):
            return self.package

        def fill(entry: Path) -> None:
            entry.mkdir()
            (entry / f"terraform-provider-databricks_v{self.version}").symlink_to(binary)

        return Package(DATABRICKS, self.version, cached(f"links/{digest(binary, self.version)}", None, fill))


BUILTIN = Provider("builtin", RECORDED_VERSION)


def provider_setting(given: str | os.PathLike[str] | None) -> str:
    return os.fspath(given or os.environ.get("TOFU_HARNESS_PROVIDER") or "auto")


def choose(given: str | os.PathLike[str] | None, tool: Tool | None, constraints: Sequence[str] = ()) -> Provider:
    """`tool` installs the official provider if that is asked for. With no tool, this only says what would run."""
    setting = provider_setting(given)
    if setting == "builtin":
        return BUILTIN
    if setting not in ("auto", "official"):
        if not shutil.which(Path(setting).absolute()):
            raise SetupError(
                f"--provider takes auto, official, builtin or a provider's program; '{setting}' is none of them"
            )
        return _identify(Path(setting).resolve())
    wanted = [f">= {RECORDED_VERSION}", *constraints]
    package = packages.on_this_machine(DATABRICKS, wanted if setting == "auto" or not constraints else constraints)
    if setting == "official" and not package:
        if not tool:
            return Provider("official", RECORDED_VERSION)
        package = packages.install(DATABRICKS, constraints or [RECORDED_VERSION], tool)
    return Provider("official", package.version, package) if package else BUILTIN


@cache
def _identify(binary: Path) -> Provider:
    version = process.run([binary, "version"], env={}, timeout=60).stdout.strip()
    if not re.fullmatch(r"[0-9]+\.[0-9]+\.[0-9]+\S*", version):
        raise SetupError(f"{binary} is not the Databricks provider: it prints no version")
    return Provider("official", version, binary=binary)
