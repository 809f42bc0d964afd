"""This module declares workspace assignments, which join a permission assignment and SCIM's entitlements."""

from collections.abc import Iterator
from typing import Any

from fake_databricks.administration import assignments
from fake_databricks.core.errors import AlreadyExists, InvalidParameter, MissingField, NotFound
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.declarations.identity import levels
from fake_databricks.declarations.identity.levels import IdentityRoute
from fake_databricks.iam.directory import Principal
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import NO_METHODS, Id, Resource, Scope
from fake_databricks.workspace import Workspace

_ADMIN = "WORKSPACE_ADMIN"

# The provider holds entitlements in a list, so a reply keeps the order in which they were sent.
SENT_ORDERS = Resource(
    sdk="account.iam_v2",
    name="account.iam_v2.entitlement_orders",
    scope=Scope.ACCOUNT,
    title="Order of entitlements",
    inventory_kind="entitlement order",
    methods=NO_METHODS,
    id=Id("assignment", "given"),
    is_in_inventory=False,
)


def _workspace_of(call: Call[Any]) -> Workspace:
    if isinstance(call.host, Workspace):
        return call.host
    workspace: Workspace = call.host.workspace(call.arguments["workspace_id"])
    return workspace


def _assigned_principal(call: Call[Any]) -> Principal:
    workspace = _workspace_of(call)
    principal = levels.find_principal(call, call.arguments["principal_id"])
    if not workspace.identity.is_assigned(principal):
        raise NotFound(f"Principal {principal.id} is not assigned to workspace {workspace.id}.")
    return principal


def _own_entitlements(workspace: Workspace, principal: Principal) -> set[str]:
    identity = workspace.identity
    entries = identity.directory.document(principal).get("entitlements", ())
    entitlements = {entry["value"].upper().replace("-", "_") for entry in entries}
    if identity.admins_id in identity.directory.group_ids_of(principal.id):
        entitlements.add(_ADMIN)
    return entitlements


def _effective_entitlements(workspace: Workspace, principal: Principal) -> list[str]:
    directory = workspace.identity.directory
    entitlements = _own_entitlements(workspace, principal)
    for group_id in directory.sorted_ids["Groups"]:
        if principal.id in directory.ids_within(group_id):
            entitlements |= _own_entitlements(workspace, Principal("Groups", group_id))
    return sorted(entitlements)


def _summary(call: Call[Any], principal: Principal) -> Json:
    workspace = _workspace_of(call)
    account_id = levels.account_id_of(call)
    parent = f"accounts/{account_id}/workspaces/{workspace.id}"
    name = f"workspace-assignments/{principal.id}"
    return {
        "name": name if call.host is workspace else f"{parent}/{name}",
        "parent": parent,
        "account_id": account_id,
        "workspace_id": workspace.id,
        "principal_id": int(principal.id),
        "principal_type": levels.PRINCIPAL_TYPES[principal.kind],
    }


def _shown(call: Call[Any], principal: Principal) -> Json:
    workspace = _workspace_of(call)
    orders = call.services[SENT_ORDERS.name]
    key = f"{workspace.id}|{principal.id}"
    entitlements = sorted(_own_entitlements(workspace, principal))
    if key in orders and sorted(orders.get(key)["entitlements"]) == entitlements:
        entitlements = orders.get(key)["entitlements"]
    effective = _effective_entitlements(workspace, principal)
    return _summary(call, principal) | without_empty(entitlements=entitlements, effective_entitlements=effective)


def _grant(call: Call[Any], principal: Principal, sent: list[str] | None) -> Json:
    if not sent or not all(sent):
        raise MissingField("entitlements")
    entitlements = list(dict.fromkeys(map(str.upper, sent)))
    workspace = _workspace_of(call)
    assignments.assign(workspace, principal.id, ["ADMIN" if _ADMIN in entitlements else "USER"])
    directory = workspace.identity.directory
    entries = [{"value": each.lower().replace("_", "-")} for each in sorted(entitlements) if each != _ADMIN]
    directory.write(principal, directory.document(principal) | {"entitlements": entries})

    orders = call.services[SENT_ORDERS.name]
    key = f"{workspace.id}|{principal.id}"
    if key in orders:
        orders.delete(key)
    orders.create({"assignment": key, "entitlements": entitlements})
    return _shown(call, principal)


def _create(call: Call[Any], principal_id: int, entitlements: list[str] | None = None) -> Json:
    workspace = _workspace_of(call)
    principal = levels.find_principal(call, principal_id)
    if workspace.identity.is_assigned(principal):
        raise AlreadyExists(f"Principal {principal.id} is assigned to workspace {workspace.id} already.", status=409)
    return _grant(call, principal, entitlements)


def _get(call: Call[Any]) -> Json:
    return _shown(call, _assigned_principal(call))


def _list(call: Call[Any]) -> Json | list[Json]:
    principals = sorted(_workspace_of(call).identity.assigned(), key=lambda principal: principal.id)
    return call.page(principals, lambda principal: principal.id, lambda principal: _summary(call, principal))


def _update(call: Call[Any], update_mask: str, entitlements: list[str] | None = None) -> Json:
    if update_mask not in ("entitlements", "*"):
        raise InvalidParameter("Invalid update mask: only entitlements can be updated.")
    return _grant(call, _assigned_principal(call), entitlements)


def _delete(call: Call[Any]) -> None:
    """A principal that stays through a group loses the entitlements that were its own."""
    workspace = _workspace_of(call)
    principal = _assigned_principal(call)
    assignments.unassign(workspace, principal.id)
    directory = workspace.identity.directory
    if directory.with_id(principal.id):
        directory.write(principal, directory.document(principal) | {"entitlements": []})


def _routes() -> Iterator[tuple[str, IdentityRoute]]:
    """The API has the same calls under an older name."""
    for noun in ("workspace_assignment", "workspace_assignment_detail"):
        path = f"/{noun.replace('_', '-')}s"
        yield f"create_{noun}", IdentityRoute(path, _create)
        yield f"list_{noun}s", IdentityRoute(path, _list)
        yield f"get_{noun}", IdentityRoute(path + "/{principal_id}", _get)
        yield f"update_{noun}", IdentityRoute(path + "/{principal_id}", _update)
        yield f"delete_{noun}", IdentityRoute(path + "/{principal_id}", _delete)


ASSIGNMENTS = levels.at_both_levels("assignments", dict(_routes()), within="/workspaces/{workspace_id}")
