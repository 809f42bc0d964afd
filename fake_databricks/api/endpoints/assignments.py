"""These routes assign the account's principals to a workspace, from the account and from that workspace."""

from fake_databricks.account import Account
from fake_databricks.administration import assignments
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.json_objects import Json, required, without_empty
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("assignments", "/api/2.0")

_IN_WORKSPACE = "preview/permissionassignments"
_IN_ACCOUNT = "accounts/<account_id>/workspaces/<workspace_id>/permissionassignments"


@api.serves(f"GET {_IN_WORKSPACE}")
def list_assignments(workspace: Workspace, arguments: Json) -> Json:
    return without_empty(permission_assignments=assignments.listing(workspace))


@api.serves(f"POST {_IN_WORKSPACE}")
def assign_by_name(workspace: Workspace, arguments: Json) -> Json:
    entries = required(arguments, "permission_assignments")
    return {"permission_assignments": assignments.assign_by_name(workspace, entries)}


@api.serves(f"PUT {_IN_WORKSPACE}/principals/<principal_id>")
def assign(workspace: Workspace, arguments: Json, principal_id: str) -> Json:
    return assignments.assign(workspace, principal_id, arguments.get("permissions", []))


@api.serves(f"DELETE {_IN_WORKSPACE}/principals/<principal_id>")
def unassign(workspace: Workspace, arguments: Json, principal_id: str) -> None:
    assignments.unassign(workspace, principal_id)


@api.serves(f"GET {_IN_ACCOUNT}", "account.workspace_assignment.list")
def list_in_account(account: Account, arguments: Json, account_id: str, workspace_id: str) -> Json:
    return list_assignments(account.workspace(workspace_id), arguments)


@api.serves(f"GET {_IN_ACCOUNT}/permissions", "account.workspace_assignment.get")
def list_permissions(account: Account, arguments: Json, account_id: str, workspace_id: str) -> Json:
    account.workspace(workspace_id)
    levels = [{"permission_level": level, "description": text} for level, text in assignments.PERMISSIONS.items()]
    return {"permissions": levels}


@api.serves(f"PUT {_IN_ACCOUNT}/principals/<principal_id>", "account.workspace_assignment.update")
def assign_in_account(account: Account, arguments: Json, account_id: str, workspace_id: str, principal_id: str) -> Json:
    return assign(account.workspace(workspace_id), arguments, principal_id)


@api.serves(f"DELETE {_IN_ACCOUNT}/principals/<principal_id>", "account.workspace_assignment.delete")
def unassign_in_account(
    account: Account, arguments: Json, account_id: str, workspace_id: str, principal_id: str
) -> None:
    assignments.unassign(account.workspace(workspace_id), principal_id)
