"""What a client asks before anything else: discovery and tokens."""

from flask import Response, request

from fake_databricks.api.http.exchange import BodyFormat, RouteKind, current_exchange
from fake_databricks.api.http.replies import json_reply
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.errors import Unauthenticated
from fake_databricks.core.json_objects import Json, required, without_empty
from fake_databricks.iam.identity import WORKSPACE_ID
from fake_databricks.workspace import Workspace

oauth = ServiceBlueprint("oauth", "", route_kind=RouteKind.PUBLIC_API, body_format=BodyFormat.OAUTH_FORM)
api = ServiceBlueprint("identity", "/api/2.0")
BLUEPRINTS = [oauth, api]


@oauth.serves("GET .well-known/databricks-config")
def host_metadata(workspace: Workspace, arguments: Json) -> Json:
    return {
        "workspace_id": str(WORKSPACE_ID),
        "cloud": "AWS",
        "host_type": "workspace",
        "oidc_endpoint": f"{current_exchange().base_url}/oidc",
    }


@oauth.serves("GET oidc/.well-known/oauth-authorization-server")
def authorization_server(workspace: Workspace, arguments: Json) -> Json:
    issuer = f"{current_exchange().base_url}/oidc"
    return {
        "issuer": issuer,
        "authorization_endpoint": f"{issuer}/v1/authorize",
        "token_endpoint": f"{issuer}/v1/token",
    }


@oauth.serves("POST oidc/v1/token")
def token(workspace: Workspace, arguments: Json) -> Response:
    """OAuth has an error body of its own."""
    if arguments.get("grant_type") != "client_credentials":
        reason = "Only client_credentials is supported."
        return json_reply({"error": "unsupported_grant_type", "error_description": reason}, 400)
    basic = request.authorization
    client = (basic.username, basic.password) if basic else (arguments.get("client_id"), arguments.get("client_secret"))
    client = (str(client[0] or ""), str(client[1] or ""))
    try:
        return json_reply(workspace.credentials.oauth_token(*client))
    except Unauthenticated as error:
        current_exchange().error = str(error)
        return json_reply({"error": "invalid_client", "error_description": str(error)}, 401)


@api.serves("POST token/create", "tokens.create")
def create_token(workspace: Workspace, arguments: Json) -> Json:
    return workspace.credentials.create(workspace.identity.caller, arguments)


@api.serves("GET token/list")
def list_tokens(workspace: Workspace, arguments: Json) -> Json:
    return without_empty(token_infos=workspace.credentials.listing(workspace.identity.caller))


@api.serves("POST token/delete", "tokens.delete")
def revoke_token(workspace: Workspace, arguments: Json) -> None:
    workspace.credentials.revoke(workspace.identity.caller, required(arguments, "token_id"))
