"""This module reads from a plan what would be lost for good: data, columns, and a job's id and runs."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from fake_databricks.core.errors import Refusal
from fake_databricks.core.json_objects import Json
from fake_databricks.core.sql.types import WIDER_TYPES, parse_type
from tofu_harness.tofu.plan import Change, Plan

TABLE_TYPES = ("databricks_sql_table", "databricks_table")
_JOB = "databricks_job"
_WHAT_GOES_WITH = {
    **dict.fromkeys(TABLE_TYPES, ("table", "its rows")),
    "databricks_volume": ("volume", "its files"),
    "databricks_schema": ("schema", "all that it holds"),
    "databricks_catalog": ("catalog", "all that it holds"),
    "databricks_metastore": ("metastore", "all that it holds"),
    "databricks_secret_scope": ("secret scope", "its secrets"),
    "databricks_pipeline": ("pipeline", "the tables that it maintains"),
    "databricks_registered_model": ("model", "its versions"),
    "databricks_mlflow_model": ("model", "its versions"),
    "databricks_mlflow_experiment": ("experiment", "its runs"),
    "databricks_vector_search_index": ("index", "its vectors"),
    "databricks_ai_search_index": ("index", "its vectors"),
    "databricks_database_instance": ("database instance", "its databases"),
    "databricks_postgres_project": ("Postgres project", "its databases"),
    "databricks_postgres_branch": ("Postgres branch", "its databases"),
    "databricks_postgres_database": ("Postgres database", "its tables"),
    "databricks_mws_workspaces": ("workspace", "all that it holds"),
}
_CONTAINERS = ("schema", "catalog", "metastore")
_SOURCES_ELSEWHERE = ("connection_name", "share_name", "keyvault_metadata")
"""A foreign catalog, a shared one, and a scope of an Azure Key Vault each have one of these."""
_SIZED_TYPE = re.compile(r"(?P<name>\w+)\((?P<size>[0-9]{1,9})(?:, ?(?P<scale>[0-9]{1,9}))?\)")


class Loss(NamedTuple):
    """A loss is one thing that a change to one resource takes away."""

    kind: Literal["data", "job"]
    address: str
    message: str


def losses_in(plan: Plan) -> Iterator[Loss]:
    new_jobs = {change.after.get("name"): change for change in plan.changes if _creates_a_job(change)}
    for change in plan.changes:
        if change.type == _JOB:
            yield from _lost_job(change, new_jobs.get(change.before.get("name")))
        elif change.type not in _WHAT_GOES_WITH or not _holds_its_own_data(change):
            continue
        elif change.action in ("delete", "replace"):
            yield Loss("data", change.address, _dropped(change))
        elif change.action == "update" and change.type in TABLE_TYPES:
            yield from (Loss("data", change.address, message) for message in _column_losses(change))


def _holds_its_own_data(change: Change) -> bool:
    """A view holds none. Nor does a pipeline outside Unity Catalog, whose tables outlive it."""
    if change.type == "databricks_pipeline":
        return bool(change.before.get("catalog"))
    return change.before.get("table_type") != "VIEW"


def _creates_a_job(change: Change) -> bool:
    return change.type == _JOB and change.action == "create"


def _lost_job(job: Change, new_namesake: Change | None) -> Iterator[Loss]:
    """To tofu, a job at a new address is another job. To its users it is the same one, replaced."""
    name = job.before.get("name")
    if job.action == "replace":
        yield Loss("job", job.address, f"The job '{name}' is replaced{_cause(job)}, and loses its id and its runs.")
    elif job.action == "delete" and new_namesake:
        how = f"is destroyed and made again as {new_namesake.address}"
        yield Loss("job", job.address, f"The job '{name}' {how}, and loses its id and its runs.")


def _cause(replaced: Change) -> str:
    return f" because of {', '.join(replaced.replace_paths)}" if replaced.replace_paths else ""


def _full_name(values: Json) -> str:
    parts = [values.get(part) for part in ("catalog_name", "schema_name", "name", "workspace_name")]
    return ".".join(str(part) for part in parts if part)


def _dropped(change: Change) -> str:
    kind, content = _WHAT_GOES_WITH[change.type]
    verb = "destroyed" if change.action == "delete" else f"replaced{_cause(change)}"
    opening = f"The {kind} '{_full_name(change.before)}' is {verb}"
    if "EXTERNAL" in (change.before.get("table_type"), change.before.get("volume_type")):
        return f"{opening}. It is external, so its files stay in their storage."
    if any(change.before.get(attribute) for attribute in _SOURCES_ELSEWHERE):
        return f"{opening}. What it shows is kept elsewhere, and stays there."
    if kind in _CONTAINERS and not change.before.get("force_destroy"):
        return f"{opening}. Without force_destroy, that fails if it holds anything."
    return f"{opening}, and loses {content}."


def _column_losses(table: Change) -> Iterator[str]:
    old_columns: Sequence[Json] = table.before.get("column") or ()
    new_columns: Sequence[Json] = table.after.get("column") or ()
    if not new_columns or not all(column and column.get("name") for column in new_columns):
        return  # Only the apply will tell.
    opening = f"The table '{_full_name(table.before)}'"
    new_by_name = {column["name"].lower(): column for column in new_columns}
    for position, old in enumerate(old_columns):
        new = new_by_name.get(old["name"].lower())
        successor = new_columns[position] if len(old_columns) == len(new_columns) else new
        if successor is None:
            yield f"{opening} loses the column '{old['name']}'."
        elif successor is not new:
            # The provider cannot tell a rename from a drop beside an addition, or from a new order.
            yield f"{opening} loses the column '{old['name']}': its values go to '{successor['name']}', in its place."
        elif narrowing := _narrowing(old, successor):
            yield f"{opening} narrows the column '{old['name']}' {narrowing}."


def _narrowing(old: Json, new: Json) -> str | None:
    old_type = _type_of(old)
    new_type = _type_of(new)
    if old_type and new_type and not _holds_all_of(new_type, old_type):
        return f"from {old_type} to {new_type}"
    if old.get("nullable") is not False and new.get("nullable") is False:
        return "to NOT NULL, which a row with a null does not fit"
    return None


def _type_of(column: Json) -> str:
    """The state has a type as the service spells it, and a plan as the module does, such as `INTEGER` for `int`."""
    written: str = column.get("type") or column.get("type_text") or ""
    try:
        return parse_type(written).text.lower()
    except Refusal:
        return written.lower()


def _holds_all_of(new_type: str, old_type: str) -> bool:
    if new_type in (old_type, "string", *WIDER_TYPES.get(old_type, ())):
        return True
    old = _SIZED_TYPE.fullmatch(old_type)
    new = _SIZED_TYPE.fullmatch(new_type)
    if not old or not new or old["name"] != new["name"]:
        return False
    added_scale = int(new["scale"] or 0) - int(old["scale"] or 0)
    return 0 <= added_scale <= int(new["size"]) - int(old["size"])
