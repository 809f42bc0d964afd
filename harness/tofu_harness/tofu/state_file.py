"""What the harness itself needs from a local state, read without the cost of a tofu command."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from fake_databricks.core.json_objects import Json
from tofu_harness.module.configuration import DATABRICKS, TypeName, short_source
from tofu_harness.tofu.state import Resource

_MODES = {"managed": "resource", "data": "data"}


class StateFile:
    """Format 4, which both tools write."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def _entries(self) -> list[Json]:
        """One that is missing or damaged is for tofu to judge."""
        try:
            return list(json.loads(self.path.read_bytes())["resources"])
        except (OSError, ValueError, LookupError, TypeError):
            return []

    def providers(self) -> set[str]:
        return set(map(_provider, self._entries())) - {"terraform.io/builtin/terraform"}

    def databricks_types(self) -> set[TypeName]:
        return {
            TypeName(_MODES[each["mode"]], each["type"]) for each in self._entries() if _provider(each) == DATABRICKS
        }

    def resources(self) -> dict[str, Resource]:
        """The managed ones, by address. An attribute of no fixed type has its stored form."""
        found = (resource for entry in self._entries() if entry["mode"] == "managed" for resource in _instances(entry))
        return {resource.address: resource for resource in found}


def _provider(entry: Json) -> str:
    """A provider with `for_each` is named by the instances."""
    named = entry.get("provider") or entry["instances"][0]["provider"]
    return short_source(re.findall(r'provider\["(.*?)"\]', named)[0])


def _instances(entry: Json) -> Iterator[Resource]:
    address = ".".join(filter(None, (entry.get("module"), entry["type"], entry["name"])))
    for each in entry["instances"]:
        key = f"[{json.dumps(each['index_key'], ensure_ascii=False)}]" if "index_key" in each else ""
        yield Resource(address + key, entry["type"], each["attributes"], tuple(each.get("dependencies", ())))
