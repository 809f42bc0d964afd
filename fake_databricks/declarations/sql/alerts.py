"""This module declares SQL alerts. None of them is ever evaluated."""

from fake_databricks.declarations.sql.folders import in_an_existing_folder
from fake_databricks.resources.declaration import Example, Id, Resource

ALERTS = Resource(
    sdk="alerts",
    title="Alert",
    inventory_kind="alert",
    envelopes=("alert",),
    id=Id("id", "uuid", seed="Alert"),
    name_field="display_name",
    required=("display_name", "query_id", "condition"),
    no_effect={"auto_resolve_display_name": "Names need not be unique here."},
    set_on_create=lambda revision: {
        "create_time": revision.timestamp,
        "owner_user_name": revision.user,
        "lifecycle_state": "ACTIVE",
        "state": "UNKNOWN",
    },
    set_on_write=lambda revision: {"update_time": revision.timestamp},
    changeable=("owner_user_name",),
    prepare=in_an_existing_folder,
    has_trash=True,
    lists_all_by_default=True,
    terraform={"databricks_alert": "{id}"},
    example=Example(
        {"display_name": "too tall", "query_id": "q", "condition": {"op": "GREATER_THAN"}},
        change={"custom_subject": "Look"},
    ),
)
