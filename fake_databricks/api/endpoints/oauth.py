"""These routes serve what a client asks before it has a token: discovery, and OAuth."""

from urllib.parse import quote

from flask import Response, request

from fake_databricks.api.http.exchange import BodyFormat, RouteKind, current_exchange
from fake_databricks.api.http.hosts import Host
from fake_databricks.api.http.replies import json_reply
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.errors import Unauthenticated
from fake_databricks.core.json_objects import Json
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("oauth", "", route_kind=RouteKind.PUBLIC_API, body_format=BodyFormat.OAUTH_FORM)


@api.serves("GET .well-known/databricks-config")
def host_metadata(host: Host, arguments: Json) -> Json:
    metadata = {"account_id": host.account.id, "cloud": host.settings.cloud.upper()}
    issuer = f"{current_exchange().base_url}/oidc"
    if isinstance(host, Workspace):
        return metadata | {"workspace_id": str(host.id), "host_type": "workspace", "oidc_endpoint": issuer}
    # A client puts its own account id in the place of the braces.
    return metadata | {"host_type": "account", "oidc_endpoint": f"{issuer}/accounts/{{account_id}}"}


@api.serves("GET oidc/.well-known/oauth-authorization-server")
@api.serves("GET oidc/accounts/<account_id>/.well-known/oauth-authorization-server", endpoint="account_server")
def authorization_server(host: Host, arguments: Json, account_id: str | None = None) -> Json:
    issuer = f"{current_exchange().base_url}/oidc"
    if account_id:
        issuer += f"/accounts/{quote(account_id, safe='')}"
    return {
        "issuer": issuer,
        "authorization_endpoint": f"{issuer}/v1/authorize",
        "token_endpoint": f"{issuer}/v1/token",
    }


@api.serves("POST oidc/v1/token")
@api.serves("POST oidc/accounts/<account_id>/v1/token", endpoint="account_token")
def token(host: Host, arguments: Json, account_id: str | None = None) -> Response:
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
        return json_reply(host.credentials.oauth_token(str(client_id or ""), str(secret or "")))
    except Unauthenticated as error:
        current_exchange().error = str(error)
        return json_reply({"error": "invalid_client", "error_description": str(error)}, 401)
