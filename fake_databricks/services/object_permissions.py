"""This module tells the Permissions API which types of object it covers, and how to find one of each."""

from functools import partial

from fake_databricks.iam.permissions import ObjectType, Permissions
from fake_databricks.services.files.workspace_tree import EntryKind, TreeEntry, WorkspaceTree
from fake_databricks.services.registry import Services
from fake_databricks.services.resource_types import FILE_PERMISSION_LEVELS

_ENTRY_KINDS: dict[str, EntryKind] = {"directories": "DIRECTORY", "notebooks": "NOTEBOOK", "files": "FILE"}


def register_object_types(permissions: Permissions, services: Services, files: WorkspaceTree) -> None:
    """Registers every type but jobs, which register themselves."""
    for type_name, collection in services.collections.items():
        kind = collection.resource_type
        if kind.permission_levels:
            object_type = ObjectType(kind.permission_object_type, kind.permission_levels, collection.creator)
            permissions.register(type_name, object_type)
            collection.on_delete.append(partial(permissions.forget, type_name))
    # The API takes both names for a warehouse.
    permissions.register("warehouses", permissions.kind("sql/warehouses"))

    for type_name, entry_kind in _ENTRY_KINDS.items():
        creator_of = partial(_creator_of_entry, files, entry_kind)
        permissions.register(type_name, ObjectType(entry_kind.lower(), FILE_PERMISSION_LEVELS, creator_of))
    files.on_delete.append(partial(_forget_entry, permissions))

    permissions.register("authorization", ObjectType("tokens", ("CAN_USE", "CAN_MANAGE"), lambda object_id: None))


def _forget_entry(permissions: Permissions, entry: TreeEntry) -> None:
    for type_name, entry_kind in _ENTRY_KINDS.items():
        if entry_kind == entry.kind:
            permissions.forget(type_name, str(entry.object_id))


def _creator_of_entry(files: WorkspaceTree, kind: EntryKind, object_id: str) -> None:
    """The workspace tree records no creators, so this only checks that the entry exists."""
    files.check_id(kind, object_id)
