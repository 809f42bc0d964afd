"""This module has the resource for a group."""

from fake_databricks.core.json_objects import Json, pick, without_empty
from tofu_harness.provider.builtin.client import ACCOUNTS, Client
from tofu_harness.provider.builtin.resource import ManagedResource
from tofu_harness.provider.builtin.resource_data import ResourceData
from tofu_harness.provider.builtin.schema import SchemaRule
from tofu_harness.provider.builtin.values import as_stored

# Each is a flag of the resource. The API spells the same names with hyphens.
_ENTITLEMENTS = (
    "allow_cluster_create",
    "allow_instance_pool_create",
    "databricks_sql_access",
    "workspace_access",
    "workspace_consume",
)


def _groups(client: Client) -> str:
    if client.is_account:
        return f"{ACCOUNTS}/{client.account_id}/scim/v2/Groups"
    return "2.0/preview/scim/v2/Groups"


def _page(client: Client, group_id: str) -> str:
    if client.is_account:
        return f"{client.url}/users/groups/{group_id}/information"
    return f"{client.url}/#setting/accounts/groups/{group_id}"


def _group_request(data: ResourceData) -> Json:
    entitlements = [{"value": name.replace("_", "-")} for name in _ENTITLEMENTS if data[name]]
    return without_empty(
        schemas=["urn:ietf:params:scim:schemas:core:2.0:Group"],
        displayName=data["display_name"],
        externalId=data["external_id"] or None,
        # For no entitlements, the official provider sends one empty entry.
        entitlements=entitlements or [{}],
    )


class GroupResource(ManagedResource):
    """This resource manages a group of a workspace or of the account, and its entitlements, but not its members."""

    name = "databricks_group"
    rules = (
        SchemaRule(*_ENTITLEMENTS, default=False),
        SchemaRule("external_id", forces_replacement=True),
        SchemaRule("api", "force", unsupported=True),
    )

    def _to_state(self, client: Client, data: ResourceData) -> Json:
        if client.is_account:  # The account's group belongs to no workspace.
            return as_stored(self.root, data)
        return super()._to_state(client, data)

    def create(self, client: Client, data: ResourceData) -> None:
        data["id"] = client.call("POST", _groups(client), _group_request(data))["id"]

    def read(self, client: Client, data: ResourceData) -> None:
        group = client.call("GET", f"{_groups(client)}/{data['id']}")
        granted = {entitlement["value"].replace("-", "_") for entitlement in group.get("entitlements", ())}
        for name in _ENTITLEMENTS:
            if name in granted:
                data[name] = True
            elif data[name]:  # A flag that is null stays null.
                data[name] = False
        data.update(
            display_name=group["displayName"],
            external_id=group.get("externalId", ""),
            acl_principal_id=f"groups/{group['displayName']}",
            url=_page(client, data["id"]),
        )

    def update(self, client: Client, data: ResourceData) -> None:
        path = f"{_groups(client)}/{data['id']}"
        # A PUT replaces the whole group, so it must repeat the memberships.
        memberships = pick(client.call("GET", path), "members", "groups")
        client.call("PUT", path, _group_request(data) | memberships)

    def delete(self, client: Client, data: ResourceData) -> None:
        client.call("DELETE", f"{_groups(client)}/{data['id']}")
