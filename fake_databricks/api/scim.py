"""SCIM: users, groups and service principals."""

from flask import request

from fake_databricks.api.service import Service
from fake_databricks.services.scim import ScimError
from fake_databricks.shapes import Json
from fake_databricks.workspace import Workspace

api = Service("scim", "/api/2.0/preview/scim/v2")

_ALL = "<any(Users, Groups, ServicePrincipals):kind>"
_ONE = f"{_ALL}/<principal_id>"
_TEXTS = ("userName", "displayName", "applicationId", "externalId")


def _checked(arguments: Json) -> Json:
    """The SDK's models do not have SCIM's camel-case names."""
    for name, value in arguments.items():
        wanted = (
            str
            if name in _TEXTS
            else bool
            if name == "active"
            else list
            if name in ("members", "entitlements", "roles")
            else object
        )
        if value is not None and not isinstance(value, wanted):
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
    found = workspace.scim.listing(kind, request.args.get("filter", ""))
    start, count = max(request.args.get("startIndex", 1, int), 1), max(request.args.get("count", 10_000, int), 0)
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
