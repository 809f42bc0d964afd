"""databricks_secret_scope, databricks_secret and databricks_secret_acl. Any change replaces them."""

from typing import ClassVar

from fake_databricks.core.json_objects import Json
from tofu_harness.provider.builtin.client import Client
from tofu_harness.provider.builtin.errors import ProviderError
from tofu_harness.provider.builtin.resource import Data, Resource
from tofu_harness.provider.builtin.schema import Rules

_API = "2.0/secrets"
_JOIN = "|||"


def _named(items: list[Json], field: str, name: str) -> Json:
    for item in items:
        if item[field] == name:
            return item
    raise ProviderError(f"nothing has the {field} {name}", missing=True)


def _split_id(data: Data, field: str) -> None:
    data["scope"], joined, data[field] = data["id"].partition(_JOIN)
    if not joined:
        raise ProviderError(f"invalid ID: {data['id']}")


class SecretScope(Resource):
    name = "databricks_secret_scope"
    rules: ClassVar[Rules] = {
        "name initial_manage_principal": {"replaces": True},
        "keyvault_metadata backend_type": {"refused": True},
    }

    def create(self, client: Client, data: Data) -> None:
        request = {"scope": data["name"], "scope_backend_type": "DATABRICKS"} | data.request("initial_manage_principal")
        client.call("POST", f"{_API}/scopes/create", request)
        data["id"] = data["name"]

    def read(self, client: Client, data: Data) -> None:
        data.absorb(_named(client.call("GET", f"{_API}/scopes/list").get("scopes", []), "name", data["id"]))

    def delete(self, client: Client, data: Data) -> None:
        client.call("POST", f"{_API}/scopes/delete", {"scope": data["id"]})


class Secret(Resource):
    name = "databricks_secret"
    rules: ClassVar[Rules] = {"scope key string_value": {"replaces": True}}

    def create(self, client: Client, data: Data) -> None:
        client.call("POST", f"{_API}/put", data.request("scope", "key", "string_value"))
        data["id"] = data["scope"] + _JOIN + data["key"]

    def read(self, client: Client, data: Data) -> None:
        _split_id(data, "key")
        listed = client.call("GET", f"{_API}/list", scope=data["scope"]).get("secrets", [])
        data["last_updated_timestamp"] = _named(listed, "key", data["key"])["last_updated_timestamp"]
        data["config_reference"] = "{{secrets/" + data["scope"] + "/" + data["key"] + "}}"

    def delete(self, client: Client, data: Data) -> None:
        client.call("POST", f"{_API}/delete", data.request("scope", "key"))


class SecretAcl(Resource):
    name = "databricks_secret_acl"
    rules: ClassVar[Rules] = {"scope principal permission": {"replaces": True}}

    def create(self, client: Client, data: Data) -> None:
        client.call("POST", f"{_API}/acls/put", data.request("scope", "principal", "permission"))
        data["id"] = data["scope"] + _JOIN + data["principal"]

    def read(self, client: Client, data: Data) -> None:
        _split_id(data, "principal")
        data["permission"] = client.call("GET", f"{_API}/acls/get", **data.request("scope", "principal"))["permission"]

    def delete(self, client: Client, data: Data) -> None:
        # The caller would shut itself out of the scope that it is about to delete.
        if (data["principal"], data["permission"]) != (client.user_name(), "MANAGE"):
            client.call("POST", f"{_API}/acls/delete", data.request("scope", "principal"))
