"""These routes serve the caller's personal access tokens."""

from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.json_objects import Json, required, without_empty
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("tokens", "/api/2.0/token")


@api.serves("POST create", "tokens.create")
def create_token(workspace: Workspace, arguments: Json) -> Json:
    return workspace.credentials.create(workspace.identity.caller, arguments)


@api.serves("GET list")
def list_tokens(workspace: Workspace, arguments: Json) -> Json:
    return without_empty(token_infos=workspace.credentials.listing(workspace.identity.caller))


@api.serves("POST delete", "tokens.delete")
def revoke_token(workspace: Workspace, arguments: Json) -> None:
    workspace.credentials.revoke(workspace.identity.caller, required(arguments, "token_id"))
