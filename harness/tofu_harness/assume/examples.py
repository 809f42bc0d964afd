"""This module reads the values that a module's authors give as examples."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tofu_harness.assume.placeholders import has_placeholder
from tofu_harness.module.variable_values import Computed, values_in

_PLACES = ("*tfvars*", "*/*tfvars*", "example*/*/*tfvars*")
_EXAMPLE = re.compile(r"example|sample|templ|\.tm?pl|\.dist", re.IGNORECASE)
"""Any other variables file may hold a real deployment's secrets."""


class Example(NamedTuple):
    value: Any
    file: str
    """This is relative to the module."""


def examples_in(folder: Path) -> dict[str, Example]:
    """The file that is nearest to the module wins."""
    examples: dict[str, Example] = {}
    for path in _example_files(folder):
        for name, value in values_in([path]).items():
            if not isinstance(value, Computed) and value not in (None, "", [], {}) and not has_placeholder(value):
                examples.setdefault(name, Example(value, str(path.relative_to(folder))))
    return examples


def _example_files(folder: Path) -> Iterator[Path]:
    for place in _PLACES:
        for path in sorted(folder.glob(place)):
            relative = path.relative_to(folder)
            if _EXAMPLE.search(str(relative)) and not relative.parts[0].startswith(".") and path.is_file():
                yield path
