"""databricks_group."""

from typing import ClassVar

from fake_databricks.core.json_objects import Json, pick, without_empty
from tofu_harness.provider.builtin.client import Client
from tofu_harness.provider.builtin.resource import Data, Resource
from tofu_harness.provider.builtin.schema import Rules

_GROUPS = "2.0/preview/scim/v2/Groups"
_FLAGS = (
    *("allow_cluster_create", "allow_instance_pool_create", "databricks_sql_access"),
    *("workspace_access", "workspace_consume"),
)


def _request(data: Data) -> Json:
    return without_empty(
        schemas=["urn:ietf:params:scim:schemas:core:2.0:Group"],
        displayName=data["display_name"],
        externalId=data["external_id"] or None,
        entitlements=[{"value": flag.replace("_", "-")} for flag in _FLAGS if data[flag]] or [{}],
    )


class Group(Resource):
    name = "databricks_group"
    rules: ClassVar[Rules] = {
        " ".join(_FLAGS): {"default": False},
        "external_id": {"replaces": True},
        "api force": {"refused": True},
    }

    def create(self, client: Client, data: Data) -> None:
        data["id"] = client.call("POST", _GROUPS, _request(data))["id"]

    def read(self, client: Client, data: Data) -> None:
        group = client.call("GET", f"{_GROUPS}/{data['id']}")
        held = {each["value"].replace("-", "_") for each in group.get("entitlements", ())}
        data.update(
            {flag: flag in held for flag in _FLAGS if flag in held or data[flag]},
            display_name=group["displayName"],
            external_id=group.get("externalId", ""),
            acl_principal_id=f"groups/{group['displayName']}",
            url=f"{client.url}/#setting/accounts/groups/{data['id']}",
        )

    def update(self, client: Client, data: Data) -> None:
        kept = pick(client.call("GET", path := f"{_GROUPS}/{data['id']}"), "members", "groups")
        client.call("PUT", path, _request(data) | kept)

    def delete(self, client: Client, data: Data) -> None:
        client.call("DELETE", f"{_GROUPS}/{data['id']}")
