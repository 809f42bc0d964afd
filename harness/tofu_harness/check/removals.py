"""This module finds the resources that still name, as plain text, what an apply has just removed.

Such a resource is not sent again, so the fake does not judge it again. A first deployment would have shown the gap.
"""

import re
from collections.abc import Iterable, Iterator, Set
from typing import Any

from tofu_harness.check.leftovers import InventoryItem
from tofu_harness.tofu.state import Resource

_KINDS_NAMED_IN_FULL = ("notebook", "file", "dbfs file", "volume file", "schema", "table", "volume", "model", "secret")
_SECRET_REFERENCE = re.compile(r"\{\{secrets/([^{}]+)\}\}")
_DOTTED_NAME = re.compile(r"\w+(?:\.\w+)+")
_PREFIXES = ("dbfs:", "/workspace")
_ATTRIBUTES_WITH_SQL = ("view_definition", "query_text")


def still_named(removed: Set[InventoryItem], remaining: Iterable[Resource]) -> Iterator[tuple[str, InventoryItem]]:
    """Yields the address of a remaining resource, with each removed object that it names."""
    by_name = {_comparable(name): (kind, name) for kind, name in removed if kind in _KINDS_NAMED_IN_FULL}
    if not by_name:
        return
    for resource in remaining:
        names = {_comparable(name) for name in _names_in("", resource.values)}
        yield from ((resource.address, by_name[name]) for name in sorted(names & by_name.keys()))


def _names_in(attribute: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _names_in(key, part)
    elif isinstance(value, list):
        for part in value:
            yield from _names_in(attribute, part)
    elif isinstance(value, str) and attribute in _ATTRIBUTES_WITH_SQL:
        yield from _DOTTED_NAME.findall(value.replace("`", ""))
    elif isinstance(value, str):
        yield value
        yield from _SECRET_REFERENCE.findall(value)


def _comparable(name: str) -> str:
    name = name.lower()
    for prefix in _PREFIXES:
        name = name.removeprefix(prefix)
    return name
