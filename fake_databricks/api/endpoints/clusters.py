"""These routes serve clusters and their libraries."""

from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.json_objects import Json, pick, without_empty
from fake_databricks.services.compute.clusters import ClusterAction
from fake_databricks.services.compute.offerings import NODE_TYPES, SPARK_VERSIONS
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("clusters", "/api")

_CLUSTERS = "<any('2.0', '2.1'):version>/clusters"


@api.serves(f"POST {_CLUSTERS}/<any(create, edit):action>", "compute.ClusterDetails")
def save_cluster(workspace: Workspace, arguments: Json, version: str, action: str) -> Json:
    cluster = workspace.clusters.edit(arguments) if action == "edit" else workspace.clusters.create(arguments)
    return pick(cluster, "cluster_id")


@api.serves(f"GET {_CLUSTERS}/get", "clusters.get")
def get_cluster(workspace: Workspace, arguments: Json, version: str) -> Json:
    return workspace.clusters.get(arguments)


@api.serves(f"GET {_CLUSTERS}/list")
def list_clusters(workspace: Workspace, arguments: Json, version: str) -> Json:
    clusters = workspace.services["clusters"].all()
    if str(arguments.get("filter_by.is_pinned")).lower() == "true":
        clusters = [cluster for cluster in clusters if cluster["cluster_id"] in workspace.clusters.pinned]
    return without_empty(clusters=clusters)


@api.serves(
    f"POST {_CLUSTERS}/<any(start, restart, resize, delete, pin, unpin, 'permanent-delete'):action>", "clusters.resize"
)
def act_on_cluster(workspace: Workspace, arguments: Json, version: str, action: ClusterAction) -> None:
    workspace.clusters.act(action, arguments)


@api.serves(f"GET {_CLUSTERS}/spark-versions")
def spark_versions(workspace: Workspace, arguments: Json, version: str) -> Json:
    return {"versions": SPARK_VERSIONS}


@api.serves(f"GET {_CLUSTERS}/list-node-types")
def node_types(workspace: Workspace, arguments: Json, version: str) -> Json:
    return {"node_types": NODE_TYPES}


@api.serves("POST 2.0/libraries/<any(install, uninstall):action>", "libraries.install")
def change_libraries(workspace: Workspace, arguments: Json, action: str) -> None:
    if action == "install":
        workspace.clusters.install_libraries(arguments)
    else:
        workspace.clusters.uninstall_libraries(arguments)


@api.serves("GET 2.0/libraries/cluster-status", "clusters.get")
def library_statuses(workspace: Workspace, arguments: Json) -> Json:
    return workspace.clusters.library_statuses(arguments)
