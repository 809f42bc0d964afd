"""This module serves the securables that are stored much as they were sent, and workspace bindings.

Those securables are storage credentials, external locations, connections and registered models.
"""

from dataclasses import replace

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, omit, pick, required
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.catalog.securables import Securable, SecurableKind

_REQUIRED_FIELDS: dict[SecurableKind, tuple[str, ...]] = {
    "storage_credential": (),
    "external_location": ("url", "credential_name"),
    "connection": ("connection_type", "options"),
    "model": (),
}
_DEFAULTS: dict[SecurableKind, Json] = {
    "storage_credential": {"isolation_mode": "ISOLATION_MODE_OPEN"},
    "external_location": {"isolation_mode": "ISOLATION_MODE_OPEN"},
    # Without this block, the provider plans a change for ever.
    "connection": {"provisioning_info": {"state": "ACTIVE"}},
}
_CLOUD_CREDENTIALS = (
    "aws_iam_role",
    "azure_managed_identity",
    "azure_service_principal",
    "databricks_gcp_service_account",
    "cloudflare_api_token",
)
_NOT_STORED = ("name", "catalog_name", "schema_name", "skip_validation", "force", "full_name")
_SECRET_WORDS = ("password", "secret", "token", "private_key", "user")


def create(metastore: Metastore, kind: SecurableKind, request: Json) -> Securable:
    for field in _REQUIRED_FIELDS[kind]:
        required(request, field)
    if kind == "storage_credential" and len(pick(request, *_CLOUD_CREDENTIALS)) != 1:
        raise InvalidParameter(f"A storage credential needs exactly one of {', '.join(_CLOUD_CREDENTIALS)}.")
    parent = metastore.schema_of(request) if kind == "model" else metastore.root
    _check_credential_exists(metastore, request)
    info = _DEFAULTS.get(kind, {}) | _fields_to_store(request)
    return metastore.add(parent, kind, required(request, "name"), info)


def update(metastore: Metastore, target: Securable, request: Json) -> Securable:
    """Any field that is stored may be changed."""
    _check_credential_exists(metastore, request)
    changes = _fields_to_store(request)
    return metastore.update(target, changes, fields=tuple(changes))


def check_unused(metastore: Metastore, target: Securable) -> None:
    """Raises for a storage credential that an external location uses."""
    if target.kind != "storage_credential":
        return
    locations = metastore.tree.of_kind(metastore.root, "external_location")
    dependents = [location for location in locations if location.info["credential_name"].lower() == target.name]
    if dependents:
        title = metastore.tree.title(target)
        raise InvalidParameter(f"{title} has {len(dependents)} dependent external location(s). Use the force option.")


def bindings(target: Securable) -> list[Json]:
    return [
        {"workspace_id": workspace_id, "binding_type": binding_type}
        for workspace_id, binding_type in sorted(target.bindings.items())
    ]


def change_bindings(metastore: Metastore, target: Securable, request: Json) -> Securable:
    """Bindings are stored but not enforced: no workspace is shut out."""
    metastore.access.require_owner(target)
    types = dict(target.bindings)
    for binding in request.get("remove", ()):
        types.pop(binding.get("workspace_id", metastore.identity.workspace_id), None)
    for binding in request.get("add", ()):
        types[required(binding, "workspace_id")] = binding.get("binding_type", "BINDING_TYPE_READ_WRITE")
    changed = replace(target, bindings=types)
    metastore.tree.put(changed)
    return changed


def _check_credential_exists(metastore: Metastore, request: Json) -> None:
    if name := request.get("credential_name"):
        metastore.find("storage_credential", name)


def _fields_to_store(request: Json) -> Json:
    """The service never gives a secret back, so none is stored."""
    info = omit(request, *_NOT_STORED)
    for field, block in pick(info, "options", *_CLOUD_CREDENTIALS).items():
        info[field] = {name: value for name, value in block.items() if not _is_secret(name)}
    return info


def _is_secret(name: str) -> bool:
    return any(word in name.lower() for word in _SECRET_WORDS)
