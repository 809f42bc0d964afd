"""This module reads a local state file directly, which saves the harness the cost of a tofu command."""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from fake_databricks.core.json_objects import Json
from tofu_harness.module.configuration import DATABRICKS, TypeName, short_source
from tofu_harness.tofu.state import Resource

_TOFUS_OWN_PROVIDER = "terraform.io/builtin/terraform"
STAND_IN_ADDRESS = "tofu_harness_address"
"""Each object of the stand-in has this attribute, and no other object does."""
_PROVIDER_SOURCE = re.compile(r'provider\["(.*?)"\]')


class StateFile:
    """A state file is a local state in format 4, which both OpenTofu and Terraform write.

    A file that is missing, damaged or encrypted reads as empty here. Tofu reports on it when it runs.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    def providers(self) -> set[str]:
        """Returns the sources of the providers that the state needs, such as `databricks/databricks`."""
        return {_provider_source(entry) for entry in self._entries()} - {_TOFUS_OWN_PROVIDER}

    def stood_in_providers(self) -> set[str]:
        """Returns the sources for which the stand-in has made an object of this state."""
        return {
            _provider_source(entry)
            for entry in self._entries()
            if any(STAND_IN_ADDRESS in instance.get("attributes", ()) for instance in entry["instances"])
        }

    def databricks_types(self) -> set[TypeName]:
        """Returns the types of the Databricks resources and data sources in the state."""
        return self.types_of({DATABRICKS})

    def types_of(self, sources: Collection[str]) -> set[TypeName]:
        return {_type_name(entry) for entry in self._entries() if _provider_source(entry) in sources}

    def resources(self, but_not: Collection[str] = ()) -> dict[str, Resource]:
        """Returns the managed resources, by address, without those of the providers in `but_not`.

        An attribute of no fixed type has the form that tofu stores.
        """
        resources = {}
        for entry in self._entries():
            if entry["mode"] == "managed" and not (but_not and _provider_source(entry) in but_not):
                for resource in _instances(entry):
                    resources[resource.address] = resource
        return resources

    def _entries(self) -> list[Json]:
        try:
            return list(json.loads(self.path.read_bytes())["resources"])
        except (OSError, ValueError, LookupError, TypeError):
            return []


def _type_name(entry: Json) -> TypeName:
    return TypeName("resource" if entry["mode"] == "managed" else "data", entry["type"])


def _provider_source(entry: Json) -> str:
    # A provider with `for_each` is named by each instance, and not by the resource.
    provider_address = entry.get("provider") or entry["instances"][0]["provider"]
    return short_source(_PROVIDER_SOURCE.findall(provider_address)[0])


def _instances(entry: Json) -> Iterator[Resource]:
    address = f"{entry['type']}.{entry['name']}"
    if entry.get("module"):
        address = f"{entry['module']}.{address}"
    for instance in entry["instances"]:
        index = ""
        if "index_key" in instance:
            index = f"[{json.dumps(instance['index_key'], ensure_ascii=False)}]"
        yield Resource(address + index, entry["type"], instance["attributes"], tuple(instance.get("dependencies", ())))
