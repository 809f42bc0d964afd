"""This module declares the SQL alerts that watch a saved query. None of them is ever evaluated."""

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json
from fake_databricks.declarations.sql.folders import SavedInFolder, is_trashed
from fake_databricks.declarations.sql.queries import LEGACY_FIELDS, without_legacy_fields
from fake_databricks.iam.permissions import FILE_PERMISSION_LEVELS
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Example, Id, PermissionType, Resource
from fake_databricks.resources.rules import at_least
from fake_databricks.workspace import Workspace

ALERT_FILES = SavedInFolder("alerts", ".dbalert.json")


def check_query_is_not_trashed(workspace: Workspace, query_id: str) -> None:
    queries = workspace.services["queries"]
    if query_id in queries and is_trashed(queries.get(query_id)) and not workspace.state.is_migrating:
        raise InvalidParameter(f"Query {query_id} is in the trash, and cannot be used for an alert.")


def _on_a_usable_query(call: Call[Workspace], alert: Json) -> Json:
    if "query_id" in alert and (call.is_create or alert["query_id"] != call.document["query_id"]):
        check_query_is_not_trashed(call.host, alert["query_id"])
    return alert


ALERTS = Resource(
    sdk="alerts",
    title="Alert",
    inventory_kind="alert",
    envelopes=("alert",),
    functions=ALERT_FILES.functions(),
    id=Id("id", "uuid", seed="Alert"),
    name_field="display_name",
    required=("display_name", "query_id", "condition"),
    set_on_create=lambda revision: {
        "create_time": revision.timestamp,
        "owner_user_name": revision.user,
        "lifecycle_state": "ACTIVE",
        "state": "UNKNOWN",
    },
    set_on_write=lambda revision: {"update_time": revision.timestamp},
    changeable=("owner_user_name",),
    read_only=(LEGACY_FIELDS,),
    prepare=_on_a_usable_query,
    show=without_legacy_fields,
    rules=(at_least(0, "seconds_to_retrigger"),),
    has_trash=True,
    lists_all_by_default=True,
    permissions=PermissionType("sql/alerts", "alert", FILE_PERMISSION_LEVELS),
    terraform={"databricks_alert": "{id}", "databricks_sql_alert": "{id}"},
    example=Example(
        {"display_name": "too tall", "query_id": "q", "condition": {"op": "GREATER_THAN"}},
        change={"custom_subject": "Look"},
    ),
)
