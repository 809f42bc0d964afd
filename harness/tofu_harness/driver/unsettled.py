"""This module names the known causes of a plan that is not empty after its apply."""

import re
from collections.abc import Iterator

from tofu_harness.tofu.plan import Change, Plan

_LOOP_SOURCE = re.compile(r"\.for_each_task\[0\]\..*\.source$")
_SET_BY_THE_SERVICE = ("custom_tags.", "spark_conf.")
_NEVER_RENAMED = ("databricks_catalog", "databricks_sql_table")
_WHOLE_LIST_TYPES = ("databricks_grants", "databricks_permissions")
"""Each of these holds all the entries of the object that its id names."""


def hints_for(plan: Plan) -> list[str]:
    """Gives a line for each known cause of the plan's changes."""
    whole_lists: dict[tuple[str, object], list[str]] = {}
    for resource in plan.resources.values():
        if resource.type in _WHOLE_LIST_TYPES and resource.before:
            whole_lists.setdefault(_object_of(resource), []).append(resource.address)
    hints = (hint for change in plan.changes for hint in _hints(change, whole_lists.get(_object_of(change), [])))
    return [f"Hint: {hint}" for hint in dict.fromkeys(hints)]


def _object_of(resource: Change) -> tuple[str, object]:
    return resource.type, resource.before.get("id")


def _hints(change: Change, addresses_of_its_object: list[str]) -> Iterator[str]:
    removed = [path for path, difference in change.attributes.items() if difference.after is None]
    if any(_LOOP_SOURCE.search(path) for path in removed):
        yield "Inside `for_each_task`, the provider takes the default `source` for a change. Write it into the task."
    adds_values = change.after.get("is_single_node") or change.after.get("policy_id")
    if adds_values and any(path.startswith(_SET_BY_THE_SERVICE) for path in removed):
        yield (
            "`is_single_node` and a policy's fixed values add tags and Spark settings. "
            "Write them into the cluster, or list them under `ignore_changes`."
        )
    if change.type in _NEVER_RENAMED and change.action == "update" and "name" in change.attributes:
        yield f"The provider does not rename a {change.type}. Keep its name, or declare a new one beside it."
    if len(addresses_of_its_object) > 1:
        yield (
            f"{' and '.join(addresses_of_its_object)} each set the whole list of one object, "
            "and so overwrite each other. Make one resource of them."
        )
