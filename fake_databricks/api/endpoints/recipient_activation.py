"""These routes give a Delta Sharing recipient its profile. The recipient has no credential yet, so they need none."""

from flask import request

from fake_databricks.api.http.exchange import RouteKind
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.json_objects import Json
from fake_databricks.services.catalog import recipient_tokens
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("recipient_activation", "/api/2.1/unity-catalog/public", route_kind=RouteKind.PUBLIC_API)


@api.serves("GET data_sharing_activation_info/<path:activation_url>", "recipient_activation.get_activation_url_info")
def check_activation_url(workspace: Workspace, arguments: Json, activation_url: str) -> None:
    code = _code_in(activation_url)
    recipient_tokens.find_unused(workspace.metastore, code)
    workspace.journal.hide(code)  # It stays valid, and may have been given out before a restart.


@api.serves("GET data_sharing_activation/<path:activation_url>", "recipient_activation.retrieve_token")
def retrieve_token(workspace: Workspace, arguments: Json, activation_url: str) -> Json:
    return recipient_tokens.activate(workspace.metastore, _code_in(activation_url), workspace.url)


def _code_in(activation_url: str) -> str:
    """A client may give the code alone or the whole URL, whose code then arrives as the request's query."""
    if activation_url.endswith(recipient_tokens.ACTIVATION_PAGE):
        return next(iter(request.args), "")
    return activation_url.rpartition("?")[2]
