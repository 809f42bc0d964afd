"""This module declares SQL warehouses. They all run on the one engine."""

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Example, Id, Methods, PermissionType, Resource
from fake_databricks.resources.rules import at_least
from fake_databricks.workspace import Workspace

_SIZES = ("2X-Small", "X-Small", "Small", "Medium", "Large", "X-Large", "2X-Large", "3X-Large", "4X-Large", "5X-Large")
_MAX_NAME_LENGTH = 100
_MAX_TAGS = 44
_CLUSTER_LIMITS = {"min_num_clusters": 30, "max_num_clusters": 40}


def _with_defaults(call: Call[Workspace], warehouse: Json) -> Json:
    """An edit that leaves out the name or the size is no whole warehouse, so it changes only what it sends."""
    if call.services.state.is_migrating:
        return warehouse
    is_partial_edit = not call.is_create and not ("name" in warehouse and "cluster_size" in warehouse)
    if is_partial_edit:
        warehouse = call.document | warehouse
    return {"max_num_clusters": warehouse.get("min_num_clusters", 1)} | warehouse


def _is_within_limits(warehouse: Json) -> None:
    if len(warehouse["name"]) > _MAX_NAME_LENGTH:
        raise InvalidParameter(f"name must have at most {_MAX_NAME_LENGTH} characters.")
    if len(warehouse.get("tags", {}).get("custom_tags", ())) > _MAX_TAGS:
        raise InvalidParameter(f"A warehouse can have at most {_MAX_TAGS} tags.")
    for field, limit in _CLUSTER_LIMITS.items():
        if warehouse[field] > limit:
            raise InvalidParameter(f"{field} must be at most {limit}.")


def _has_a_known_size(warehouse: Json) -> None:
    if warehouse["cluster_size"] not in _SIZES:
        raise InvalidParameter(f"cluster_size must be one of {', '.join(_SIZES)}.")


def _scales_upwards(warehouse: Json) -> None:
    if warehouse["min_num_clusters"] > warehouse["max_num_clusters"]:
        raise InvalidParameter("min_num_clusters cannot exceed max_num_clusters.")


WAREHOUSES = Resource(
    sdk="warehouses",
    name="sql/warehouses",
    title="SQL warehouse",
    inventory_kind="sql warehouse",
    methods=Methods(update="edit"),
    answers_in_full=True,
    functions={
        "start": lambda call: call.collection.set_fields(call.document_id, state="RUNNING"),
        "stop": lambda call: call.collection.set_fields(call.document_id, state="STOPPED"),
    },
    id=Id("id", "hex", seed="SQL warehouse"),
    name_field="name",
    has_unique_names=True,
    required=("name", "cluster_size"),
    defaults={"min_num_clusters": 1, "max_num_clusters": 1, "auto_stop_mins": 120},
    set_on_create=lambda revision: {
        "state": "RUNNING",
        "creator_name": revision.user,
        "num_clusters": 1,
        "health": {"status": "HEALTHY"},
        # Without this block, the provider plans a change for ever.
        "odbc_params": {"path": f"/sql/1.0/warehouses/{revision.document_id}", "protocol": "https"},
    },
    read_only=("customer_version_label",),
    no_effect={"run_as_user_id": "The service ignores it too."},
    prepare=_with_defaults,
    rules=(
        _has_a_known_size,
        at_least(1, "min_num_clusters"),
        at_least(0, "auto_stop_mins", "statement_timeout"),
        _scales_upwards,
        _is_within_limits,
    ),
    lists_all_by_default=True,
    permissions=PermissionType(
        "sql/warehouses", "warehouses", ("CAN_VIEW", "CAN_MONITOR", "CAN_USE", "CAN_MANAGE", "IS_OWNER")
    ),
    terraform={"databricks_sql_endpoint": "{id}"},
    example=Example({"name": "reporting", "cluster_size": "Small"}, change={"cluster_size": "Large"}),
)
