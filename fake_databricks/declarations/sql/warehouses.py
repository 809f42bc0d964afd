"""This module declares SQL warehouses. They all run on the one engine."""

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json
from fake_databricks.resources.declaration import Example, Id, Methods, PermissionType, Resource

_SIZES = ("2X-Small", "X-Small", "Small", "Medium", "Large", "X-Large", "2X-Large", "3X-Large", "4X-Large", "5X-Large")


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
    rules=(_has_a_known_size, _scales_upwards),
    lists_all_by_default=True,
    permissions=PermissionType(
        "sql/warehouses", "warehouses", ("CAN_VIEW", "CAN_MONITOR", "CAN_USE", "CAN_MANAGE", "IS_OWNER")
    ),
    terraform={"databricks_sql_endpoint": "{id}"},
    example=Example({"name": "reporting", "cluster_size": "Small"}, change={"cluster_size": "Large"}),
)
