"""This module reads the resources of a state from the output of `tofu show -json`."""

from collections.abc import Iterator
from typing import NamedTuple

from fake_databricks.core.json_objects import Json


class Resource(NamedTuple):
    """A resource is one managed object in tofu's state."""

    address: str
    """Its address, such as `databricks_job.nightly`."""
    type: str
    """Its type, such as `databricks_job`."""
    values: Json
    """Its attributes. Sensitive ones are not masked."""
    depends_on: tuple[str, ...]
    """The addresses of the resources that it depends on."""


def workspace_id_in(values: Json | None) -> str | None:
    """Returns the workspace that a Databricks resource names in `provider_config`, where the provider also notes it."""
    setting = (values or {}).get("provider_config")
    if isinstance(setting, list) and setting:  # It is a block in some types, and an object in others.
        setting = setting[0]
    workspace_id = setting.get("workspace_id") if isinstance(setting, dict) else None
    return workspace_id if isinstance(workspace_id, str) and workspace_id else None


def read_state(document: Json) -> dict[str, Resource]:
    """Returns the managed resources of all modules, by address."""
    root_module = document.get("values", {}).get("root_module", {})
    return {resource.address: resource for resource in _resources_below(root_module)}


def _resources_below(module: Json) -> Iterator[Resource]:
    for entry in module.get("resources", ()):
        if entry["mode"] == "managed":
            yield Resource(entry["address"], entry["type"], entry.get("values", {}), tuple(entry.get("depends_on", ())))
    for child in module.get("child_modules", ()):
        yield from _resources_below(child)
