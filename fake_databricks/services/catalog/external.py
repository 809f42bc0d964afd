"""This module serves the securables that are stored much as they were sent.

Those securables are credentials, external locations, connections and registered models.
"""

from dataclasses import replace

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, omit, pick, required
from fake_databricks.services.catalog import cloud_identities
from fake_databricks.services.catalog.kinds import CREDENTIAL_KINDS, SecurableKind
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.catalog.securables import Securable

_REQUIRED_FIELDS: dict[SecurableKind, tuple[str, ...]] = {
    "external_location": ("url", "credential_name"),
    "connection": ("connection_type", "options"),
}
_DEFAULTS: dict[SecurableKind, Json] = {
    "storage_credential": {"isolation_mode": "ISOLATION_MODE_OPEN"},
    "service_credential": {"isolation_mode": "ISOLATION_MODE_OPEN"},
    "external_location": {"isolation_mode": "ISOLATION_MODE_OPEN"},
    # Without this block, the provider plans a change for ever.
    "connection": {"provisioning_info": {"state": "ACTIVE"}},
}
# No cloud is ever asked whether a credential works, so there is no validation to skip.
_NOT_STORED = ("name", "name_arg", "catalog_name", "schema_name", "skip_validation", "force", "full_name", "parent")
_OUTPUT_ONLY = (
    "id",
    "metastore_id",
    "browse_only",
    "created_at",
    "created_by",
    "updated_at",
    "updated_by",
    "effective_enable_file_events",
    "effective_file_event_queue",
)
_SECRET_WORDS = ("password", "secret", "token", "private_key", "user", "pvtkey", "keyjson")
_ENDINGS_OF_NO_SECRET = ("_endpoint", "_url", "_expiration", "_epoch_sec")
_SCHEMA_PREFIX = "schemas/"


def create(metastore: Metastore, kind: SecurableKind, request: Json) -> Securable:
    for field in _REQUIRED_FIELDS.get(kind, ()):
        required(request, field)
    if kind in CREDENTIAL_KINDS:
        _check_one_identity(request)
    parent = metastore.schema_of(request) if kind == "model" else metastore.root
    if kind == "connection" and not metastore.is_migrating:
        parent = parent_of_connections(metastore, request)
    _check_credential_exists(metastore, request)
    info = _DEFAULTS.get(kind, {}) | _fields_to_store(metastore, request)
    created = metastore.add(parent, kind, required(request, "name"), info)
    created = created.with_info(_own_fields(metastore, created, info))
    metastore.tree.put(created)
    return created


def update(metastore: Metastore, target: Securable, request: Json) -> Securable:
    """Any field that is stored may be changed."""
    _check_credential_exists(metastore, request)
    changes = _fields_to_store(metastore, request)
    if not changes and pick(request, *_OUTPUT_ONLY):
        metastore.access.require_owner(target)
        return target
    if not metastore.is_migrating:
        if not request.get("force") and _moves_storage(target, changes):
            _check_unused(metastore, target)
        if pick(changes, *cloud_identities.FIELDS):
            _check_one_identity(changes)
            target = replace(target, info=omit(target.info, *cloud_identities.FIELDS))
    if changes:
        changes |= _own_fields(metastore, target, changes)
    return metastore.update(target, changes, fields=tuple(changes))


def delete(metastore: Metastore, target: Securable, *, force: bool) -> None:
    if not force:
        _check_unused(metastore, target)
    metastore.drop(target)


def _check_unused(metastore: Metastore, target: Securable) -> None:
    """Raises for a storage credential that an external location uses, or a location that holds external objects."""
    tree = metastore.tree
    if target.kind == "storage_credential":
        locations = tree.of_kind(metastore.root, "external_location")
        count = sum(location.info["credential_name"].lower() == target.name for location in locations)
        dependents = "external location(s)"
    elif target.kind == "external_location" and not metastore.is_migrating:
        count = sum(_is_stored_under(each, target.info["url"]) for each in tree.descendants(metastore.root))
        dependents = "external table(s) or volume(s)"
    else:
        return
    if count:
        raise InvalidParameter(f"{tree.title(target)} has {count} dependent {dependents}. Use the force option.")


def parent_of_connections(metastore: Metastore, request: Json) -> Securable:
    """A connection lies in the schema that `parent` names, or else in the metastore."""
    if not request.get("parent"):
        return metastore.root
    if not request["parent"].startswith(_SCHEMA_PREFIX):
        raise InvalidParameter("parent must have the form schemas/{catalog}.{schema}.")
    return metastore.find("schema", request["parent"].removeprefix(_SCHEMA_PREFIX))


def validate(metastore: Metastore, credential: Securable | None, request: Json) -> Json:
    """Checks what can be checked without a cloud, and gives the result that says so.

    Without a `credential`, the request must hold a cloud identity.
    """
    if credential:
        metastore.access.require_owner(credential, or_privilege="CREATE_EXTERNAL_LOCATION")
        is_for_storage = credential.kind == "storage_credential"
    else:
        _check_one_identity(request)
        is_for_storage = request.get("purpose") != "SERVICE"
    if is_for_storage and not request.get("url"):
        if not request.get("external_location_name"):
            raise InvalidParameter("At least one of external_location_name and url must be given.")
        metastore.find_visible("external_location", request["external_location_name"])
    return {"result": "SKIP", "message": "fake-databricks does not ask the cloud whether a credential works."}


def _check_one_identity(request: Json) -> None:
    if len(pick(request, *cloud_identities.FIELDS)) != 1:
        raise InvalidParameter(f"A storage credential needs exactly one of {', '.join(cloud_identities.FIELDS)}.")


def _check_credential_exists(metastore: Metastore, request: Json) -> None:
    if name := request.get("credential_name"):
        metastore.find("storage_credential", str(name))


def _own_fields(metastore: Metastore, target: Securable, sent: Json) -> Json:
    """Gives what the service adds to the fields that were sent. A store of format 1 had none of it."""
    if metastore.is_migrating:
        return {}
    if target.kind in CREDENTIAL_KINDS:
        return {"id": target.id} | cloud_identities.completed(target, sent)
    if target.kind == "connection":
        return {"securable_type": "CONNECTION", "read_only": target.info.get("read_only", True)}
    if target.kind == "external_location" and sent.get("credential_name"):
        return {"credential_id": metastore.find("storage_credential", sent["credential_name"]).id}
    return {}


def _moves_storage(target: Securable, changes: Json) -> bool:
    """Says whether the changes give a location another URL, or a credential another identity."""
    if target.kind == "external_location":
        return "url" in changes and bool(changes["url"].rstrip("/") != target.info["url"].rstrip("/"))
    identity = cloud_identities.completed(target, changes)
    return bool(identity) and identity != cloud_identities.completed(target, target.info)


def _is_stored_under(securable: Securable, url: str) -> bool:
    is_external = securable.info.get(f"{securable.kind}_type") == "EXTERNAL"
    return is_external and f"{securable.info.get('storage_location')}/".startswith(url.rstrip("/") + "/")


def _fields_to_store(metastore: Metastore, request: Json) -> Json:
    """The service never gives a secret back, so none is stored."""
    info = omit(request, *_NOT_STORED)
    if not metastore.is_migrating:
        info = omit(info, *_OUTPUT_ONLY)
    for field, block in pick(info, "options", *cloud_identities.FIELDS).items():
        if not isinstance(block, dict):
            raise InvalidParameter(f"{field} must be an object.")
        info[field] = {name: value for name, value in block.items() if not _is_secret(name)}
    return info


def _is_secret(name: str) -> bool:
    return any(word in name.lower() for word in _SECRET_WORDS) and not name.endswith(_ENDINGS_OF_NO_SECRET)
