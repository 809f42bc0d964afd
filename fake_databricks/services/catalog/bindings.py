"""This module binds isolated securables to workspaces. A binding decides where one is listed, and nothing more."""

from dataclasses import replace

from fake_databricks.core.json_objects import Json, required
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.catalog.securables import Securable


def listed(target: Securable) -> list[Json]:
    return [
        {"workspace_id": workspace_id, "binding_type": binding_type}
        for workspace_id, binding_type in sorted(target.bindings.items())
    ]


def change(metastore: Metastore, target: Securable, add: list[Json], remove: list[Json]) -> Securable:
    metastore.access.require_owner(target)
    types = dict(target.bindings)
    for binding in remove:
        if workspace_id := binding.get("workspace_id", metastore.identity.workspace_id):
            types.pop(workspace_id, None)
    for binding in add:
        types[required(binding, "workspace_id")] = binding.get("binding_type", "BINDING_TYPE_READ_WRITE")
    changed = replace(target, bindings=types)
    metastore.tree.put(changed)
    return changed
