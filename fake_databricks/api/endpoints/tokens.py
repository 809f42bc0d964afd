"""These routes serve the caller's personal access tokens."""

from flask import request

from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.json_objects import Json, required, without_empty
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("tokens", "/api/2.0/token")


@api.serves("POST create", "tokens.create")
def create_token(workspace: Workspace, arguments: Json) -> Json:
    return workspace.credentials.create(workspace.identity.caller, arguments, in_real_time=_checks_expiry_itself())


@api.serves("GET list")
def list_tokens(workspace: Workspace, arguments: Json) -> Json:
    tokens = workspace.credentials.listing(workspace.identity.caller, in_real_time=_checks_expiry_itself())
    return without_empty(token_infos=tokens)


@api.serves("POST delete", "tokens.delete")
def revoke_token(workspace: Workspace, arguments: Json) -> None:
    workspace.credentials.revoke(workspace.identity.caller, required(arguments, "token_id"))


def _checks_expiry_itself() -> bool:
    """The official provider drops a token whose expiry is before the real time, which our clock is far behind."""
    return request.headers.get("User-Agent", "").startswith("databricks-tf-provider/")
