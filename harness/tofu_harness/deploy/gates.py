"""The plans that an apply refuses."""

import re
from collections.abc import Iterator

from tofu_harness.errors import CheckFailed
from tofu_harness.tofu.plan import Plan

_HOLD_DATA = ("databricks_sql_table", "databricks_volume")


def refuse_changes(plan: Plan) -> None:
    if touched := [change for change in plan.changes if change.action in ("update", "replace", "delete")]:
        addresses = "".join(f"\n  {change.address} ({change.action})" for change in touched)
        raise CheckFailed(f"--mode create-only refuses a plan that changes or destroys:{addresses}")


def refuse_data_loss(plan: Plan) -> None:
    if losses := "".join(f"\n  {loss}" for loss in _losses(plan)):
        raise CheckFailed(f"this plan loses data, and needs --allow-data-loss:{losses}")


def _losses(plan: Plan) -> Iterator[str]:
    for change in plan.changes:
        if change.action in ("delete", "replace"):
            holds_data = change.type in _HOLD_DATA and change.before.get("table_type") != "VIEW"
            if holds_data or (
                change.type in ("databricks_schema", "databricks_catalog") and change.before["force_destroy"]
            ):
                yield f"{change.address} is dropped"
        elif change.action == "update" and change.type == "databricks_sql_table":
            # The provider renames by position, so a name that goes may also be data under a wrong name.
            names = [pair for path, pair in change.attributes.items() if re.fullmatch(r"column\[\d+\]\.name", path)]
            for gone in sorted({before for before, _ in names} - {after for _, after in names} - {None}):
                yield f"{change.address} loses the column {gone}"
