"""What a cluster has beyond its settings. It is running as soon as it is asked to be, and runs only SQL commands."""

from typing import Literal

from fake_databricks.core.errors import ApiError, InvalidParameter, NotServed
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, pick, required, without_empty
from fake_databricks.resources.collection import Collection
from fake_databricks.services.sql.duck.cells import cell
from fake_databricks.services.sql.engine import Engine
from fake_databricks.services.sql.session import Session

ClusterState = Literal["RUNNING", "TERMINATED"]
ClusterAction = Literal["start", "restart", "resize", "delete", "pin", "unpin", "permanent-delete"]
"""The last word of the route. The API's `delete` only terminates a cluster."""

SPARK_VERSIONS = [
    {
        "key": f"{version}.x-{variant}scala{scala}",
        "name": f"{version} LTS{label} (includes Apache Spark {spark}, Scala {scala})",
    }
    for version, spark, scala in (
        ("14.3", "3.5.0", "2.12"),
        ("15.4", "3.5.0", "2.12"),
        ("16.4", "3.5.2", "2.12"),
        ("17.3", "4.0.0", "2.13"),
    )
    for variant, label in (("", ""), ("photon-", " Photon"), ("cpu-ml-", " ML"), ("gpu-ml-", " ML GPU"))
]
NODE_TYPES = [
    {
        **dict.fromkeys(("node_type_id", "instance_type_id", "description"), name),
        "num_cores": cores,
        "memory_mb": memory * 1024,
        "num_gpus": gpus,
        "category": category,
        "node_instance_type": {"instance_type_id": name, "local_disks": 1, "local_disk_size_gb": 75},
    }
    for name, cores, memory, gpus, category in (
        ("m5d.large", 2, 8, 0, "General Purpose"),
        ("m5d.2xlarge", 8, 32, 0, "General Purpose"),
        ("i3.xlarge", 4, 30, 0, "Storage Optimized"),
        ("r5d.xlarge", 4, 32, 0, "Memory Optimized"),
        ("g4dn.xlarge", 4, 16, 1, "GPU Accelerated"),
    )
]
_KEPT_COMMANDS = 1000


class Clusters:
    def __init__(self, clusters: Collection, pools: Collection, policies: Collection, engine: Engine, ids: Ids) -> None:
        self._clusters = clusters
        self._references = {"instance_pool_id": pools, "driver_instance_pool_id": pools, "policy_id": policies}
        self._engine = engine
        self._ids = ids
        self.pinned: set[str] = set()
        self._libraries: dict[str, list[Json]] = {}
        self._contexts: dict[str, Session] = {}
        self._commands: dict[str, Json] = {}

    def get(self, request: Json, field: str = "cluster_id") -> Json:
        return self._clusters.get(required(request, field))

    def save(self, request: Json, *, edit: bool) -> Json:
        for field, value in pick(request, *self._references).items():
            if value:
                self._references[field].get(value)
        if edit:
            return self._clusters.replace(self.get(request)["cluster_id"], request)
        token = request.get("idempotency_token")
        return next(
            (each for each in self._clusters.all() if token and each.get("idempotency_token") == token), None
        ) or self._clusters.create(request)

    def act(self, action: str, request: Json) -> None:
        cluster = self.get(request)
        cluster_id, is_running = cluster["cluster_id"], cluster["state"] == "RUNNING"
        if is_running == (action == "start") and action in ("start", "restart", "resize"):
            raise ApiError(
                f"Cluster {cluster_id} is in unexpected state {cluster['state'].title()}.", code="INVALID_STATE"
            )
        match action:
            case "start" | "delete":
                cluster["state"] = "RUNNING" if action == "start" else "TERMINATED"
            case "resize":
                self._clusters.merge(cluster_id, request, "num_workers,autoscale")
            case "pin" | "unpin":
                (self.pinned.add if action == "pin" else self.pinned.discard)(cluster_id)
            case "permanent-delete" if cluster_id in self.pinned:
                raise InvalidParameter(
                    f"Cannot permanently delete the pinned cluster {cluster_id}: unpin the cluster first."
                )
            case "permanent-delete":
                self._clusters.delete(cluster_id)
                self._libraries.pop(cluster_id, None)

    def change_libraries(self, request: Json, *, install: bool) -> None:
        cluster_id, given = self.get(request)["cluster_id"], required(request, "libraries")
        self._libraries[cluster_id] = [
            each for each in self._libraries.get(cluster_id, ()) if each not in given
        ] + given * install

    def library_statuses(self, request: Json) -> Json:
        cluster_id = self.get(request)["cluster_id"]
        statuses = [{"library": each, "status": "INSTALLED"} for each in self._libraries.get(cluster_id, ())]
        return without_empty(cluster_id=cluster_id, library_statuses=statuses)

    def open_context(self, request: Json) -> str:
        if (cluster := self.get(request, "clusterId"))["state"] != "RUNNING":
            raise ApiError(f"Cluster {cluster['cluster_id']} is not running.", code="INVALID_STATE")
        context_id = str(self._ids.number("context", cluster["cluster_id"]))
        self._contexts[context_id] = self._engine.session()
        return context_id

    def context(self, request: Json) -> Session:
        if not (session := self._contexts.get(request.get("contextId", ""))):
            raise InvalidParameter(f"Context {request.get('contextId')} does not exist.")
        return session

    def close_context(self, request: Json) -> None:
        self.context(request)
        del self._contexts[request["contextId"]]

    def run_command(self, request: Json, caller: str) -> str:
        if request.get("language") != "sql":
            raise NotServed(f"commands in the language {request.get('language')}")
        if (session := self.context(request)).user != caller:
            raise InvalidParameter("The context is another user's.")
        execution = self._engine.start(session, required(request, "command"), {})
        execution.wait(None)
        if isinstance(execution.error, NotServed):
            raise execution.error
        columns, rows = execution.result
        results: Json = {"resultType": "error", "summary": str(execution.error), "cause": str(execution.error)}
        if execution.state == "SUCCEEDED":
            data = [
                [cell(value, column.type) for value, column in zip(row, columns, strict=True)] for row in rows[:1000]
            ]
            results = {"resultType": "table", "schema": [{"name": column.name} for column in columns], "data": data}
        command_id = self._ids.uuid("command", request["contextId"])
        self._commands[command_id] = {"id": command_id, "status": "Finished", "results": results}
        if len(self._commands) > _KEPT_COMMANDS:
            del self._commands[next(iter(self._commands))]
        return command_id

    def command(self, request: Json) -> Json:
        self.context(request)
        if not (found := self._commands.get(request.get("commandId", ""))):
            raise InvalidParameter(f"Command {request.get('commandId')} does not exist.")
        return found
