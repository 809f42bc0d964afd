"""This module gathers the providers that a module and its children ask for."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fake_databricks.core.errors import SetupError
from tofu_harness.module import hcl
from tofu_harness.module.configuration import Configuration, short_source

LOCK_FILE = ".terraform.lock.hcl"


class Requirement(NamedTuple):
    """A requirement says which versions of one provider will do."""

    constraints: tuple[str, ...] = ()
    locked_version: str | None = None

    @property
    def constraints_and_lock(self) -> tuple[str, ...]:
        if self.locked_version:
            return (*self.constraints, self.locked_version)
        return self.constraints


Requirements = Mapping[str, Requirement]
"""The keys are providers' addresses, such as `hashicorp/random`."""


def requirements_of(root: Configuration, children: Iterable[Configuration], also: Iterable[str] = ()) -> Requirements:
    """`also` names providers that are needed though no module asks for them."""
    constraints: dict[str, list[str]] = {source: [] for source in also}
    for module in (root, *children):
        for source, wanted in module.providers().items():
            constraints.setdefault(source, []).extend(wanted)
    locked = _locked_versions(root)
    return {source: Requirement(tuple(wanted), locked.get(source)) for source, wanted in constraints.items()}


def modules_in_place(folder: Path) -> list[Configuration]:
    """Reads a module and its local children where they are. What cannot be read is left for tofu to complain about."""
    modules = []
    folders = [folder.resolve()]
    for each in folders:  # The list grows as children are found.
        with suppress(SetupError, OSError):
            module = Configuration(each)
            modules.append(module)
            children = {(each / source).resolve() for source in module.child_sources() if source.startswith(".")}
            folders.extend(children - set(folders))
    return modules


def requirements_in_place(modules: Sequence[Configuration]) -> Requirements:
    """`modules` are what `modules_in_place` has read."""
    if modules:
        with suppress(SetupError, OSError):
            return requirements_of(modules[0], modules[1:])
    return {}


def _locked_versions(module: Configuration) -> dict[str, str]:
    path = module.folder / LOCK_FILE
    if not path.exists():
        return {}
    entries = hcl.parse(path, module.shown / LOCK_FILE).blocks("provider", 1)
    return {short_source(block.labels[0]): str(block.value("version")) for block in entries}
