"""The resources in a state, read from `tofu show -json`."""

from collections.abc import Iterator
from typing import NamedTuple

from fake_databricks.core.json_objects import Json


class Resource(NamedTuple):
    address: str
    type: str
    values: Json
    depends_on: tuple[str, ...]


def read_state(document: Json) -> dict[str, Resource]:
    """The managed resources, by address."""
    return {resource.address: resource for resource in _walk(document.get("values", {}).get("root_module", {}))}


def _walk(module: Json) -> Iterator[Resource]:
    for entry in module.get("resources", ()):
        if entry["mode"] == "managed":
            yield Resource(entry["address"], entry["type"], entry.get("values", {}), tuple(entry.get("depends_on", ())))
    for child in module.get("child_modules", ()):
        yield from _walk(child)
