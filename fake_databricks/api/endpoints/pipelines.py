"""These routes serve pipelines and their updates."""

from operator import itemgetter

from fake_databricks.api.http.exchange import current_exchange
from fake_databricks.api.http.paging import paged
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("pipelines", "/api/2.0")

_PIPELINE = "pipelines/<pipeline_id>"
_PAGE_SIZE = 100


@api.serves("POST pipelines", "pipelines.create")
def create_pipeline(workspace: Workspace, arguments: Json) -> Json:
    pipelines = workspace.services["pipelines"]
    name = arguments.get("name")
    if not arguments.get("allow_duplicate_names") and any(pipeline["name"] == name for pipeline in pipelines.all()):
        raise InvalidParameter(f"The pipeline name '{name}' is already used by another pipeline.")
    return {"pipeline_id": pipelines.create(arguments)["id"]}


@api.serves("GET pipelines", "pipelines.list_pipelines")
def list_pipelines(workspace: Workspace, arguments: Json) -> Json:
    pipelines, token = paged(workspace.services["pipelines"].all(), itemgetter("id"), arguments, _PAGE_SIZE)
    statuses = [workspace.pipelines.show(pipeline["id"]) for pipeline in pipelines]
    return without_empty(statuses=statuses, next_page_token=token)


@api.serves(f"GET {_PIPELINE}")
def get_pipeline(workspace: Workspace, arguments: Json, pipeline_id: str) -> Json:
    return workspace.pipelines.show(pipeline_id)


@api.serves(f"PUT {_PIPELINE}", "pipelines.update")
def update_pipeline(workspace: Workspace, arguments: Json, pipeline_id: str) -> None:
    workspace.services["pipelines"].replace(pipeline_id, arguments)


@api.serves(f"DELETE {_PIPELINE}")
def delete_pipeline(workspace: Workspace, arguments: Json, pipeline_id: str) -> None:
    workspace.services["pipelines"].delete(pipeline_id)


@api.serves(f"POST {_PIPELINE}/updates", "pipelines.start_update")
def start_update(workspace: Workspace, arguments: Json, pipeline_id: str) -> Json:
    return {"update_id": workspace.pipelines.start(pipeline_id, arguments)}


@api.serves(f"GET {_PIPELINE}/updates")
def list_updates(workspace: Workspace, arguments: Json, pipeline_id: str) -> Json:
    return without_empty(updates=[update.info for update in workspace.pipelines.updates(pipeline_id)])


@api.serves(f"GET {_PIPELINE}/updates/<update_id>")
def get_update(workspace: Workspace, arguments: Json, pipeline_id: str, update_id: str) -> Json:
    update = workspace.pipelines.get(pipeline_id, update_id)
    result = {"update": dict(update.info)}
    # A poll moves the update on, but only if the client gets to see the state that it leaves.
    if not current_exchange().is_reply_lost:
        workspace.pipelines.polled(update)
    return result


@api.serves(f"POST {_PIPELINE}/stop")
def stop_pipeline(workspace: Workspace, arguments: Json, pipeline_id: str) -> None:
    workspace.pipelines.stop(pipeline_id)


@api.serves(f"GET {_PIPELINE}/events")
def pipeline_events(workspace: Workspace, arguments: Json, pipeline_id: str) -> Json:
    return without_empty(events=workspace.pipelines.events(pipeline_id))
