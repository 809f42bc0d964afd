"""This module lists the plain services, which differ only in the data that is given here.

A default is listed only if the provider is known to accept it without planning a change.
"""

import json
import posixpath

from fake_databricks.core.errors import AlreadyExists, InvalidParameter
from fake_databricks.core.json_objects import Json, pick
from fake_databricks.resources.resource_type import ResourceType

_WAREHOUSE_SIZES = (
    "2X-Small",
    "X-Small",
    "Small",
    "Medium",
    "Large",
    "X-Large",
    "2X-Large",
    "3X-Large",
    "4X-Large",
    "5X-Large",
)
FILE_PERMISSION_LEVELS = ("CAN_READ", "CAN_RUN", "CAN_EDIT", "CAN_MANAGE")
_NEVER_TERMINATE = 0
_MIN_IDLE_MINUTES = 10


def _check_embedded_json(document: Json) -> None:
    """A policy's definition and a dashboard's content are JSON objects that are sent as text."""
    for name, text in pick(document, "definition", "serialized_dashboard").items():
        if not _is_json_object(text):
            raise InvalidParameter(f"{name} must be a JSON object.")


def _is_json_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def _check_cluster(cluster: Json) -> None:
    if not pick(cluster, "node_type_id", "instance_pool_id", "policy_id", "virtual_cluster_size"):
        raise InvalidParameter("Exactly 1 of virtual_cluster_size, node_type_id or instance_pool_id must be specified.")
    idle_minutes = cluster.get("autotermination_minutes", _NEVER_TERMINATE)
    if idle_minutes != _NEVER_TERMINATE and idle_minutes < _MIN_IDLE_MINUTES:
        raise InvalidParameter(f"The cluster autotermination time cannot be less than {_MIN_IDLE_MINUTES} minutes.")


def _check_warehouse(warehouse: Json) -> None:
    if warehouse["cluster_size"] not in _WAREHOUSE_SIZES:
        raise InvalidParameter(f"cluster_size must be one of {', '.join(_WAREHOUSE_SIZES)}.")
    if warehouse["min_num_clusters"] > warehouse["max_num_clusters"]:
        raise InvalidParameter("min_num_clusters cannot exceed max_num_clusters.")


def _check_repo(repo: Json) -> None:
    path = repo["path"]
    if not path.startswith("/") or posixpath.normpath(path) != path:
        raise InvalidParameter(f"Path ({path}) is not a clean, absolute path.")


RESOURCE_TYPES = {
    "clusters": ResourceType(
        title="Cluster",
        inventory_kind="cluster",
        id_seed="Cluster",
        id_field="cluster_id",
        id_form="dated",
        key_field="spark_version",
        set_on_create=lambda revision: {
            "state": "RUNNING",
            "creator_user_name": revision.user,
            "start_time": revision.milliseconds,
            "cluster_source": "API",
        },
        validate=_check_cluster,
        missing_error=InvalidParameter,
        permission_levels=("CAN_ATTACH_TO", "CAN_RESTART", "CAN_MANAGE"),
        permission_object_type="cluster",
    ),
    "cluster-policies": ResourceType(
        title="Cluster policy",
        inventory_kind="cluster policy",
        id_seed="Cluster policy",
        id_field="policy_id",
        id_form="upper_hex",
        key_field="name",
        has_unique_keys=True,
        validate=_check_embedded_json,
        set_on_create=lambda revision: {
            "created_at_timestamp": revision.milliseconds,
            "creator_user_name": revision.user,
        },
        permission_levels=("CAN_USE",),
        permission_object_type="cluster-policy",
    ),
    "instance-pools": ResourceType(
        title="Instance pool",
        inventory_kind="instance pool",
        id_seed="Instance pool",
        id_field="instance_pool_id",
        id_form="dated",
        key_field="instance_pool_name",
        other_required_fields=("node_type_id",),
        has_unique_keys=True,
        set_on_create=lambda revision: {"state": "ACTIVE"},
        permission_levels=("CAN_ATTACH_TO", "CAN_MANAGE"),
        permission_object_type="instance-pool",
    ),
    "sql/warehouses": ResourceType(
        title="SQL warehouse",
        inventory_kind="sql warehouse",
        id_seed="SQL warehouse",
        id_field="id",
        id_form="hex",
        key_field="name",
        other_required_fields=("cluster_size",),
        has_unique_keys=True,
        validate=_check_warehouse,
        defaults={"min_num_clusters": 1, "max_num_clusters": 1, "auto_stop_mins": 120},
        set_on_create=lambda revision: {
            "state": "RUNNING",
            "creator_name": revision.user,
            "num_clusters": 1,
            "health": {"status": "HEALTHY"},
            # Without this block, the provider plans a change for ever.
            "odbc_params": {"path": f"/sql/1.0/warehouses/{revision.document_id}", "protocol": "https"},
        },
        permission_levels=("CAN_VIEW", "CAN_MONITOR", "CAN_USE", "CAN_MANAGE", "IS_OWNER"),
        permission_object_type="warehouses",
    ),
    "pipelines": ResourceType(
        title="Pipeline",
        inventory_kind="pipeline",
        id_seed="Pipeline",
        id_field="id",
        id_form="uuid",
        key_field="name",
        permission_levels=("CAN_VIEW", "CAN_RUN", "CAN_MANAGE", "IS_OWNER"),
        permission_object_type="pipelines",
    ),
    "repos": ResourceType(
        title="Repo",
        inventory_kind="repo",
        id_seed="Repo",
        id_field="id",
        id_form="number",
        key_field="path",
        other_required_fields=("url", "provider"),
        has_unique_keys=True,
        duplicate_error=AlreadyExists,
        validate=_check_repo,
        set_on_create=lambda revision: {"branch": "main", "head_commit_id": f"{int(revision.document_id):040x}"},
        permission_levels=FILE_PERMISSION_LEVELS,
        permission_object_type="repo",
    ),
    "global-init-scripts": ResourceType(
        title="Global init script",
        inventory_kind="global init script",
        id_seed="Global init script",
        id_field="script_id",
        id_form="upper_hex",
        key_field="name",
        other_required_fields=("script",),
        defaults={"enabled": False, "position": 0},
        set_on_create=lambda revision: {"created_at": revision.milliseconds, "created_by": revision.user},
        set_on_write=lambda revision: {"updated_at": revision.milliseconds, "updated_by": revision.user},
    ),
    "queries": ResourceType(
        title="Query",
        inventory_kind="query",
        id_seed="Query",
        id_field="id",
        id_form="uuid",
        key_field="display_name",
        has_trash=True,
        set_on_create=lambda revision: {
            "create_time": revision.timestamp,
            "owner_user_name": revision.user,
            "lifecycle_state": "ACTIVE",
        },
        set_on_write=lambda revision: {"update_time": revision.timestamp, "last_modifier_user_name": revision.user},
    ),
    "alerts": ResourceType(
        title="Alert",
        inventory_kind="alert",
        id_seed="Alert",
        id_field="id",
        id_form="uuid",
        key_field="display_name",
        other_required_fields=("query_id", "condition"),
        has_trash=True,
        set_on_create=lambda revision: {
            "create_time": revision.timestamp,
            "owner_user_name": revision.user,
            "lifecycle_state": "ACTIVE",
            "state": "UNKNOWN",
        },
        set_on_write=lambda revision: {"update_time": revision.timestamp},
    ),
    "dashboards": ResourceType(
        title="Dashboard",
        inventory_kind="dashboard",
        id_seed="Dashboard",
        id_field="dashboard_id",
        id_form="hex",
        key_field="display_name",
        has_trash=True,
        validate=_check_embedded_json,
        set_on_create=lambda revision: {"create_time": revision.timestamp, "lifecycle_state": "ACTIVE"},
        set_on_write=lambda revision: {"update_time": revision.timestamp, "etag": str(revision.number)},
        permission_levels=FILE_PERMISSION_LEVELS,
        permission_object_type="dashboard",
    ),
}
"""Each type stands under the name that the Permissions API's paths have for it."""
