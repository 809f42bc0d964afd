"""This module declares instance pools."""

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, pick, required
from fake_databricks.core.operations import find_operation, widened
from fake_databricks.resources import standard
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Example, Id, Methods, PermissionType, Resource
from fake_databricks.resources.rules import at_least, no_longer_than
from fake_databricks.workspace import Workspace

_MAX_NAME_LENGTH = 100
_MAX_TAGS = 45
_MAX_IDLE_MINUTES = 10_000
_EDIT = find_operation("instance_pools.edit")
_FLEET = "instance_pool_fleet_attributes"
"""The provider sends this in place of a node type."""
_CREATE = widened("instance_pools.create", **{_FLEET: "any"})
_SET_FOR_GOOD = tuple(name for name in _CREATE.arguments if name not in _EDIT.arguments)
"""The SDK's edit lacks these fields. The provider sends them again with each edit."""


def _has_nodes(pool: Json) -> None:
    if not pool.get(_FLEET):
        required(pool, "node_type_id")


def _has_a_possible_idle_time(pool: Json) -> None:
    if pool.get("idle_instance_autotermination_minutes", 0) > _MAX_IDLE_MINUTES:
        raise InvalidParameter(f"idle_instance_autotermination_minutes must be at most {_MAX_IDLE_MINUTES}.")


def _idle_within_capacity(pool: Json) -> None:
    if pool.get("max_capacity") and pool.get("min_idle_instances", 0) > pool["max_capacity"]:
        raise InvalidParameter("min_idle_instances cannot exceed max_capacity.")


def _edit(call: Call[Workspace]) -> Json:
    pool = standard.updated_document(call)
    if not call.services.state.is_migrating:
        old = call.document
        pool = pick(old, *_SET_FOR_GOOD) | pool
        if not pool.get("custom_tags"):
            pool |= pick(old, "custom_tags")
    standard.save(call, call.document_id, pool)
    return standard.reply(call, call.document_id)


INSTANCE_POOLS = Resource(
    sdk="instance_pools",
    name="instance-pools",
    title="Instance pool",
    inventory_kind="instance pool",
    methods=Methods(update="edit"),
    functions={"edit": _edit},
    own_operations=(_CREATE, widened("instance_pools.edit", **_CREATE.arguments)),
    optional=("node_type_id",),
    answers_in_full=True,
    id=Id("instance_pool_id", "dated", seed="Instance pool"),
    name_field="instance_pool_name",
    has_unique_names=True,
    required=("instance_pool_name",),
    also_kept=(_FLEET,),
    set_on_create=lambda revision: {"state": "ACTIVE"},
    rules=(
        at_least(0, "min_idle_instances", "max_capacity", "idle_instance_autotermination_minutes"),
        _has_nodes,
        _idle_within_capacity,
        _has_a_possible_idle_time,
        no_longer_than(_MAX_NAME_LENGTH, "instance_pool_name"),
        no_longer_than(_MAX_TAGS, "custom_tags"),
        no_longer_than(1, "preloaded_spark_versions"),
    ),
    permissions=PermissionType("instance-pools", "instance-pool", ("CAN_ATTACH_TO", "CAN_MANAGE")),
    terraform={"databricks_instance_pool": "{id}"},
    example=Example({"instance_pool_name": "warm", "node_type_id": "i3.xlarge"}, change={"min_idle_instances": 2}),
)
