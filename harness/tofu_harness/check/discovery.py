"""This module finds the deployments under a folder, for `check --each`."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from fake_databricks import SetupError
from tofu_harness.contract.reader import FILE_NAMES, contract_file
from tofu_harness.module.configuration import config_files
from tofu_harness.module.requirements import modules_in_place

_NEVER_SEARCHED = ("node_modules", "venv", "__pycache__")


def is_checkable(path: Path) -> bool:
    """Whether a path is a module's folder or a contract."""
    if not path.is_dir():
        return bool(contract_file(path))
    return bool(config_files(path)) or any(name.lower() in FILE_NAMES for name in os.listdir(path))


def walk(folder: Path, ignored: Collection[Path] = ()) -> Iterator[tuple[Path, list[str]]]:
    """Yields each folder with the names in it. It enters no link, hidden folder or installed package."""
    for parent, subfolders, names in os.walk(folder):
        yield Path(parent), [*names, *subfolders]
        visible = (name for name in subfolders if not name.startswith(".") and name not in _NEVER_SEARCHED)
        subfolders[:] = sorted(name for name in visible if Path(parent, name) not in ignored)


def modules_under(folder: Path, ignored: Collection[Path] = ()) -> list[Path]:
    """Gives each folder that holds a module or a contract, the given one included."""
    return [each for each, _ in walk(folder, ignored) if is_checkable(each)]


def deployments_under(folder: Path, ignored: Collection[Path] = ()) -> list[Path]:
    """A module that another one here calls is checked as a part of that, with the values that it is given there."""
    modules = modules_under(folder, ignored)
    trees = {module: {each.folder for each in modules_in_place(module)} for module in modules}
    called = {child for module, tree in trees.items() for child in tree if child != module.resolve()}
    return [module for module in modules if module.resolve() not in called]


def expanded(paths: Collection[Path]) -> list[Path]:
    """Puts the deployments under a folder in its place, unless it is one. Any other path is left for its own check."""
    found = []
    for path in paths:
        under = []
        with suppress(SetupError, OSError):
            under = [] if is_checkable(path) else deployments_under(path)
        found += under or [path]
    return found
