"""This module turns the `--provider` setting into the Databricks provider that runs: official or built-in."""

import os
import re
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from fake_databricks.core.errors import SetupError
from fake_databricks.host.cache import cached, digest
from tofu_harness.module.configuration import DATABRICKS
from tofu_harness.provider import packages
from tofu_harness.provider.packages import Package
from tofu_harness.tofu import process
from tofu_harness.tofu.toolchain import Tool

ProviderKind = Literal["official", "builtin"]

RECORDED_VERSION = "1.128.0"
"""The version of the official provider that the built-in one imitates."""
HOW_TO_GET_OFFICIAL = "Use the official provider: pass --provider official, or set TOFU_HARNESS_PROVIDER=official."
_RECORDED_OR_LATER = f">= {RECORDED_VERSION}"
_VERSION_TIMEOUT_SECONDS = 60


class Provider(NamedTuple):
    """A provider is the Databricks provider that tofu runs."""

    kind: ProviderKind
    """`official` or `builtin`."""
    version: str
    package: Package | None = None
    """The official provider's package, if it was found on this machine or installed."""
    binary: Path | None = None
    """The official provider's program, if the user named it by its path."""

    def __str__(self) -> str:
        if self.kind == "official":
            return f"the official provider {self.version}"
        return f"the built-in provider (as {self.version})"

    def installable(self) -> Package | None:
        """Returns the package that tofu can install. The built-in provider has none."""
        if self.binary:
            return _package_around(self.binary, self.version)
        return self.package


BUILTIN = Provider("builtin", RECORDED_VERSION)


def provider_setting(given: str | os.PathLike[str] | None) -> str:
    """Returns the setting in force: `auto`, `official`, `builtin`, or the path of a provider's program."""
    return os.fspath(given or os.environ.get("TOFU_HARNESS_PROVIDER") or "auto")


def choose_provider(
    given: str | os.PathLike[str] | None, tool: Tool | None, constraints: Sequence[str] = ()
) -> Provider:
    """Returns the provider for a setting and for a module's version constraints.

    If the official provider is asked for and is missing, `tool` installs it. With no tool nothing is installed, and
    the result only says what would run.
    """
    setting = provider_setting(given)
    if setting == "builtin":
        return BUILTIN
    if setting == "auto":
        return _official_if_installed(constraints)
    if setting == "official":
        return official_provider(tool, constraints)
    if not shutil.which(Path(setting).absolute()):
        raise SetupError(
            f"--provider takes auto, official, builtin or a provider's program; '{setting}' is none of them"
        )
    return _identify(Path(setting).resolve())


def _official_if_installed(constraints: Sequence[str]) -> Provider:
    package = packages.on_this_machine(DATABRICKS, [_RECORDED_OR_LATER, *constraints])
    if package:
        return Provider("official", package.version, package)
    return BUILTIN


def official_provider(tool: Tool | None, constraints: Sequence[str]) -> Provider:
    """Returns the official provider from this machine, or else has `tool` install it."""
    package = packages.on_this_machine(DATABRICKS, constraints or [_RECORDED_OR_LATER])
    if not package:
        if not tool:
            return Provider("official", RECORDED_VERSION)
        package = packages.install(DATABRICKS, constraints or [RECORDED_VERSION], tool)
    return Provider("official", package.version, package)


@cache
def _identify(binary: Path) -> Provider:
    version = process.run([binary, "version"], env={}, timeout=_VERSION_TIMEOUT_SECONDS).stdout.strip()
    if not re.fullmatch(r"[0-9]+\.[0-9]+\.[0-9]+\S*", version):
        raise SetupError(f"{binary} is not the Databricks provider: it prints no version")
    return Provider("official", version, binary=binary)


def _package_around(binary: Path, version: str) -> Package:
    """Tofu installs a folder, and expects the program in it to have a certain name."""

    def link_into(folder: Path) -> None:
        folder.mkdir()
        (folder / f"terraform-provider-databricks_v{version}").symlink_to(binary)

    return Package(DATABRICKS, version, cached(f"links/{digest(binary, version)}", None, link_into))
