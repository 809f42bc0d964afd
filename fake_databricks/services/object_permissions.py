"""This module tells the Permissions API which types of object it covers, and how to find one of each."""

from functools import partial

from fake_databricks.core.declared import declared
from fake_databricks.core.json_objects import Json
from fake_databricks.iam.permissions import FILE_PERMISSION_LEVELS, ObjectType, Permissions
from fake_databricks.resources.collection import Collection
from fake_databricks.resources.declaration import Resource
from fake_databricks.resources.registry import Services
from fake_databricks.services.files.workspace_tree import EntryKind, TreeEntry, WorkspaceTree

_ENTRY_KINDS: dict[str, EntryKind] = {"directories": "DIRECTORY", "notebooks": "NOTEBOOK", "files": "FILE"}
_SYNONYMS = (
    ("warehouses", "sql/warehouses"),
    ("queries", "sql/queries"),
    ("alerts", "sql/alerts"),
    ("dbsql-dashboards", "sql/dashboards"),
)
"""The API takes both names of each pair."""
_ROOT_IDS = {"registered-models": ("root",)}
_ROOT_FOLDER_ALIAS = "0"
_TOKENS = "tokens"
_PASSWORDS = "passwords"


def register_object_types(permissions: Permissions, services: Services, files: WorkspaceTree) -> None:
    """Registers every type but jobs, which register themselves."""
    permissions.add_finder(partial(_declared_type, services))
    services.on_delete.append(partial(_forget_document, permissions))

    for type_name, entry_kind in _ENTRY_KINDS.items():
        creator_of = partial(_creator_of_entry, files, entry_kind)
        root_ids = (_ROOT_FOLDER_ALIAS, str(files.find("/").object_id)) if entry_kind == "DIRECTORY" else ()
        permissions.register(type_name, ObjectType(entry_kind.lower(), FILE_PERMISSION_LEVELS, creator_of, root_ids))
    files.on_delete.append(partial(_forget_entry, permissions))

    tokens = ObjectType(_TOKENS, ("CAN_USE", "CAN_MANAGE"), lambda object_id: None, (_TOKENS,))
    passwords = tokens._replace(levels=("CAN_USE",), root_ids=(_PASSWORDS,), shown_name=_PASSWORDS)
    permissions.register("authorization", tokens)
    permissions.register(f"authorization/{_PASSWORDS}", passwords)


def _declared_type(services: Services, type_name: str) -> ObjectType | None:
    paths = next((pair for pair in _SYNONYMS if type_name in pair), (type_name,))
    for entry in declared().values():
        if entry.permissions_path in paths:
            collection = services[entry.name]
            if declared_type := collection.resource.permissions:
                root_ids = _ROOT_IDS.get(type_name, ())
                creator_of = partial(_creator_of_document, collection, declared_type.id_field, root_ids)
                is_pipeline = type_name == "pipelines"
                return ObjectType(
                    declared_type.object_type,
                    declared_type.levels,
                    creator_of,
                    root_ids,
                    reverts_to_creator=is_pipeline,
                )
    return None


def _creator_of_document(
    collection: Collection, id_field: str, root_ids: tuple[str, ...], object_id: str
) -> str | None:
    if object_id in root_ids:
        return None
    if not id_field:
        return collection.creator(object_id)
    for document_id in collection.ids():
        if str(collection.get(document_id).get(id_field)) == object_id:
            return collection.creator(document_id)
    raise collection.missing(object_id)


def _forget_document(permissions: Permissions, resource: Resource, document: Json) -> None:
    if resource.permissions:
        object_id = document[resource.permissions.id_field or resource.id.field]
        permissions.forget(resource.permissions.path, str(object_id))


def _forget_entry(permissions: Permissions, entry: TreeEntry) -> None:
    for type_name, entry_kind in _ENTRY_KINDS.items():
        if entry_kind == entry.kind:
            permissions.forget(type_name, str(entry.object_id))


def _creator_of_entry(files: WorkspaceTree, kind: EntryKind, object_id: str) -> None:
    """The workspace tree records no creators, so this only checks that the entry exists."""
    files.check_id(kind, object_id)
