"""This module has the resources for secret scopes, secrets and their access. Any change to one replaces it."""

from fake_databricks.core.json_objects import Json
from tofu_harness.provider.builtin.client import Client
from tofu_harness.provider.builtin.errors import ProviderError
from tofu_harness.provider.builtin.resource import ManagedResource
from tofu_harness.provider.builtin.resource_data import ResourceData
from tofu_harness.provider.builtin.schema import SchemaRule

_SECRETS = "2.0/secrets"
_ID_SEPARATOR = "|||"


def _find(items: list[Json], field: str, value: str) -> Json:
    for item in items:
        if item[field] == value:
            return item
    raise ProviderError(f"nothing has the {field} {value}", is_missing=True)


def _parse_id(resource_id: str) -> tuple[str, str]:
    """Return the scope, and the key or the principal in it."""
    scope, separator, name = resource_id.partition(_ID_SEPARATOR)
    if not separator:
        raise ProviderError(f"invalid ID: {resource_id}")
    return scope, name


class SecretScopeResource(ManagedResource):
    """This resource manages a secret scope that Databricks itself stores."""

    name = "databricks_secret_scope"
    rules = (
        SchemaRule("name", "initial_manage_principal", forces_replacement=True),
        SchemaRule("keyvault_metadata", "backend_type", unsupported=True),
    )

    def create(self, client: Client, data: ResourceData) -> None:
        request = {"scope": data["name"], "scope_backend_type": "DATABRICKS"}
        request |= data.as_request("initial_manage_principal")
        client.call("POST", f"{_SECRETS}/scopes/create", request)
        data["id"] = data["name"]

    def read(self, client: Client, data: ResourceData) -> None:
        scopes = client.call("GET", f"{_SECRETS}/scopes/list").get("scopes", [])
        data.store_reply(_find(scopes, "name", data["id"]))

    def delete(self, client: Client, data: ResourceData) -> None:
        client.call("POST", f"{_SECRETS}/scopes/delete", {"scope": data["id"]})


class SecretResource(ManagedResource):
    """This resource manages one secret. Its value is never read back."""

    name = "databricks_secret"
    rules = (SchemaRule("scope", "key", "string_value", forces_replacement=True),)

    def create(self, client: Client, data: ResourceData) -> None:
        client.call("POST", f"{_SECRETS}/put", data.as_request("scope", "key", "string_value"))
        data["id"] = data["scope"] + _ID_SEPARATOR + data["key"]

    def read(self, client: Client, data: ResourceData) -> None:
        scope, key = _parse_id(data["id"])
        data.update(scope=scope, key=key)
        secrets = client.call("GET", f"{_SECRETS}/list", scope=scope).get("secrets", [])
        data["last_updated_timestamp"] = _find(secrets, "key", key)["last_updated_timestamp"]
        data["config_reference"] = "{{secrets/" + scope + "/" + key + "}}"

    def delete(self, client: Client, data: ResourceData) -> None:
        client.call("POST", f"{_SECRETS}/delete", data.as_request("scope", "key"))


class SecretAclResource(ManagedResource):
    """This resource manages one principal's permission on a secret scope."""

    name = "databricks_secret_acl"
    rules = (SchemaRule("scope", "principal", "permission", forces_replacement=True),)

    def create(self, client: Client, data: ResourceData) -> None:
        client.call("POST", f"{_SECRETS}/acls/put", data.as_request("scope", "principal", "permission"))
        data["id"] = data["scope"] + _ID_SEPARATOR + data["principal"]

    def read(self, client: Client, data: ResourceData) -> None:
        scope, principal = _parse_id(data["id"])
        data.update(scope=scope, principal=principal)
        acl = client.call("GET", f"{_SECRETS}/acls/get", scope=scope, principal=principal)
        data["permission"] = acl["permission"]

    def delete(self, client: Client, data: ResourceData) -> None:
        if data["principal"] == client.user_name() and data["permission"] == "MANAGE":
            return  # The caller would shut itself out of the scope that it is about to delete.
        client.call("POST", f"{_SECRETS}/acls/delete", data.as_request("scope", "principal"))
