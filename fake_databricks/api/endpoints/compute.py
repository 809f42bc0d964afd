"""Clusters, their libraries and commands, and pipelines."""

from fake_databricks.api.http.exchange import current_exchange
from fake_databricks.api.http.paging import paged
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, pick, without_empty
from fake_databricks.services.compute.clusters import NODE_TYPES, SPARK_VERSIONS
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("compute", "/api")
BLUEPRINTS = [api]

_CLUSTERS = "<any('2.0', '2.1'):version>/clusters"
_PIPELINE = "2.0/pipelines/<pipeline_id>"


@api.serves(f"POST {_CLUSTERS}/<any(create, edit):action>", "compute.ClusterDetails")
def save_cluster(workspace: Workspace, arguments: Json, version: str, action: str) -> Json:
    return pick(workspace.clusters.save(arguments, edit=action == "edit"), "cluster_id")


@api.serves(f"GET {_CLUSTERS}/get", "clusters.get")
def get_cluster(workspace: Workspace, arguments: Json, version: str) -> Json:
    return workspace.clusters.get(arguments)


@api.serves(f"GET {_CLUSTERS}/list")
def list_clusters(workspace: Workspace, arguments: Json, version: str) -> Json:
    only_pinned = str(arguments.get("filter_by.is_pinned")).lower() == "true"
    found = [
        each
        for each in workspace.services["clusters"].all()
        if each["cluster_id"] in workspace.clusters.pinned or not only_pinned
    ]
    return without_empty(clusters=found)


@api.serves(
    f"POST {_CLUSTERS}/<any(start, restart, resize, delete, pin, unpin, 'permanent-delete'):action>", "clusters.resize"
)
def act_on_cluster(workspace: Workspace, arguments: Json, version: str, action: str) -> None:
    workspace.clusters.act(action, arguments)


@api.serves(f"GET {_CLUSTERS}/spark-versions")
def spark_versions(workspace: Workspace, arguments: Json, version: str) -> Json:
    return {"versions": SPARK_VERSIONS}


@api.serves(f"GET {_CLUSTERS}/list-node-types")
def node_types(workspace: Workspace, arguments: Json, version: str) -> Json:
    return {"node_types": NODE_TYPES}


@api.serves("POST 2.0/libraries/<any(install, uninstall):action>", "libraries.install")
def change_libraries(workspace: Workspace, arguments: Json, action: str) -> None:
    workspace.clusters.change_libraries(arguments, install=action == "install")


@api.serves("GET 2.0/libraries/cluster-status", "clusters.get")
def library_statuses(workspace: Workspace, arguments: Json) -> Json:
    return workspace.clusters.library_statuses(arguments)


def _texts(arguments: Json) -> Json:
    """The SDK's models of API 1.2 do not have its camel-case names."""
    return {name: str(value) for name, value in arguments.items()}


@api.serves("POST 1.2/contexts/create")
def open_context(workspace: Workspace, arguments: Json) -> Json:
    return {"id": workspace.clusters.open_context(_texts(arguments))}


@api.serves("GET 1.2/contexts/status")
def context_status(workspace: Workspace, arguments: Json) -> Json:
    workspace.clusters.context(_texts(arguments))
    return {"id": arguments["contextId"], "status": "Running"}


@api.serves("POST 1.2/contexts/destroy")
def close_context(workspace: Workspace, arguments: Json) -> None:
    workspace.clusters.close_context(_texts(arguments))


@api.serves("POST 1.2/commands/execute", runs_sql=True)
def run_command(workspace: Workspace, arguments: Json) -> Json:
    return {"id": workspace.clusters.run_command(_texts(arguments), workspace.identity.caller)}


@api.serves("GET 1.2/commands/status")
def command_status(workspace: Workspace, arguments: Json) -> Json:
    return workspace.clusters.command(_texts(arguments))


@api.serves("POST 2.0/pipelines", "pipelines.create")
def create_pipeline(workspace: Workspace, arguments: Json) -> Json:
    pipelines = workspace.services["pipelines"]
    if not arguments.get("allow_duplicate_names") and any(
        each["name"] == arguments.get("name") for each in pipelines.all()
    ):
        raise InvalidParameter(f"The pipeline name '{arguments['name']}' is already used by another pipeline.")
    return {"pipeline_id": pipelines.create(arguments)["id"]}


@api.serves("GET 2.0/pipelines", "pipelines.list_pipelines")
def list_pipelines(workspace: Workspace, arguments: Json) -> Json:
    found, token = paged(workspace.services["pipelines"].all(), lambda each: each["id"], arguments, 100)
    return without_empty(statuses=[workspace.pipelines.show(each["id"]) for each in found], next_page_token=token)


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
    if not current_exchange().is_reply_lost:
        workspace.pipelines.polled(update)
    return result


@api.serves(f"POST {_PIPELINE}/stop")
def stop_pipeline(workspace: Workspace, arguments: Json, pipeline_id: str) -> None:
    workspace.pipelines.stop(pipeline_id)


@api.serves(f"GET {_PIPELINE}/events")
def pipeline_events(workspace: Workspace, arguments: Json, pipeline_id: str) -> Json:
    return without_empty(events=workspace.pipelines.events(pipeline_id))
