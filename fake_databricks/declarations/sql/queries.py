"""This module declares saved SQL queries."""

from fake_databricks.declarations.sql.folders import in_an_existing_folder
from fake_databricks.resources.declaration import Example, Id, Resource

QUERIES = Resource(
    sdk="queries",
    title="Query",
    inventory_kind="query",
    envelopes=("query",),
    id=Id("id", "uuid", seed="Query"),
    name_field="display_name",
    required=("display_name",),
    no_effect={"auto_resolve_display_name": "Names need not be unique here."},
    set_on_create=lambda revision: {
        "create_time": revision.timestamp,
        "owner_user_name": revision.user,
        "lifecycle_state": "ACTIVE",
    },
    set_on_write=lambda revision: {"update_time": revision.timestamp, "last_modifier_user_name": revision.user},
    changeable=("owner_user_name",),
    prepare=in_an_existing_folder,
    has_trash=True,
    lists_all_by_default=True,
    terraform={"databricks_query": "{id}"},
    example=Example({"display_name": "tall", "query_text": "SELECT 1"}, change={"query_text": "SELECT 2"}),
)
