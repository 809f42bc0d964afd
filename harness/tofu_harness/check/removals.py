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
_VOLUME_PATH = re.compile(r"(?:dbfs:)?/Volumes/([^/]+)/([^/]+)/([^/]+)")
_PREFIXES = ("dbfs:", "/workspace")
_ATTRIBUTES_WITH_SQL = ("view_definition", "query_text")


def still_named(
    before: Set[InventoryItem], after: Set[InventoryItem], remaining: Iterable[Resource]
) -> Iterator[tuple[str, InventoryItem]]:
    """Yields the address of a remaining resource, with each object that it names and that only `before` has."""
    kept = _by_name(after)
    removed = {name: item for name, item in _by_name(before).items() if name not in kept}
    if not removed:
        return
    for resource in remaining:
        names = {_comparable(name) for name in _names_in("", resource.values)}
        yield from ((resource.address, removed[name]) for name in sorted(names & removed.keys()))


def _by_name(items: Set[InventoryItem]) -> dict[str, InventoryItem]:
    return {_comparable(name): (kind, name) for kind, name in sorted(items) if kind in _KINDS_NAMED_IN_FULL}


def _names_in(attribute: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from _schema_in(value)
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
        if in_a_volume := _VOLUME_PATH.match(value):
            yield ".".join(in_a_volume.groups())


def _schema_in(block: dict[str, Any]) -> Iterator[str]:
    """A pipeline and a dbt task name their schema in two attributes."""
    catalog = block.get("catalog")
    schema = block.get("schema") or block.get("target")
    if isinstance(catalog, str) and isinstance(schema, str):
        yield f"{catalog}.{schema}"


def _comparable(name: str) -> str:
    name = name.lower()
    for prefix in _PREFIXES:
        name = name.removeprefix(prefix)
    return name
