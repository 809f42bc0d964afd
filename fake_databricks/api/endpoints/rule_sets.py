"""These routes serve rule sets, in the account and through a workspace."""

from fake_databricks.api.http.hosts import Host
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.json_objects import Json, required

api = ServiceBlueprint("rule_sets", "/api/2.0/preview/accounts")

_IN_WORKSPACE = "access-control"
_IN_ACCOUNT = "<account_id>/access-control"
_PROXY = "account_access_control_proxy"


@api.serves(f"GET {_IN_WORKSPACE}/assignable-roles", f"{_PROXY}.get_assignable_roles_for_resource")
@api.serves(
    f"GET {_IN_ACCOUNT}/assignable-roles",
    "account.access_control.get_assignable_roles_for_resource",
    endpoint="roles_in_account",
)
def assignable_roles(host: Host, arguments: Json, account_id: str = "") -> Json:
    return {"roles": host.account.rule_sets.assignable_roles(required(arguments, "resource"))}


@api.serves(f"GET {_IN_WORKSPACE}/rule-sets", f"{_PROXY}.get_rule_set")
@api.serves(f"GET {_IN_ACCOUNT}/rule-sets", "account.access_control.get_rule_set", endpoint="get_in_account")
def get(host: Host, arguments: Json, account_id: str = "") -> Json:
    """The `etag` asks for a reply that is at least so fresh, and ours always is."""
    return host.account.rule_sets.get(host.identity, required(arguments, "name"))


@api.serves(f"PUT {_IN_WORKSPACE}/rule-sets", f"{_PROXY}.update_rule_set")
@api.serves(f"PUT {_IN_ACCOUNT}/rule-sets", "account.access_control.update_rule_set", endpoint="update_in_account")
def update(host: Host, arguments: Json, account_id: str = "") -> Json:
    return host.account.rule_sets.update(host.identity, required(arguments, "name"), required(arguments, "rule_set"))
