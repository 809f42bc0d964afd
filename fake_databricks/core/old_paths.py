"""This module keeps a released import path working after its module has moved."""

import sys
from collections.abc import Mapping


def keep_importable(new_by_old: Mapping[str, str]) -> None:
    """Each new module must be imported already. The old path then gives the very same module."""
    for old, new in new_by_old.items():
        sys.modules[old] = sys.modules[new]
        parent, _, name = old.rpartition(".")
        if parent in sys.modules:
            setattr(sys.modules[parent], name, sys.modules[new])
