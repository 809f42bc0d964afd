"""This module declares the SQL alerts that watch a saved query. None of them is ever evaluated."""

from fake_databricks.declarations.sql.folders import SavedInFolder
from fake_databricks.declarations.sql.queries import LEGACY_FIELDS, without_legacy_fields
from fake_databricks.iam.permissions import FILE_PERMISSION_LEVELS
from fake_databricks.resources.declaration import Example, Id, PermissionType, Resource
from fake_databricks.resources.rules import at_least

ALERT_FILES = SavedInFolder("alerts", ".dbalert.json")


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
