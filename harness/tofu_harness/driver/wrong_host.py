"""This module explains the errors that come of giving a resource the wrong provider block."""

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
_HINTS_BY_ERROR = {
    "managing workspace-level resources requires a workspace_id": _SENT_TO_THE_ACCOUNT,
    "invalid Databricks Workspace configuration": _SENT_TO_THE_ACCOUNT,
    "this is a workspace's API": _SENT_TO_THE_ACCOUNT,
    "invalid Databricks Account configuration": _SENT_TO_A_WORKSPACE,
    "this is the account's API": _SENT_TO_A_WORKSPACE,
    "workspace_id mismatch": _ANOTHER_WORKSPACE,
    "Invalid Org": _NO_SUCH_WORKSPACE,
}


def hints_for(errors: str) -> list[str]:
    hints = [f"Hint: {hint}" for error, hint in _HINTS_BY_ERROR.items() if error in errors]
    return list(dict.fromkeys(hints))
