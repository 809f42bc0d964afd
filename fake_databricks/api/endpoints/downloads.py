"""This module signs and serves the links from which a client downloads a dbt task's artifacts."""

import hashlib

from flask import Response

from fake_databricks.api.http.exchange import RouteKind, current_exchange
from fake_databricks.api.http.replies import reply
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.errors import PermissionDenied
from fake_databricks.core.json_objects import Json
from fake_databricks.services.jobs.scheduling.model import Attempt
from fake_databricks.services.jobs.views import output_view
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("downloads", "/downloads", route_kind=RouteKind.PUBLIC_API)

_LINK_LIFETIME_MS = 30 * 60_000


def _signature(workspace: Workspace, run_id: int, expires: int) -> str:
    secrets = (sorted(workspace.settings.tokens), sorted(workspace.settings.oauth_clients.items()))
    return hashlib.sha256(ascii((secrets, run_id, expires)).encode()).hexdigest()


def artifacts_link(workspace: Workspace, attempt: Attempt) -> str:
    expires = workspace.clock.now + _LINK_LIFETIME_MS
    signature = _signature(workspace, attempt.run_id, expires)
    return f"{current_exchange().base_url}/downloads/{attempt.run_id}/{expires}/dbt-output.tar.gz?token={signature}"


@api.serves("GET <int:run_id>/<int:expires>/dbt-output.tar.gz")
def dbt_artifacts(workspace: Workspace, arguments: Json, run_id: int, expires: int) -> Response:
    """The link's signature is the only credential that this needs."""
    if arguments.get("token") != _signature(workspace, run_id, expires) or workspace.clock.now > expires:
        raise PermissionDenied("The link is not valid, or has expired.")
    attempt = workspace.runs.history.get(run_id)
    assert isinstance(attempt, Attempt)
    return reply(output_view.dbt_artifacts(attempt), "application/gzip")
