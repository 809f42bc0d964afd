"""This module declares cluster policies, and the families that they can be made from."""

import json

from fake_databricks.core.errors import InvalidParameter, NotFound
from fake_databricks.core.json_objects import Json
from fake_databricks.resources import standard
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Example, Id, Methods, PermissionType, Resource, Service
from fake_databricks.resources.rules import at_least, holds_json_object, no_longer_than
from fake_databricks.services.compute.policy_families import FAMILIES, VERSION, rules_of
from fake_databricks.workspace import Workspace

_MAX_NAME_LENGTH = 100
_MAX_LIBRARIES = 500
_OVERRIDES = "policy_family_definition_overrides"


def _fits_its_family(policy: Json) -> None:
    family_id = policy.get("policy_family_id")
    if family_id and family_id not in FAMILIES:
        raise InvalidParameter(f"Policy family {family_id} does not exist.")
    if family_id and policy.get("definition"):
        raise InvalidParameter(f"definition cannot be used with policy_family_id. Use {_OVERRIDES} instead.")
    if policy.get(_OVERRIDES):
        holds_json_object(_OVERRIDES)(policy)


def _with_inherited_definition(call: Call[Workspace], policy: Json) -> Json:
    if policy.get("policy_family_id") in FAMILIES and not policy.get("definition"):
        return policy | {"definition": json.dumps(rules_of(policy))}
    return policy


def _edit(call: Call[Workspace]) -> Json:
    old = call.document
    if _is_default(old) and call.arguments.get("policy_family_id") != old["policy_family_id"]:
        raise InvalidParameter(f"The policy family of the default policy '{old['name']}' cannot be changed.")
    return standard.update(call)


def _delete(call: Call[Workspace]) -> Json:
    if _is_default(call.document):
        raise InvalidParameter(f"The default policy '{call.document['name']}' cannot be deleted.")
    return standard.delete(call)


def _is_default(policy: Json) -> bool:
    return bool(policy.get("is_default")) and "creator_user_name" not in policy


def _list(call: Call[Workspace], sort_column: str = "", sort_order: str = "") -> list[Json]:
    policies = [call.shown(policy_id) for policy_id in call.collection.ids()]
    if sort_column or sort_order:
        field = "name" if sort_column.upper() == "POLICY_NAME" else "created_at_timestamp"
        policies.sort(key=lambda policy: policy[field], reverse=sort_order.upper() != "ASC")
    return policies


CLUSTER_POLICIES = Resource(
    sdk="cluster_policies",
    name="cluster-policies",
    title="Cluster policy",
    inventory_kind="cluster policy",
    methods=Methods(update="edit"),
    functions={"edit": _edit, "delete": _delete, "list": _list},
    answers_in_full=True,
    id=Id("policy_id", "upper_hex", seed="Cluster policy"),
    name_field="name",
    has_unique_names=True,
    required=("name",),
    set_on_create=lambda revision: {"created_at_timestamp": revision.milliseconds, "creator_user_name": revision.user},
    show=_with_inherited_definition,
    rules=(
        holds_json_object("definition"),
        _fits_its_family,
        at_least(0, "max_clusters_per_user"),
        no_longer_than(_MAX_NAME_LENGTH, "name"),
        no_longer_than(_MAX_LIBRARIES, "libraries"),
    ),
    permissions=PermissionType("cluster-policies", "cluster-policy", ("CAN_USE",)),
    terraform={"databricks_cluster_policy": "{id}"},
    is_removed=lambda policy: _is_default(policy) and not policy.get(_OVERRIDES),
    example=Example({"name": "small", "definition": "{}"}, change={"description": "For experiments"}),
)


def _get_family(call: Call[Workspace], policy_family_id: str, version: int = 0) -> Json:
    family = FAMILIES.get(policy_family_id)
    if family is None:
        raise NotFound(f"Policy family {policy_family_id} does not exist")
    if version not in (0, VERSION):
        raise NotFound(f"Version {version} of policy family {policy_family_id} does not exist")
    # The provider takes a family's name to mean that a default policy of that name is there, and will not create one.
    would_mislead = call.is_from_official_provider and not call.host.settings.is_furnished
    name = f"{family.name} family" if would_mislead else family.name
    return {
        "policy_family_id": policy_family_id,
        "name": name,
        "description": family.description,
        "definition": json.dumps(family.rules),
    }


POLICY_FAMILIES = Service(
    sdk="policy_families",
    functions={"get": _get_family, "list": lambda call: [_get_family(call, family_id) for family_id in FAMILIES]},
    lists_all_by_default=True,
)
