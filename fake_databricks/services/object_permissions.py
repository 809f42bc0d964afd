"""This module tells the Permissions API which types of object it covers, and how to find one of each."""

from functools import partial

from fake_databricks.iam.permissions import ObjectType, Permissions
from fake_databricks.services.files.workspace_tree import Files
from fake_databricks.services.registry import Services

_FILE_TYPES = {"directories": "directory", "notebooks": "notebook", "files": "file"}


def register_object_types(permissions: Permissions, services: Services, files: Files) -> None:
    for name, collection in services.collections.items():
        if levels := collection.kind.levels:
            permissions.kinds[name] = ObjectType(collection.kind.object_type, levels, collection.creator)
            collection.on_delete.append(partial(permissions.forget, name))
    permissions.kinds["warehouses"] = permissions.kinds["sql/warehouses"]
    file_levels = services["repos"].kind.levels
    for name, file_type in _FILE_TYPES.items():
        permissions.kinds[name] = ObjectType(file_type, file_levels, partial(files.check_id, file_type.upper()))
    permissions.kinds["authorization"] = ObjectType("tokens", ("CAN_USE", "CAN_MANAGE"), lambda _: "")
