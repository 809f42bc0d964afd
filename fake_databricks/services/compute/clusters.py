"""This module holds what a cluster has beyond its settings: its state, its libraries and its commands.

A cluster is running as soon as it is asked to be, and it runs only SQL commands.
"""

from typing import Literal, NamedTuple

from fake_databricks.core.errors import ApiError, InvalidParameter, NotServed
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, required, without_empty
from fake_databricks.resources.collection import Collection
from fake_databricks.services.sql.duck.cells import cell
from fake_databricks.services.sql.engine import Engine
from fake_databricks.services.sql.execution import Execution
from fake_databricks.services.sql.session import Session

ClusterState = Literal["RUNNING", "TERMINATED"]
ClusterAction = Literal["start", "restart", "resize", "delete", "pin", "unpin", "permanent-delete"]
"""The last word of the route. The API's `delete` only terminates a cluster."""

_NEEDED_STATE: dict[ClusterAction, ClusterState] = {"start": "TERMINATED", "restart": "RUNNING", "resize": "RUNNING"}
"""Any other action may be taken in any state."""
_MAX_KEPT_COMMANDS = 1000
_MAX_RESULT_ROWS = 1000
_MB_PER_GB = 1024


class _Runtime(NamedTuple):
    version: str
    spark: str
    scala: str


class _Variant(NamedTuple):
    key_prefix: str
    name_suffix: str


_RUNTIMES = (
    _Runtime("14.3", spark="3.5.0", scala="2.12"),
    _Runtime("15.4", spark="3.5.0", scala="2.12"),
    _Runtime("16.4", spark="3.5.2", scala="2.12"),
    _Runtime("17.3", spark="4.0.0", scala="2.13"),
)
_VARIANTS = (
    _Variant("", ""),
    _Variant("photon-", " Photon"),
    _Variant("cpu-ml-", " ML"),
    _Variant("gpu-ml-", " ML GPU"),
)


def _spark_version(runtime: _Runtime, variant: _Variant) -> Json:
    contents = f"includes Apache Spark {runtime.spark}, Scala {runtime.scala}"
    return {
        "key": f"{runtime.version}.x-{variant.key_prefix}scala{runtime.scala}",
        "name": f"{runtime.version} LTS{variant.name_suffix} ({contents})",
    }


def _node_type(name: str, category: str, *, cores: int, memory_gb: int, gpus: int = 0) -> Json:
    return {
        "node_type_id": name,
        "instance_type_id": name,
        "description": name,
        "num_cores": cores,
        "memory_mb": memory_gb * _MB_PER_GB,
        "num_gpus": gpus,
        "category": category,
        "node_instance_type": {"instance_type_id": name, "local_disks": 1, "local_disk_size_gb": 75},
    }


SPARK_VERSIONS = [_spark_version(runtime, variant) for runtime in _RUNTIMES for variant in _VARIANTS]
NODE_TYPES = [
    _node_type("m5d.large", "General Purpose", cores=2, memory_gb=8),
    _node_type("m5d.2xlarge", "General Purpose", cores=8, memory_gb=32),
    _node_type("i3.xlarge", "Storage Optimized", cores=4, memory_gb=30),
    _node_type("r5d.xlarge", "Memory Optimized", cores=4, memory_gb=32),
    _node_type("g4dn.xlarge", "GPU Accelerated", cores=4, memory_gb=16, gpus=1),
]


class Clusters:
    """This serves the Clusters, Libraries and Command Execution APIs, for the clusters in a collection."""

    def __init__(self, clusters: Collection, pools: Collection, policies: Collection, engine: Engine, ids: Ids) -> None:
        self.pinned: set[str] = set()
        """The ids of the pinned clusters."""
        self._clusters = clusters
        self._collection_by_id_field = {
            "instance_pool_id": pools,
            "driver_instance_pool_id": pools,
            "policy_id": policies,
        }
        self._libraries_by_cluster: dict[str, list[Json]] = {}
        self._engine = engine
        self._ids = ids
        self._contexts: dict[str, Session] = {}
        self._commands: dict[str, Json] = {}

    def get(self, request: Json) -> Json:
        return self._clusters.get(required(request, "cluster_id"))

    def save(self, request: Json, *, edit: bool) -> Json:
        """Creates a cluster, or with `edit` replaces the settings of the one that the request names."""
        self._check_references(request)
        if edit:
            return self._clusters.replace(required(request, "cluster_id"), request)
        return self._created_with_token(request.get("idempotency_token")) or self._clusters.create(request)

    def act(self, action: ClusterAction, request: Json) -> None:
        """Takes an action on the cluster that the request names."""
        cluster = self.get(request)
        cluster_id = cluster["cluster_id"]
        if action in _NEEDED_STATE and _state_of(cluster) != _NEEDED_STATE[action]:
            message = f"Cluster {cluster_id} is in unexpected state {cluster['state'].title()}."
            raise ApiError(message, code="INVALID_STATE")
        match action:
            case "start":
                cluster["state"] = "RUNNING"
            case "restart":
                pass  # It is running again at once.
            case "delete":
                cluster["state"] = "TERMINATED"
            case "resize":
                self._clusters.merge(cluster_id, request, mask="num_workers,autoscale")
            case "pin":
                self.pinned.add(cluster_id)
            case "unpin":
                self.pinned.discard(cluster_id)
            case "permanent-delete":
                self._delete_permanently(cluster_id)

    def change_libraries(self, request: Json, *, install: bool) -> None:
        """Installs or uninstalls libraries. One that is installed again moves to the end of the list."""
        cluster_id = self.get(request)["cluster_id"]
        given = required(request, "libraries")
        libraries = [library for library in self._libraries_by_cluster.get(cluster_id, ()) if library not in given]
        if install:
            libraries.extend(given)
        self._libraries_by_cluster[cluster_id] = libraries

    def library_statuses(self, request: Json) -> Json:
        cluster_id = self.get(request)["cluster_id"]
        libraries = self._libraries_by_cluster.get(cluster_id, ())
        statuses = [{"library": library, "status": "INSTALLED"} for library in libraries]
        return without_empty(cluster_id=cluster_id, library_statuses=statuses)

    def open_context(self, request: Json) -> str:
        """Opens an execution context, which is a SQL session of the caller's, and gives its id."""
        cluster = self._clusters.get(required(request, "clusterId"))
        if cluster["state"] != "RUNNING":
            raise ApiError(f"Cluster {cluster['cluster_id']} is not running.", code="INVALID_STATE")
        context_id = str(self._ids.number("context", cluster["cluster_id"]))
        self._contexts[context_id] = self._engine.session()
        return context_id

    def context(self, request: Json) -> Session:
        context_id = request.get("contextId")
        if context_id not in self._contexts:
            raise InvalidParameter(f"Context {context_id} does not exist.")
        return self._contexts[context_id]

    def close_context(self, request: Json) -> None:
        self.context(request)
        del self._contexts[request["contextId"]]

    def run_command(self, request: Json, caller: str) -> str:
        """Runs a command to its end, and gives the id under which `command` has its results."""
        language = request.get("language")
        if language != "sql":
            raise NotServed(f"commands in the language {language}")
        session = self.context(request)
        if session.user != caller:
            raise InvalidParameter("The context is another user's.")
        execution = self._engine.start(session, required(request, "command"), {})
        execution.wait(None)
        if isinstance(execution.error, NotServed):
            raise execution.error
        results = _command_results(execution)

        command_id = self._ids.uuid("command", request["contextId"])
        self._commands[command_id] = {"id": command_id, "status": "Finished", "results": results}
        if len(self._commands) > _MAX_KEPT_COMMANDS:
            oldest_id = next(iter(self._commands))
            del self._commands[oldest_id]
        return command_id

    def command(self, request: Json) -> Json:
        self.context(request)
        command_id = request.get("commandId")
        if command_id not in self._commands:
            raise InvalidParameter(f"Command {command_id} does not exist.")
        return self._commands[command_id]

    def _check_references(self, request: Json) -> None:
        """Raises if the request names a pool or a policy that does not exist."""
        for id_field, collection in self._collection_by_id_field.items():
            if request.get(id_field):
                collection.get(request[id_field])

    def _created_with_token(self, idempotency_token: str | None) -> Json | None:
        if not idempotency_token:
            return None
        for cluster in self._clusters.all():
            if cluster.get("idempotency_token") == idempotency_token:
                return cluster
        return None

    def _delete_permanently(self, cluster_id: str) -> None:
        if cluster_id in self.pinned:
            raise InvalidParameter(
                f"Cannot permanently delete the pinned cluster {cluster_id}: unpin the cluster first."
            )
        self._clusters.delete(cluster_id)
        self._libraries_by_cluster.pop(cluster_id, None)


def _state_of(cluster: Json) -> ClusterState:
    """A document is kept as sent, so a client may have put any `state` in it. All but RUNNING count as TERMINATED."""
    return "RUNNING" if cluster["state"] == "RUNNING" else "TERMINATED"


def _command_results(execution: Execution) -> Json:
    if execution.state != "SUCCEEDED":
        return {"resultType": "error", "summary": str(execution.error), "cause": str(execution.error)}
    columns, rows = execution.result
    data = []
    for row in rows[:_MAX_RESULT_ROWS]:
        data.append([cell(value, column.type) for value, column in zip(row, columns, strict=True)])
    return {"resultType": "table", "schema": [{"name": column.name} for column in columns], "data": data}
