"""These routes serve SCIM: users, groups and service principals."""

from flask import request

from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.iam.identity import PrincipalKind
from fake_databricks.iam.scim import ScimError
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("scim", "/api/2.0/preview/scim/v2")

_PRINCIPALS = "<any(Users, Groups, ServicePrincipals):kind>"
_PRINCIPAL = f"{_PRINCIPALS}/<principal_id>"
_DEFAULT_COUNT = 10_000
_TYPES_BY_FIELD: dict[str, type] = {
    "userName": str,
    "displayName": str,
    "applicationId": str,
    "externalId": str,
    "members": list,
    "entitlements": list,
    "roles": list,
    "active": bool,
}


def _checked(arguments: Json) -> Json:
    """Drops nulls and checks types. It takes the place of a shape, as the SDK's models lack SCIM's camel-case names."""
    fields = {name: value for name, value in arguments.items() if value is not None}
    for name, value in fields.items():
        if name in _TYPES_BY_FIELD and not isinstance(value, _TYPES_BY_FIELD[name]):
            raise ScimError(f"{name} has the wrong type.")
    return fields


@api.serves("GET Me")
def me(workspace: Workspace, arguments: Json) -> Json:
    kind, principal_id = workspace.identity.me()
    return workspace.scim.show(kind, principal_id) | {"userName": workspace.identity.caller}


@api.serves(f"POST {_PRINCIPALS}")
def create(workspace: Workspace, arguments: Json, kind: PrincipalKind) -> Json:
    return workspace.scim.save(kind, _checked(arguments))


@api.serves(f"GET {_PRINCIPALS}")
def list_principals(workspace: Workspace, arguments: Json, kind: PrincipalKind) -> Json:
    principals = workspace.scim.listing(kind, request.args.get("filter", ""))
    start_index = max(request.args.get("startIndex", 1, type=int), 1)  # SCIM counts from 1.
    count = max(request.args.get("count", _DEFAULT_COUNT, type=int), 0)
    offset = start_index - 1
    page = principals[offset : offset + min(count, workspace.settings.page_size)]
    return without_empty(totalResults=len(principals), startIndex=start_index, itemsPerPage=len(page), Resources=page)


@api.serves(f"GET {_PRINCIPAL}")
def get(workspace: Workspace, arguments: Json, kind: PrincipalKind, principal_id: str) -> Json:
    return workspace.scim.show(kind, principal_id)


@api.serves(f"PUT {_PRINCIPAL}")
def replace(workspace: Workspace, arguments: Json, kind: PrincipalKind, principal_id: str) -> Json:
    return workspace.scim.save(kind, _checked(arguments), principal_id)


@api.serves(f"PATCH {_PRINCIPAL}")
def patch(workspace: Workspace, arguments: Json, kind: PrincipalKind, principal_id: str) -> None:
    workspace.scim.patch(kind, principal_id, arguments.get("Operations"))


@api.serves(f"DELETE {_PRINCIPAL}")
def delete(workspace: Workspace, arguments: Json, kind: PrincipalKind, principal_id: str) -> None:
    workspace.scim.delete(kind, principal_id)
