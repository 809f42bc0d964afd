"""This module declares clusters. A cluster is running as soon as it is asked to be."""

from fake_databricks.core.errors import ApiError, InvalidParameter
from fake_databricks.core.json_objects import Json, omit, pick, without_empty
from fake_databricks.resources import standard
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Example, Id, Methods, PermissionType, Reference, Resource
from fake_databricks.resources.rules import at_least
from fake_databricks.services.compute.offerings import NODE_TYPES, SPARK_VERSIONS
from fake_databricks.workspace import Workspace

_NEVER_TERMINATE = 0
_MIN_IDLE_MINUTES = 10


def _has_nodes(cluster: Json) -> None:
    if not pick(cluster, "node_type_id", "instance_pool_id", "policy_id", "virtual_cluster_size"):
        raise InvalidParameter("Exactly 1 of virtual_cluster_size, node_type_id or instance_pool_id must be specified.")


def _idles_long_enough(cluster: Json) -> None:
    idle_minutes = cluster.get("autotermination_minutes", _NEVER_TERMINATE)
    if idle_minutes != _NEVER_TERMINATE and idle_minutes < _MIN_IDLE_MINUTES:
        raise InvalidParameter(f"The cluster autotermination time cannot be less than {_MIN_IDLE_MINUTES} minutes.")


def _create(call: Call[Workspace]) -> Json:
    if token := call.arguments.get("idempotency_token"):
        for cluster in call.collection.all():
            if cluster.get("idempotency_token") == token:
                return pick(cluster, "cluster_id")
    return standard.create(call)


def _edit(call: Call[Workspace]) -> Json:
    standard.update(call)
    return pick(call.document, "cluster_id")


def _list(call: Call[Workspace], filter_by: Json | None = None) -> list[Json]:
    clusters = call.collection.all()
    if filter_by and filter_by.get("is_pinned"):
        clusters = [cluster for cluster in clusters if cluster["cluster_id"] in call.host.clusters.pinned]
    return clusters


def _start(call: Call[Workspace]) -> None:
    _require_state(call, "TERMINATED")
    call.collection.set_fields(call.document_id, state="RUNNING")


def _restart(call: Call[Workspace]) -> None:
    _require_state(call, "RUNNING")


def _resize(call: Call[Workspace], num_workers: int | None = None, autoscale: Json | None = None) -> None:
    _require_state(call, "RUNNING")
    size = without_empty(num_workers=num_workers, autoscale=autoscale)
    standard.save(call, call.document_id, omit(call.document, "num_workers", "autoscale") | size)


def _terminate(call: Call[Workspace]) -> None:
    call.collection.set_fields(call.document_id, state="TERMINATED")


def _pin(call: Call[Workspace]) -> None:
    call.host.clusters.pinned[call.document["cluster_id"]] = True


def _unpin(call: Call[Workspace]) -> None:
    call.host.clusters.pinned.pop(call.document["cluster_id"], None)


def _delete_permanently(call: Call[Workspace]) -> None:
    if call.document_id in call.host.clusters.pinned:
        raise InvalidParameter(
            f"Cannot permanently delete the pinned cluster {call.document_id}: unpin the cluster first."
        )
    standard.delete(call)


def _require_state(call: Call[Workspace], needed: str) -> None:
    """An old store may hold any `state` that a client sent. All but RUNNING count as TERMINATED."""
    state = call.document["state"]
    if (state == "RUNNING") != (needed == "RUNNING"):
        raise ApiError(f"Cluster {call.document_id} is in unexpected state {state.title()}.", code="INVALID_STATE")


CLUSTERS = Resource(
    sdk="clusters",
    title="Cluster",
    inventory_kind="cluster",
    methods=Methods(update="edit", delete="permanent_delete"),
    other_versions=("2.0",),
    functions={
        "create": _create,
        "edit": _edit,
        "list": _list,
        "start": _start,
        "restart": _restart,
        "resize": _resize,
        "delete": _terminate,
        "pin": _pin,
        "unpin": _unpin,
        "permanent_delete": _delete_permanently,
        "spark_versions": lambda call: {"versions": SPARK_VERSIONS},
        "list_node_types": lambda call: {"node_types": NODE_TYPES},
    },
    id=Id("cluster_id", "dated", seed="Cluster", seeded_by=("cluster_name", "spark_version")),
    name_field="cluster_name",
    required=("spark_version",),
    also_kept=("apply_policy_default_values", "clone_from"),
    set_on_create=lambda revision: {
        "state": "RUNNING",
        "creator_user_name": revision.user,
        "start_time": revision.milliseconds,
        "cluster_source": "API",
    },
    references={
        "instance_pool_id": Reference("instance-pools", on_delete="keep"),
        "driver_instance_pool_id": Reference("instance-pools", on_delete="keep"),
        "policy_id": Reference("cluster-policies", on_delete="keep"),
    },
    rules=(_has_nodes, _idles_long_enough, at_least(0, "num_workers")),
    lists_all_by_default=True,
    missing_error=InvalidParameter,
    permissions=PermissionType("clusters", "cluster", ("CAN_ATTACH_TO", "CAN_RESTART", "CAN_MANAGE")),
    terraform={"databricks_cluster": "{id}"},
    example=Example(
        {"cluster_name": "shared", "spark_version": "16.4.x-scala2.12", "node_type_id": "i3.xlarge", "num_workers": 1},
        change={"num_workers": 2},
    ),
)
