"""Storage credentials, external locations, connections, registered models, and workspace bindings."""

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, pick, required
from fake_databricks.iam.identity import WORKSPACE_ID
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.catalog.securables import Securable

_REQUIRED = {
    "storage_credential": (),
    "external_location": ("url", "credential_name"),
    "connection": ("connection_type", "options"),
    "model": (),
}
_DEFAULTS: dict[str, Json] = {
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


def _stored(metastore: Metastore, kind: str, request: Json) -> Json:
    """The service never gives a credential back."""
    if name := request.get("credential_name"):
        metastore.find("storage_credential", name)
    info = {key: value for key, value in request.items() if key not in _NOT_STORED}
    for key, block in pick(info, "options", *_CLOUD_CREDENTIALS).items():
        info[key] = {
            name: value for name, value in block.items() if not any(word in name.lower() for word in _SECRET_WORDS)
        }
    return info


def create(metastore: Metastore, kind: str, request: Json) -> Securable:
    for field in _REQUIRED[kind]:
        required(request, field)
    if kind == "storage_credential" and len(pick(request, *_CLOUD_CREDENTIALS)) != 1:
        raise InvalidParameter(f"A storage credential needs exactly one of {', '.join(_CLOUD_CREDENTIALS)}.")
    parent = metastore.schema_of(request) if kind == "model" else metastore.root
    info = _DEFAULTS.get(kind, {}) | _stored(metastore, kind, request)
    return metastore.add(parent, kind, required(request, "name"), info)


def update(metastore: Metastore, target: Securable, request: Json) -> Securable:
    changes = _stored(metastore, target.kind, request)
    return metastore.update(target, changes, tuple(changes))


def check_unused(metastore: Metastore, target: Securable) -> None:
    locations = metastore.root.of_kind("external_location") if target.kind == "storage_credential" else []
    if users := [each for each in locations if each.info["credential_name"].lower() == target.name]:
        raise InvalidParameter(f"{target.title} has {len(users)} dependent external location(s). Use the force option.")


def bindings(target: Securable) -> list[Json]:
    return [
        {"workspace_id": workspace_id, "binding_type": kind} for workspace_id, kind in sorted(target.bindings.items())
    ]


def change_bindings(metastore: Metastore, target: Securable, request: Json) -> None:
    """They are kept, and keep nobody out: there is no other workspace, and this one is never shut out."""
    metastore.access.require_owner(target)
    for binding in request.get("remove", ()):
        target.bindings.pop(binding.get("workspace_id", WORKSPACE_ID), None)
    for binding in request.get("add", ()):
        target.bindings[required(binding, "workspace_id")] = binding.get("binding_type", "BINDING_TYPE_READ_WRITE")
