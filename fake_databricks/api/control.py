"""These routes, under `/_fake/`, control the fake. They take and give JSON in the workspace file's shapes."""

from flask import Response

from fake_databricks.api.http.exchange import RouteKind, current_exchange
from fake_databricks.api.http.replies import json_reply
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.documents import Field
from fake_databricks.core.json_objects import Json
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("control", "/_fake", route_kind=RouteKind.CONTROL)


@api.route("/health", methods=["GET", "OPTIONS"])
def health() -> Response:
    """This view takes no lock, so it answers while a long statement runs."""
    return json_reply({"status": "ok", "service": "fake-databricks"})


@api.serves("GET journal")
def journal(workspace: Workspace, arguments: Json) -> Json:
    return workspace.journal.to_json()


@api.serves("GET notifications")
def notifications(workspace: Workspace, arguments: Json) -> Json:
    return workspace.notifications.to_json()


@api.serves("POST scripts")
def add_script(workspace: Workspace, arguments: Json) -> None:
    workspace.scripts.add(current_exchange().body)


@api.serves("POST faults")
def add_fault(workspace: Workspace, arguments: Json) -> None:
    workspace.faults.add(current_exchange().body)


@api.serves("POST clock")
def advance(workspace: Workspace, arguments: Json) -> Json:
    duration = Field(arguments).allow("advance")["advance"].text()
    workspace.clock.advance(duration)
    return {"now": workspace.clock.now}


@api.serves("POST reset")
def reset(workspace: Workspace, arguments: Json) -> None:
    workspace.reset()
