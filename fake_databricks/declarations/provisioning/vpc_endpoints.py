"""This module declares VPC endpoint configurations. An endpoint is accepted as soon as it is registered."""

from fake_databricks.account import Account
from fake_databricks.core.errors import ApiError
from fake_databricks.core.json_objects import Json, required
from fake_databricks.core.operations import widened
from fake_databricks.declarations.accounts import with_account_id
from fake_databricks.resources import standard
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Example, Id, Methods, Resource, Scope


def _names_an_endpoint(endpoint: Json) -> None:
    if "gcp_vpc_endpoint_info" in endpoint:
        for name in ("project_id", "psc_endpoint_name", "endpoint_region"):
            required(endpoint["gcp_vpc_endpoint_info"], name, "gcp_vpc_endpoint_info.")
        return
    required(endpoint, "aws_vpc_endpoint_id")
    required(endpoint, "region")


def _delete(call: Call[Account]) -> Json:
    """A workspace uses an endpoint through its network."""
    for workspace in call.services["account.workspaces"].all():
        if workspace.get("network_id"):
            endpoints = call.services["account.networks"].get(workspace["network_id"]).get("vpc_endpoints", {})
            if call.document_id in (*endpoints.get("rest_api", ()), *endpoints.get("dataplane_relay", ())):
                user = f"Workspace {workspace['workspace_id']}"
                message = f"VPC endpoint {call.document_id} cannot be deleted, because {user} uses it."
                raise ApiError(message, code="INVALID_STATE")
    return standard.delete(call)


VPC_ENDPOINTS = Resource(
    sdk="account.vpc_endpoints",
    scope=Scope.ACCOUNT,
    title="VPC endpoint",
    inventory_kind="vpc endpoint",
    methods=Methods(update=None),
    functions={"delete": _delete},
    own_operations=(
        widened("account.vpc_endpoints.create", aws_account_id="string", aws_endpoint_service_id="string"),
    ),
    id=Id("vpc_endpoint_id", "uuid"),
    name_field="vpc_endpoint_name",
    required=("vpc_endpoint_name",),
    set_on_create=lambda revision: {"state": "available"},
    rules=(_names_an_endpoint,),
    show=with_account_id,
    terraform={"databricks_mws_vpc_endpoint": "{vpc_endpoint_id}"},
    example=Example({"vpc_endpoint_name": "rest", "aws_vpc_endpoint_id": "vpce-1", "region": "eu-west-1"}),
)
