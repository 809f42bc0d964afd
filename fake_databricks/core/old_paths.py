"""This module keeps a released import path working after its module has moved."""

import sys
from collections.abc import Mapping
from types import ModuleType


def keep_importable(new_by_old: Mapping[str, str]) -> None:
    """Each new module must be imported already. The old path then gives the very same module."""
    for old, new in new_by_old.items():
        _register(old, sys.modules[new])


def _register(path: str, module: ModuleType) -> None:
    parent, _, name = path.rpartition(".")
    if parent not in sys.modules:  # The whole package has gone, so an empty one stands in for it.
        package = ModuleType(parent)
        package.__path__ = []
        _register(parent, package)
    sys.modules[path] = module
    setattr(sys.modules[parent], name, module)
