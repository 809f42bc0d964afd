"""This module declares instance pools."""

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json
from fake_databricks.resources.declaration import Example, Id, Methods, PermissionType, Resource
from fake_databricks.resources.rules import at_least


def _idle_within_capacity(pool: Json) -> None:
    if pool.get("max_capacity") and pool.get("min_idle_instances", 0) > pool["max_capacity"]:
        raise InvalidParameter("min_idle_instances cannot exceed max_capacity.")


INSTANCE_POOLS = Resource(
    sdk="instance_pools",
    name="instance-pools",
    title="Instance pool",
    inventory_kind="instance pool",
    methods=Methods(update="edit"),
    answers_in_full=True,
    id=Id("instance_pool_id", "dated", seed="Instance pool"),
    name_field="instance_pool_name",
    has_unique_names=True,
    required=("instance_pool_name", "node_type_id"),
    set_on_create=lambda revision: {"state": "ACTIVE"},
    rules=(
        at_least(0, "min_idle_instances", "max_capacity", "idle_instance_autotermination_minutes"),
        _idle_within_capacity,
    ),
    permissions=PermissionType("instance-pools", "instance-pool", ("CAN_ATTACH_TO", "CAN_MANAGE")),
    terraform={"databricks_instance_pool": "{id}"},
    example=Example({"instance_pool_name": "warm", "node_type_id": "i3.xlarge"}, change={"min_idle_instances": 2}),
)
