"""These routes serve what a client asks before it has a token: discovery, and OAuth."""

from flask import Response, request

from fake_databricks.api.http.exchange import BodyFormat, RouteKind, current_exchange
from fake_databricks.api.http.replies import json_reply
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.errors import Unauthenticated
from fake_databricks.core.json_objects import Json
from fake_databricks.iam.identity import WORKSPACE_ID
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("oauth", "", route_kind=RouteKind.PUBLIC_API, body_format=BodyFormat.OAUTH_FORM)


@api.serves("GET .well-known/databricks-config")
def host_metadata(workspace: Workspace, arguments: Json) -> Json:
    return {
        "workspace_id": str(WORKSPACE_ID),
        "cloud": "AWS",
        "host_type": "workspace",
        "oidc_endpoint": f"{current_exchange().base_url}/oidc",
    }


@api.serves("GET oidc/.well-known/oauth-authorization-server")
def authorization_server(workspace: Workspace, arguments: Json) -> Json:
    issuer = f"{current_exchange().base_url}/oidc"
    return {
        "issuer": issuer,
        "authorization_endpoint": f"{issuer}/v1/authorize",
        "token_endpoint": f"{issuer}/v1/token",
    }


@api.serves("POST oidc/v1/token")
def token(workspace: Workspace, arguments: Json) -> Response:
    """OAuth's errors have a body of their own, so this raises none."""
    if arguments.get("grant_type") != "client_credentials":
        reason = "Only client_credentials is supported."
        return json_reply({"error": "unsupported_grant_type", "error_description": reason}, 400)
    if request.authorization:
        client_id = request.authorization.username
        secret = request.authorization.password
    else:
        client_id = arguments.get("client_id")
        secret = arguments.get("client_secret")
    try:
        return json_reply(workspace.credentials.oauth_token(str(client_id or ""), str(secret or "")))
    except Unauthenticated as error:
        current_exchange().error = str(error)
        return json_reply({"error": "invalid_client", "error_description": str(error)}, 401)
