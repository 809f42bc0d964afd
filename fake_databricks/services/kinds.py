"""What tells one plain service from another. A default is listed only if the provider is known to bear it."""

import json
import posixpath

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, pick
from fake_databricks.resources.collection import ResourceType

_SIZES = ("2X-Small", "X-Small", "Small", "Medium", "Large", "X-Large", "2X-Large", "3X-Large", "4X-Large", "5X-Large")
_FILE_LEVELS = ("CAN_READ", "CAN_RUN", "CAN_EDIT", "CAN_MANAGE")


def _check_json(document: Json) -> None:
    for name, text in pick(document, "definition", "serialized_dashboard").items():
        try:
            is_object = isinstance(json.loads(text), dict)
        except (ValueError, RecursionError):
            is_object = False
        if not is_object:
            raise InvalidParameter(f"{name} must be a JSON object.")


def _check_cluster(cluster: Json) -> None:
    if not pick(cluster, "node_type_id", "instance_pool_id", "policy_id", "virtual_cluster_size"):
        raise InvalidParameter("Exactly 1 of virtual_cluster_size, node_type_id or instance_pool_id must be specified.")
    if 0 != cluster.get("autotermination_minutes", 0) < 10:
        raise InvalidParameter("The cluster autotermination time cannot be less than 10 minutes.")


def _check_warehouse(warehouse: Json) -> None:
    if warehouse["cluster_size"] not in _SIZES:
        raise InvalidParameter(f"cluster_size must be one of {', '.join(_SIZES)}.")
    if warehouse["min_num_clusters"] > warehouse["max_num_clusters"]:
        raise InvalidParameter("min_num_clusters cannot exceed max_num_clusters.")


def _check_repo(repo: Json) -> None:
    if not repo["path"].startswith("/") or posixpath.normpath(repo["path"]) != repo["path"]:
        raise InvalidParameter(f"Path ({repo['path']}) is not a clean, absolute path.")


KINDS = {
    "clusters": ResourceType(
        title="Cluster",
        id_seed="Cluster",
        id_field="cluster_id",
        id_form="dated",
        required=("spark_version",),
        made=lambda at: {
            "state": "RUNNING",
            "creator_user_name": at.user,
            "start_time": at.milliseconds,
            "cluster_source": "API",
        },
        check=_check_cluster,
        missing=InvalidParameter,
        levels=("CAN_ATTACH_TO", "CAN_RESTART", "CAN_MANAGE"),
        object_type="cluster",
    ),
    "cluster-policies": ResourceType(
        title="Cluster policy",
        id_seed="Cluster policy",
        id_field="policy_id",
        id_form="HEX",
        required=("name",),
        unique=True,
        check=_check_json,
        made=lambda at: {"created_at_timestamp": at.milliseconds, "creator_user_name": at.user},
        levels=("CAN_USE",),
        object_type="cluster-policy",
    ),
    "instance-pools": ResourceType(
        title="Instance pool",
        id_seed="Instance pool",
        id_field="instance_pool_id",
        id_form="dated",
        required=("instance_pool_name", "node_type_id"),
        unique=True,
        made=lambda at: {"state": "ACTIVE"},
        levels=("CAN_ATTACH_TO", "CAN_MANAGE"),
        object_type="instance-pool",
    ),
    "sql/warehouses": ResourceType(
        title="SQL warehouse",
        id_seed="SQL warehouse",
        id_field="id",
        id_form="hex",
        required=("name", "cluster_size"),
        unique=True,
        check=_check_warehouse,
        defaults={"min_num_clusters": 1, "max_num_clusters": 1, "auto_stop_mins": 120},
        made=lambda at: {
            "state": "RUNNING",
            "creator_name": at.user,
            "num_clusters": 1,
            "health": {"status": "HEALTHY"},
            # Without this block, the provider plans a change for ever.
            "odbc_params": {"path": f"/sql/1.0/warehouses/{at.id}", "protocol": "https"},
        },
        levels=("CAN_VIEW", "CAN_MONITOR", "CAN_USE", "CAN_MANAGE", "IS_OWNER"),
        object_type="warehouses",
    ),
    "pipelines": ResourceType(
        title="Pipeline",
        id_seed="Pipeline",
        id_field="id",
        id_form="uuid",
        required=("name",),
        levels=("CAN_VIEW", "CAN_RUN", "CAN_MANAGE", "IS_OWNER"),
        object_type="pipelines",
    ),
    "repos": ResourceType(
        title="Repo",
        id_seed="Repo",
        id_field="id",
        id_form="number",
        required=("path", "url", "provider"),
        unique=True,
        check=_check_repo,
        made=lambda at: {"branch": "main", "head_commit_id": f"{int(at.id):040x}"},
        levels=_FILE_LEVELS,
        object_type="repo",
    ),
    "global-init-scripts": ResourceType(
        title="Global init script",
        id_seed="Global init script",
        id_field="script_id",
        id_form="HEX",
        required=("name", "script"),
        defaults={"enabled": False, "position": 0},
        made=lambda at: {"created_at": at.milliseconds, "created_by": at.user},
        touched=lambda at: {"updated_at": at.milliseconds, "updated_by": at.user},
    ),
    "queries": ResourceType(
        title="Query",
        id_seed="Query",
        id_field="id",
        id_form="uuid",
        required=("display_name",),
        trashes=True,
        made=lambda at: {"create_time": at.text_time, "owner_user_name": at.user, "lifecycle_state": "ACTIVE"},
        touched=lambda at: {"update_time": at.text_time, "last_modifier_user_name": at.user},
    ),
    "alerts": ResourceType(
        title="Alert",
        id_seed="Alert",
        id_field="id",
        id_form="uuid",
        required=("display_name", "query_id", "condition"),
        trashes=True,
        made=lambda at: {
            "create_time": at.text_time,
            "owner_user_name": at.user,
            "lifecycle_state": "ACTIVE",
            "state": "UNKNOWN",
        },
        touched=lambda at: {"update_time": at.text_time},
    ),
    "dashboards": ResourceType(
        title="Dashboard",
        id_seed="Dashboard",
        id_field="dashboard_id",
        id_form="hex",
        required=("display_name",),
        trashes=True,
        check=_check_json,
        made=lambda at: {"create_time": at.text_time, "lifecycle_state": "ACTIVE"},
        touched=lambda at: {"update_time": at.text_time, "etag": str(at.version)},
        levels=_FILE_LEVELS,
        object_type="dashboard",
    ),
}
"""By the word that the Permissions API has for each."""
