"""This module loads the existing objects of Unity Catalog. A catalog or a schema that one lies in comes with it."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from fake_databricks.core.documents import Field
from fake_databricks.core.json_objects import Json, omit, pick
from fake_databricks.core.operations import find_operation
from fake_databricks.core.typed_entries import document_of
from fake_databricks.services.catalog import built_ins, creation, grants, paths, sent_columns
from fake_databricks.services.catalog.access import READ_WRITE_BINDING
from fake_databricks.services.catalog.kinds import CREDENTIAL_KINDS, SecurableKind, kinds_in_full_name
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.catalog.rules import INFORMATION_SCHEMA, SYSTEM_CATALOG
from fake_databricks.services.catalog.securables import RoutineDefinition, Securable

if TYPE_CHECKING:
    from fake_databricks.workspace import Workspace

KINDS: dict[str, tuple[SecurableKind, str]] = {
    "storage_credentials": ("storage_credential", "get"),
    "credentials": ("service_credential", "get_credential"),
    "external_locations": ("external_location", "get"),
    "connections": ("connection", "get"),
    "catalogs": ("catalog", "get"),
    "schemas": ("schema", "get"),
    "volumes": ("volume", "read"),
    "tables": ("table", "get"),
    "functions": ("function", "get"),
    "registered_models": ("model", "get"),
    "shares": ("share", "get"),
    "recipients": ("recipient", "get"),
}
"""The kind that each of the SDK's services holds, and its method that reads one."""
_OPEN = {"isolation_mode": "ISOLATION_MODE_OPEN"}
_DEFAULTS: dict[SecurableKind, Json] = {
    "storage_credential": _OPEN,
    "service_credential": _OPEN,
    "external_location": _OPEN | {"credential_name": ""},
    "connection": {
        "connection_type": "UNKNOWN_CONNECTION_TYPE",
        "options": {},
        "provisioning_info": {"state": "ACTIVE"},
    },
    "function": {"data_type": "STRING", "full_data_type": "STRING", "routine_body": "SQL", "routine_definition": ""},
    "table": {"data_source_format": "DELTA", "properties": {}},
    "recipient": {"authentication_type": "TOKEN"},
}
_LOCATION_URLS = {
    "aws": "s3://fake-databricks-existing/{}",
    "azure": "abfss://existing@fakedatabricks.dfs.core.windows.net/{}",
    "gcp": "gs://fake-databricks-existing/{}",
}
"""An external location that is listed without its `url` gets one of these, which ends in its name."""
_IN_A_VOLUME = re.compile(r"/Volumes/([^/]+)/([^/]+)/([^/]+)(/.*)?")
_NAME_FIELDS = ("catalog_name", "schema_name", "name")
_NOT_IN_INFO = (
    *_NAME_FIELDS,
    "full_name",
    "metastore_id",
    "columns",
    "input_params",
    "table_constraints",
    "row_filter",
    "has_default_schema",
)


def add(service: str, workspace: "Workspace", entry: Field) -> None:
    kind, method = KINDS[service]
    document = document_of(entry, find_operation(f"{service}.{method}"))
    if document.get("purpose") == "STORAGE":
        kind = "storage_credential"
    info = omit(document, *_NOT_IN_INFO)
    if kind in ("table", "volume"):
        info.setdefault(f"{kind}_type", "EXTERNAL" if "storage_location" in info else "MANAGED")
    if info.get("table_type") in ("VIEW", "METRIC_VIEW"):
        info.setdefault("view_definition", "")

    metastore = workspace.metastore
    *container_names, name = _name_parts(entry, kind)
    if kind == "external_location" and not metastore.tree.child(metastore.root, kind, name.lower()):
        info.setdefault("url", _LOCATION_URLS[metastore.cloud].format(name.lower()))
    parent = _containers(metastore, kind, container_names)
    securable = _find_or_make(metastore, parent, kind, name, info).with_info(info)
    if kind in CREDENTIAL_KINDS and entry["id"]:
        securable = _under_id(metastore, securable, entry["id"])
    securable = securable.with_info(_own_fields(metastore, parent, securable, info))
    if info.get("isolation_mode", "").endswith("ISOLATED"):
        # The file describes what this workspace can see.
        securable = replace(securable, is_hidden_when_unbound=True, bindings={workspace.id: READ_WRITE_BINDING})
    if kind == "table":
        metastore.commit(_with_columns(metastore, securable, document.get("columns", [])), "CREATE TABLE")
    elif kind == "function":
        metastore.tree.put(_with_columns(metastore, securable, document.get("input_params", {}).get("parameters", [])))
    else:
        metastore.tree.put(securable)
    if kind == "catalog" and not entry["has_default_schema"].flag(True):
        _remove_default_schema(metastore, securable)


def _remove_default_schema(metastore: Metastore, catalog: Securable) -> None:
    if schema := metastore.tree.child(catalog, "schema", "default"):
        metastore.remove(schema)


def holds(service: str, workspace: "Workspace", entry: Field) -> bool:
    kind, _ = KINDS[service]
    tree = workspace.metastore.tree
    if kind == "external_location" and entry["url"]:
        return tree.location_covering(entry["url"].text()) is not None
    if kind in CREDENTIAL_KINDS and entry["id"]:
        credential = tree.get(entry["id"].text())
        return credential is not None and credential.kind in CREDENTIAL_KINDS
    names = [name.lower() for name in _name_parts(entry, kind)]
    if service == "credentials":
        return any(tree.child(tree.root, each, names[0]) for each in CREDENTIAL_KINDS)
    found = tree.root
    for child_kind, name in zip(kinds_in_full_name(kind, ""), names, strict=True):
        if child_kind == "table" and found.name == INFORMATION_SCHEMA:  # Its views are worked out, and not stored.
            return True
        child = tree.child(found, child_kind, name)
        if child is None:
            return False
        found = child
    return True


def _containers(metastore: Metastore, kind: SecurableKind, names: list[str]) -> Securable:
    """Finds or makes what an object of this kind lies in, and gives the innermost."""
    parent = metastore.root
    for container_kind, name in zip(kinds_in_full_name(kind, ""), names, strict=False):
        parent = _find_or_make(metastore, parent, container_kind, name, {})
    return parent


def _under_id(metastore: Metastore, credential: Securable, id_field: Field) -> Securable:
    """A metastore names its root credential by this id."""
    if id_field.text() == credential.id:
        return credential
    if metastore.tree.get(id_field.text()):
        id_field.fail("is given twice")
    renumbered = replace(credential, id=id_field.text())
    metastore.tree.remove(credential)
    metastore.tree.add(renumbered)
    return renumbered


def _own_fields(metastore: Metastore, parent: Securable, securable: Securable, info: Json) -> Json:
    """Gives what the service would have added or respelt. A location's credential comes with the location."""
    if securable.kind in CREDENTIAL_KINDS:
        return {"id": securable.id}
    if securable.kind in ("catalog", "schema"):
        placed = metastore.cloud_storage.placed(parent, securable.kind, securable.id, info)
        return placed | pick(info, "storage_location")
    if securable.kind != "external_location":
        return {}
    fields = {"url": paths.as_read_back(securable.info["url"])}
    if name := info.get("credential_name"):
        credential = _find_or_make(metastore, metastore.root, "storage_credential", name, {})
        metastore.tree.put(credential.with_info({"id": credential.id}))
        fields["credential_name"] = credential.name
    return fields


def _with_columns(metastore: Metastore, securable: Securable, sent: list[Json]) -> Securable:
    columns = sent_columns.read_columns(sent_columns.in_order(sent))
    catalog_name, schema_name, _ = metastore.tree.name_parts(securable)
    if securable.kind == "table":
        definition = RoutineDefinition(catalog_name, schema_name, tuple(column.name for column in columns))
    elif securable.info["data_type"] == "TABLE_TYPE":
        definition = RoutineDefinition(catalog_name, schema_name)
    else:
        returns = sent_columns.read_type(securable.info["full_data_type"])
        definition = RoutineDefinition(catalog_name, schema_name, returns=returns)
    return replace(securable, columns=columns, definition=definition)


def _name_parts(entry: Field, kind: SecurableKind) -> list[str]:
    depth = len(kinds_in_full_name(kind, ""))
    if not entry["full_name"] and not entry["name"]:
        if kind in CREDENTIAL_KINDS and entry["id"]:
            return [entry["id"].text()]
        if kind == "external_location" and entry["url"]:
            return [re.sub(r"\W+", "_", entry["url"].text()).strip("_")]
    if not entry["full_name"]:
        return [entry[field].text() for field in (*_NAME_FIELDS[: depth - 1], "name")]
    parts = entry["full_name"].text().split(".")
    if len(parts) != depth:
        entry["full_name"].fail(f"must have {depth} parts, with dots between them")
    return parts


def _find_or_make(metastore: Metastore, parent: Securable, kind: SecurableKind, name: str, info: Json) -> Securable:
    if found := metastore.tree.child(parent, kind, name.lower()):
        return found
    if kind == "catalog":
        return _make_catalog(metastore, name, info)
    if kind == "schema":
        schema = creation.create_schema(metastore, {"catalog_name": parent.name, "name": name})
        metastore.tree.put(schema.with_info(pick(parent.info, "catalog_type")))
        return metastore.tree[schema.id]
    return metastore.add(parent, kind, name, _DEFAULTS.get(kind, {}) | info)


def _make_catalog(metastore: Metastore, name: str, info: Json) -> Securable:
    if name.lower() == SYSTEM_CATALOG:
        return built_ins.system_catalog(metastore)
    catalog = creation.create_catalog(metastore, {"name": name})
    if info.get("catalog_type") in ("FOREIGN_CATALOG", "DELTASHARING_CATALOG"):
        _remove_default_schema(metastore, catalog)
    return catalog


def add_tag_policy(workspace: "Workspace", entry: Field) -> None:
    workspace.metastore.tag_policies.create(document_of(entry, find_operation("tag_policies.get_tag_policy")))


def add_volume_file(workspace: "Workspace", entry: Field) -> None:
    """The file is empty, and its volume comes with it."""
    *container_names, name, path = _volume_path(entry)
    metastore = workspace.metastore
    schema = _containers(metastore, "volume", container_names)
    volume = _find_or_make(metastore, schema, "volume", name, {"volume_type": "MANAGED"})
    is_folder = entry["is_directory"].flag() or path == "/"
    workspace.volume_files.of(volume.id).put(path, None if is_folder else b"")


def holds_volume_file(workspace: "Workspace", entry: Field) -> bool:
    *volume_name, path = _volume_path(entry)
    volume = workspace.metastore.find("volume", ".".join(volume_name))
    return workspace.volume_files.of(volume.id).get(path) is not None


def _volume_path(entry: Field) -> tuple[str, ...]:
    """Gives the three parts of the volume's name, and then the path inside it."""
    in_a_volume = _IN_A_VOLUME.fullmatch(entry["path"].text())
    if not in_a_volume:
        entry["path"].fail("must have the form /Volumes/catalog/schema/volume/path")
    return in_a_volume.groups("/")


def add_grants(workspace: "Workspace", entry: Field) -> None:
    """An entry has the arguments of `grants.get`, and the `privilege_assignments` of its reply."""
    metastore = workspace.metastore
    target = _target_of(metastore, entry)
    changes = [
        {"principal": each["principal"].text(), "add": list(each["privileges"].texts())}
        for each in entry.allow("securable_type", "full_name", "privilege_assignments")["privilege_assignments"]
    ]
    grants.change(metastore, target, changes)


def holds_grants(workspace: "Workspace", entry: Field) -> bool:
    metastore = workspace.metastore
    granted = _target_of(metastore, entry).grants
    return all(
        privilege.upper().replace(" ", "_") in granted.get(metastore.identity.as_stored(each["principal"].text()), ())
        for each in entry["privilege_assignments"]
        for privilege in each["privileges"].texts()
    )


def _target_of(metastore: Metastore, entry: Field) -> Securable:
    securable_type = entry["securable_type"].text()
    if securable_type.lower() == "metastore":
        return metastore.root
    return grants.securable(metastore, securable_type, entry["full_name"].text())
