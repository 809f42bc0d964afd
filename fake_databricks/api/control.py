"""The routes under `/_fake/`. They take and give JSON in the workspace file's shapes."""

from fake_databricks.api.http.exchange import Reply, exchange
from fake_databricks.api.http.router import Service
from fake_databricks.core.documents import Field
from fake_databricks.core.json_objects import Json
from fake_databricks.workspace import Workspace

api = Service("control", "/_fake")


@api.get("/health")
def health() -> Reply:
    """Takes no lock, so it answers while a long statement runs."""
    return Reply.of_json({"status": "ok", "service": "fake-databricks"})


@api.serves("GET journal")
def journal(workspace: Workspace, arguments: Json) -> Json:
    return workspace.journal.to_json()


@api.serves("GET notifications")
def notifications(workspace: Workspace, arguments: Json) -> Json:
    return workspace.notifications.to_json()


@api.serves("POST scripts")
def add_script(workspace: Workspace, arguments: Json) -> None:
    workspace.scripts.add(exchange().body)


@api.serves("POST faults")
def add_fault(workspace: Workspace, arguments: Json) -> None:
    workspace.faults.add(exchange().body)


@api.serves("POST clock")
def advance(workspace: Workspace, arguments: Json) -> Json:
    workspace.clock.advance(Field(arguments).allow("advance")["advance"].text())
    return {"now": workspace.clock.now}


@api.serves("POST reset")
def reset(workspace: Workspace, arguments: Json) -> None:
    workspace.reset()
