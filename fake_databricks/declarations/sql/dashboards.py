"""This module declares AI/BI dashboards, which the API calls Lakeview."""

from fake_databricks.core.errors import NotFound
from fake_databricks.core.json_objects import Json, pick, without_empty
from fake_databricks.declarations.sql.folders import in_an_existing_folder
from fake_databricks.iam.permissions import FILE_PERMISSION_LEVELS
from fake_databricks.resources import standard
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Example, Id, Methods, PermissionType, Resource
from fake_databricks.resources.rules import holds_json_object
from fake_databricks.workspace import Workspace


def _trash(call: Call[Workspace]) -> None:
    standard.delete(call)
    call.host.published_dashboards.pop(call.document_id, None)


def _publish(call: Call[Workspace], embed_credentials: bool | None = None, warehouse_id: str | None = None) -> Json:
    choices = without_empty(embed_credentials=embed_credentials, warehouse_id=warehouse_id)
    published = pick(call.document, "display_name", "warehouse_id") | choices
    call.host.published_dashboards[call.document_id] = published
    return published


def _get_published(call: Call[Workspace]) -> Json:
    if call.document_id not in call.host.published_dashboards:
        raise NotFound(f"Dashboard {call.document_id} is not published")
    return call.host.published_dashboards[call.document_id]


DASHBOARDS = Resource(
    sdk="lakeview",
    name="dashboards",
    title="Dashboard",
    inventory_kind="dashboard",
    methods=Methods(delete="trash"),
    functions={"trash": _trash, "publish": _publish, "get_published": _get_published},
    id=Id("dashboard_id", "hex", seed="Dashboard"),
    name_field="display_name",
    required=("display_name",),
    also_kept=("dataset_catalog", "dataset_schema"),
    set_on_create=lambda revision: {"create_time": revision.timestamp, "lifecycle_state": "ACTIVE"},
    set_on_write=lambda revision: {"update_time": revision.timestamp, "etag": str(revision.number)},
    prepare=in_an_existing_folder,
    rules=(holds_json_object("serialized_dashboard"),),
    has_trash=True,
    permissions=PermissionType("dashboards", "dashboard", FILE_PERMISSION_LEVELS),
    lists_all_by_default=True,
    terraform={"databricks_dashboard": "{id}"},
    example=Example({"display_name": "towers"}, change={"serialized_dashboard": "{}"}),
)
