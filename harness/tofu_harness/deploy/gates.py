"""This module holds the gates of an apply: the checks that refuse a plan before anything is changed."""

import re
from collections.abc import Iterator

from tofu_harness.errors import CheckFailed
from tofu_harness.tofu.plan import Change, Plan

_TYPES_THAT_HOLD_DATA = ("databricks_sql_table", "databricks_volume")
_CONTAINER_TYPES = ("databricks_schema", "databricks_catalog")
_COLUMN_NAME_PATH = re.compile(r"column\[\d+\]\.name")


def refuse_changes(plan: Plan) -> None:
    """Raises `CheckFailed` if the plan changes or destroys something that exists."""
    refused = [change for change in plan.changes if change.action in ("update", "replace", "delete")]
    if refused:
        lines = [f"  {change.address} ({change.action})" for change in refused]
        raise CheckFailed("\n".join(["--mode create-only refuses a plan that changes or destroys:", *lines]))


def refuse_data_loss(plan: Plan) -> None:
    """Raises `CheckFailed` if the plan drops a column, or something that holds data."""
    lines = [f"  {loss}" for loss in _losses(plan)]
    if lines:
        raise CheckFailed("\n".join(["this plan loses data, and needs --allow-data-loss:", *lines]))


def _losses(plan: Plan) -> Iterator[str]:
    for change in plan.changes:
        if change.action in ("delete", "replace") and _dropping_loses_data(change):
            yield f"{change.address} is dropped"
        elif change.action == "update" and change.type == "databricks_sql_table":
            for column in _lost_columns(change):
                yield f"{change.address} loses the column {column}"


def _dropping_loses_data(change: Change) -> bool:
    if change.type in _CONTAINER_TYPES:
        # Without `force_destroy`, the service refuses to drop one that is not empty.
        return bool(change.before["force_destroy"])
    return change.type in _TYPES_THAT_HOLD_DATA and change.before.get("table_type") != "VIEW"


def _lost_columns(table: Change) -> list[str]:
    """A renamed column counts too: the provider renames by position, which can leave data under a wrong name."""
    changed_names = [difference for path, difference in table.attributes.items() if _COLUMN_NAME_PATH.fullmatch(path)]
    old_names = {name.before for name in changed_names if name.before is not None}
    new_names = {name.after for name in changed_names}
    return sorted(old_names - new_names)
