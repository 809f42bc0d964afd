"""This module keeps the objects of a share. Each is stored under its securable's id, so it follows a rename."""

from fake_databricks.core.errors import AlreadyExists, InvalidParameter, NotServed
from fake_databricks.core.json_objects import Json, omit, pick, required
from fake_databricks.services.catalog.kinds import SecurableKind
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.catalog.securables import Securable

_NOTEBOOK = "NOTEBOOK_FILE"
_KINDS_BY_TYPE: dict[str, SecurableKind] = {
    "TABLE": "table",
    "VIEW": "table",
    "MATERIALIZED_VIEW": "table",
    "STREAMING_TABLE": "table",
    "FOREIGN_TABLE": "table",
    "SCHEMA": "schema",
    "VOLUME": "volume",
    "FUNCTION": "function",
    "MODEL": "model",
}
_PRIVILEGE_TO_SHARE: dict[SecurableKind, str] = {
    "table": "SELECT",
    "schema": "USE_SCHEMA",
    "volume": "READ_VOLUME",
    "function": "EXECUTE",
    "model": "EXECUTE",
}
_NAMES_IN_THE_SHARE = ("shared_as", "string_shared_as")
_OWN_FIELDS = ("added_at", "added_by", "status")


def listed(metastore: Metastore, share: Securable) -> list[Json]:
    """An object that was dropped with its schema is no longer in the share."""
    objects = []
    for key, entry in share.attached("objects").items():
        if entry["data_object_type"] == _NOTEBOOK:
            objects.append(entry)
        elif securable := metastore.tree.get(key):
            objects.append(entry | {"name": metastore.tree.full_name(securable)})
    return objects


def updated(metastore: Metastore, share: Securable, updates: list[Json]) -> Securable:
    """Gives an unsaved copy of the share with all the updates made, or raises."""
    entries = {
        key: entry
        for key, entry in share.attached("objects").items()
        if entry["data_object_type"] == _NOTEBOOK or metastore.tree.get(key)
    }
    for update in updates:
        action = required(update, "action", "updates.").upper()
        sent = omit(required(update, "data_object", "updates."), *_OWN_FIELDS)
        if action == "ADD":
            key, entry = _new_entry(metastore, sent)
            if key in entries:
                raise AlreadyExists(f"Shared object '{sent['name']}' already exists in share '{share.name}'.")
        else:
            key = _key_of(metastore, share, entries, sent)
            old = entries.pop(key) if action == "REMOVE" else entries[key]
            entry = pick(old, *_NAMES_IN_THE_SHARE) | sent | pick(old, "name", "data_object_type", *_OWN_FIELDS)
        if action != "REMOVE":
            _check_entry(entry, [other for other_key, other in entries.items() if other_key != key])
            entries[key] = entry
    return share.with_attached("objects", entries)


def check_holds_no_notebooks(share: Securable) -> None:
    if any(entry["data_object_type"] == _NOTEBOOK for entry in share.attached("objects").values()):
        raise InvalidParameter("The storage_root of a share that holds notebook files cannot be changed.")


def _new_entry(metastore: Metastore, sent: Json) -> tuple[str, Json]:
    name = required(sent, "name", "updates.data_object.")
    object_type = (sent.get("data_object_type") or "TABLE").upper()
    own_fields = {
        "data_object_type": object_type,
        "added_at": metastore.clock.now,
        "added_by": metastore.identity.caller,
        "status": "ACTIVE",
    }
    if object_type == _NOTEBOOK:
        return f"notebook {name}", sent | own_fields
    if object_type not in _KINDS_BY_TYPE:
        raise NotServed(f"shared objects of the type {object_type}")
    securable = metastore.find(_KINDS_BY_TYPE[object_type], name)
    metastore.access.require(securable, _PRIVILEGE_TO_SHARE[securable.kind])
    _, *parts_below_catalog = metastore.tree.name_parts(securable)
    name_field = "shared_as" if securable.kind in ("table", "schema") else "string_shared_as"
    return securable.id, {name_field: ".".join(parts_below_catalog)} | sent | own_fields


def _key_of(metastore: Metastore, share: Securable, entries: Json, sent: Json) -> str:
    """Finds the entry that an update or a removal means."""
    name = required(sent, "name", "updates.data_object.")
    wanted_kind = _KINDS_BY_TYPE.get(sent.get("data_object_type", ""))
    for key, entry in entries.items():
        if securable := metastore.tree.get(key):
            if metastore.tree.full_name(securable) == name.lower() and wanted_kind in (None, securable.kind):
                return key
        elif entry["name"] == name:
            return key
    raise InvalidParameter(f"Shared object '{name}' is not in share '{share.name}'.")


def _check_entry(entry: Json, others: list[Json]) -> None:
    if entry.get("cdf_enabled") and entry.get("history_data_sharing_status"):
        raise InvalidParameter("cdf_enabled and history_data_sharing_status cannot both be set.")
    shared_as = entry.get("shared_as", "").lower()
    if shared_as and any(other.get("shared_as", "").lower() == shared_as for other in others):
        raise AlreadyExists(f"Another object of the share is already shared as '{shared_as}'.")
