"""This module explains the errors that come of giving a resource the wrong provider block."""

from collections.abc import Iterable

from fake_databricks import Call

_SENT_TO_THE_ACCOUNT = (
    "This belongs in a workspace, but its provider block leads to the account. "
    "Give it a workspace's block, as with `provider = databricks.workspace`."
)
_SENT_TO_A_WORKSPACE = (
    "This belongs to the account, but its provider block leads to a workspace. "
    "Give it a block whose host is the account's, such as https://accounts.cloud.databricks.com, with an account_id."
)
_ANOTHER_WORKSPACE = (
    "Its provider block leads to another workspace than the one in its provider_config or in its state. "
    "To move a resource to another workspace, give it a new address."
)
_NO_SUCH_WORKSPACE = (
    "The fake's account has no workspace with that id. Take the id from a databricks_mws_workspaces resource, "
    "or set workspace_id in the provider block, where any id gets a workspace."
)
_GROUP_OF_A_WORKSPACE = (
    "A group that is made through a workspace's provider block is that workspace's own, "
    "so neither the account nor Unity Catalog knows it. Make it through the account's block."
)
_NO_METASTORE = (
    "A new workspace has no metastore. Give it one with databricks_metastore_assignment, "
    "and make this resource depend on that."
)
_HINTS_BY_ERROR = {
    "managing workspace-level resources requires a workspace_id": _SENT_TO_THE_ACCOUNT,
    "invalid Databricks Workspace configuration": _SENT_TO_THE_ACCOUNT,
    "this is a workspace's API": _SENT_TO_THE_ACCOUNT,
    "invalid Databricks Account configuration": _SENT_TO_A_WORKSPACE,
    "this is the account's API": _SENT_TO_A_WORKSPACE,
    "workspace_id mismatch": _ANOTHER_WORKSPACE,
    "Invalid Org": _NO_SUCH_WORKSPACE,
    "Principal not found in account": _GROUP_OF_A_WORKSPACE,
    "No metastore assigned": _NO_METASTORE,
}


def with_hints(error: str) -> str:
    """Gives one error's text, with the hints for it below."""
    hints = [f"Hint: {hint}" for text, hint in _HINTS_BY_ERROR.items() if text in error]
    return "\n".join([error, *dict.fromkeys(hints)])


def unknown_principal_hint(error: str, calls: Iterable[Call]) -> str:
    """The principal that Unity Catalog does not know may be a group that one of these calls has made."""
    for call in calls:
        if call.route == "POST preview/scim/v2/Groups" and error.endswith(f" {(call.body or {}).get('displayName')}."):
            return f"Hint: {_GROUP_OF_A_WORKSPACE}"
    return "A principal must be listed in the workspace file, under groups, users or service_principals."
