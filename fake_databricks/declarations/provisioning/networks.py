"""This module declares network configurations: the customer's own VPCs."""

from fake_databricks.account import Account
from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, required
from fake_databricks.declarations.accounts import creation_time, with_account_id
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Example, Id, Methods, Resource, Scope

_MIN_SUBNETS = 2
_MAX_SECURITY_GROUPS = 5


def _describes_a_vpc(network: Json) -> None:
    if "gcp_network_info" in network:
        for name in ("network_project_id", "vpc_id", "subnet_id", "subnet_region"):
            required(network["gcp_network_info"], name, "gcp_network_info.")
        return
    required(network, "vpc_id")
    if len(required(network, "subnet_ids")) < _MIN_SUBNETS:
        raise InvalidParameter(f"subnet_ids must have at least {_MIN_SUBNETS} subnets.")
    if len(required(network, "security_group_ids")) > _MAX_SECURITY_GROUPS:
        raise InvalidParameter(f"security_group_ids must have at most {_MAX_SECURITY_GROUPS} security groups.")


def _with_known_endpoints(call: Call[Account], network: Json) -> Json:
    endpoints = network.get("vpc_endpoints", {})
    for endpoint_id in (*endpoints.get("rest_api", ()), *endpoints.get("dataplane_relay", ())):
        call.services["account.vpc_endpoints"].get(endpoint_id)
    return network


def _show(call: Call[Account], network: Json) -> Json:
    shown = with_account_id(call, network)
    for workspace in call.services["account.workspaces"].all():
        if workspace.get("network_id") == network["network_id"]:
            return shown | {"vpc_status": "VALID", "workspace_id": workspace["workspace_id"]}
    return shown | {"vpc_status": "UNATTACHED"}


NETWORKS = Resource(
    sdk="account.networks",
    scope=Scope.ACCOUNT,
    title="Network configuration",
    inventory_kind="network configuration",
    methods=Methods(update=None),
    id=Id("network_id", "uuid"),
    name_field="network_name",
    required=("network_name",),
    set_on_create=creation_time,
    rules=(_describes_a_vpc,),
    prepare=_with_known_endpoints,
    show=_show,
    terraform={"databricks_mws_networks": "{network_id}"},
    example=Example(
        {
            "network_name": "private",
            "vpc_id": "vpc-1",
            "subnet_ids": ["subnet-1", "subnet-2"],
            "security_group_ids": ["sg-1"],
        }
    ),
)
