"""This module declares cluster policies, and the families that they can be made from."""

from fake_databricks.resources.declaration import Example, Id, Methods, PermissionType, Resource, Service
from fake_databricks.resources.rules import holds_json_object

CLUSTER_POLICIES = Resource(
    sdk="cluster_policies",
    name="cluster-policies",
    title="Cluster policy",
    inventory_kind="cluster policy",
    methods=Methods(update="edit"),
    answers_in_full=True,
    id=Id("policy_id", "upper_hex", seed="Cluster policy"),
    name_field="name",
    has_unique_names=True,
    required=("name",),
    set_on_create=lambda revision: {"created_at_timestamp": revision.milliseconds, "creator_user_name": revision.user},
    rules=(holds_json_object("definition"),),
    permissions=PermissionType("cluster-policies", "cluster-policy", ("CAN_USE",)),
    terraform={"databricks_cluster_policy": "{id}"},
    example=Example({"name": "small", "definition": "{}"}, change={"description": "For experiments"}),
)

POLICY_FAMILIES = Service(sdk="policy_families", functions={"list": lambda call: []}, lists_all_by_default=True)
