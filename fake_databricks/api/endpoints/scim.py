"""SCIM: users, groups and service principals."""

from flask import request

from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.json_objects import Json
from fake_databricks.iam.scim import ScimError
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("scim", "/api/2.0/preview/scim/v2")
BLUEPRINTS = [api]

_ALL = "<any(Users, Groups, ServicePrincipals):kind>"
_ONE = f"{_ALL}/<principal_id>"
_TYPES: dict[str, type] = {
    **dict.fromkeys(("userName", "displayName", "applicationId", "externalId"), str),
    **dict.fromkeys(("members", "entitlements", "roles"), list),
    "active": bool,
}


def _checked(arguments: Json) -> Json:
    """The SDK's models do not have SCIM's camel-case names."""
    for name, value in arguments.items():
        if value is not None and not isinstance(value, _TYPES.get(name, object)):
            raise ScimError(f"{name} has the wrong type.")
    return {name: value for name, value in arguments.items() if value is not None}


@api.serves("GET Me")
def me(workspace: Workspace, arguments: Json) -> Json:
    return workspace.scim.show(*workspace.identity.me()) | {"userName": workspace.identity.caller}


@api.serves(f"POST {_ALL}")
def create(workspace: Workspace, arguments: Json, kind: str) -> Json:
    return workspace.scim.save(kind, _checked(arguments))


@api.serves(f"GET {_ALL}")
def listing(workspace: Workspace, arguments: Json, kind: str) -> Json:
    query = request.args
    found = workspace.scim.listing(kind, query.get("filter", ""))
    start, count = max(query.get("startIndex", 1, int), 1), max(query.get("count", 10_000, int), 0)
    page = found[start - 1 :][: min(count, workspace.settings.page_size)]
    return {"totalResults": len(found), "startIndex": start, "itemsPerPage": len(page)} | (
        {"Resources": page} if page else {}
    )


@api.serves(f"GET {_ONE}")
def get(workspace: Workspace, arguments: Json, kind: str, principal_id: str) -> Json:
    return workspace.scim.show(kind, principal_id)


@api.serves(f"PUT {_ONE}")
def replace(workspace: Workspace, arguments: Json, kind: str, principal_id: str) -> Json:
    return workspace.scim.save(kind, _checked(arguments), principal_id)


@api.serves(f"PATCH {_ONE}")
def patch(workspace: Workspace, arguments: Json, kind: str, principal_id: str) -> None:
    workspace.scim.patch(kind, principal_id, arguments.get("Operations"))


@api.serves(f"DELETE {_ONE}")
def delete(workspace: Workspace, arguments: Json, kind: str, principal_id: str) -> None:
    workspace.scim.delete(kind, principal_id)
