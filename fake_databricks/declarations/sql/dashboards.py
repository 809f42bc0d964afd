"""This module declares AI/BI dashboards, which the API calls Lakeview. None of them is ever drawn."""

import json

from fake_databricks.core.clock import timestamp_of
from fake_databricks.core.errors import ApiError, InvalidParameter, NotFound
from fake_databricks.core.json_objects import Json, omit, pick, required, without_empty
from fake_databricks.declarations.sql.folders import SavedInFolder, is_trashed
from fake_databricks.iam.permissions import FILE_PERMISSION_LEVELS
from fake_databricks.resources import standard
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Example, Id, Methods, PermissionType, Resource
from fake_databricks.resources.rules import holds_json_object
from fake_databricks.workspace import Workspace

_FILES = SavedInFolder("dashboards", ".lvdash.json", "DASHBOARD")
_DEFINITION = "serialized_dashboard"
_NOT_IN_A_SUMMARY = ("etag", "parent_path", _DEFINITION, "update_time")
_MAX_NAME_LENGTH = 500
_FORBIDDEN_ENDINGS = (".json", ".lvdash", ".yml")


def check_etag(document: Json, etag: str | None) -> None:
    if etag and etag != document["etag"]:
        raise ApiError("The object has been modified since its etag was read.", code="ABORTED", status=409)


def published_version(workspace: Workspace, dashboard_id: str) -> Json | None:
    if is_trashed(workspace.services["dashboards"].get(dashboard_id)):
        return None
    return workspace.published_dashboards.get(dashboard_id)


def _create(call: Call[Workspace], dataset_catalog: str = "", dataset_schema: str = "") -> Json:
    dashboard = standard.new_document(call)
    _FILES.check_folder(call.host, dashboard)
    if not call.services.state.is_migrating:
        _check_name(dashboard)
        dashboard = _with_dataset_defaults(dashboard, dataset_catalog, dataset_schema)
    dashboard_id = standard.add(call, dashboard)
    _FILES.place(call.host, dashboard_id)
    return call.shown(dashboard_id)


def _update(call: Call[Workspace], etag: str = "", dataset_catalog: str = "", dataset_schema: str = "") -> Json:
    dashboard = standard.updated_document(call)
    if not call.services.state.is_migrating:
        old = _draft(call)
        check_etag(old, etag)
        if dashboard["display_name"] != old["display_name"]:
            _check_name(dashboard)
        dashboard = _with_dataset_defaults(dashboard, dataset_catalog, dataset_schema)
    standard.save(call, call.document_id, dashboard)
    _FILES.place(call.host, call.document_id)
    return call.shown(call.document_id)


def _check_name(dashboard: Json) -> None:
    """The name is also that of the dashboard's file."""
    name = required(dashboard, "display_name")
    if "/" in name or name.endswith(_FORBIDDEN_ENDINGS) or len(name) > _MAX_NAME_LENGTH:
        raise InvalidParameter(
            f"A dashboard's name has at most {_MAX_NAME_LENGTH} characters, holds no '/', "
            f"and ends with none of {', '.join(_FORBIDDEN_ENDINGS)}."
        )


def _with_dataset_defaults(dashboard: Json, catalog: str, schema: str) -> Json:
    defaults = without_empty(catalog=catalog or None, schema=schema or None)
    if not defaults or _DEFINITION not in dashboard:
        return dashboard
    holds_json_object(_DEFINITION)(dashboard)
    definition = json.loads(dashboard[_DEFINITION])
    datasets = definition.get("datasets", [])
    if not isinstance(datasets, list) or not all(isinstance(dataset, dict) for dataset in datasets):
        raise InvalidParameter(f"The datasets of {_DEFINITION} must be a list of objects.")
    for dataset in datasets:
        dataset.update(defaults)
    return dashboard | {_DEFINITION: json.dumps(definition, separators=(",", ":"))}


def _list(call: Call[Workspace], show_trashed: bool = False, view: str = "") -> Json | list[Json]:
    dashboards = call.collection
    dashboard_ids = dashboards.ids_with_trashed() if show_trashed else dashboards.ids()
    left_out = _NOT_IN_A_SUMMARY if view else ()  # The only view is the basic one.
    return call.page(dashboard_ids, str, lambda dashboard_id: omit(dashboards.get(dashboard_id), *left_out))


def _draft(call: Call[Workspace]) -> Json:
    if is_trashed(call.document) and not call.services.state.is_migrating:
        raise NotFound(f"Dashboard {call.document_id} is in the trash.")
    return call.document


def _trash(call: Call[Workspace]) -> None:
    _FILES.trash(call)
    call.host.published_dashboards.pop(call.document_id, None)


def _publish(call: Call[Workspace], embed_credentials: bool | None = None, warehouse_id: str | None = None) -> Json:
    choices = without_empty(embed_credentials=embed_credentials, warehouse_id=warehouse_id or None)
    published = pick(_draft(call), "display_name", "warehouse_id", _DEFINITION) | choices
    if not call.services.state.is_migrating:
        published["revision_create_time"] = _precise_timestamp(call.host.clock.now)
        call.collection.set_fields(call.document_id, update_time=published["revision_create_time"])
    call.host.published_dashboards[call.document_id] = published
    return omit(published, _DEFINITION)


def _published(call: Call[Workspace]) -> Json:
    published = published_version(call.host, call.document_id)
    if published is None:
        raise NotFound(f"Dashboard {call.document_id} is not published")
    return published


def _unpublish(call: Call[Workspace]) -> None:
    _published(call)
    del call.host.published_dashboards[call.document_id]
    schedules = call.services["dashboard-schedules"]
    for schedule_id in list(schedules.ids(call.document_id)):
        schedules.replace(schedule_id, schedules.get(schedule_id) | {"pause_status": "PAUSED"})


def _revert(call: Call[Workspace], etag: str = "") -> Json:
    published = _published(call)
    check_etag(call.document, etag)
    standard.save(call, call.document_id, omit(call.document, _DEFINITION) | pick(published, _DEFINITION))
    return {"dashboard": call.shown(call.document_id)}


def _with_path(call: Call[Workspace], dashboard: Json) -> Json:
    return dashboard | without_empty(path=call.host.files.linked_path(_FILES.resource, dashboard["dashboard_id"]))


def _precise_timestamp(milliseconds: int) -> str:
    fraction = milliseconds % 1000
    in_seconds = timestamp_of(milliseconds)
    return in_seconds.replace("Z", f".{fraction:03}Z") if fraction else in_seconds


DASHBOARDS = Resource(
    sdk="lakeview",
    name="dashboards",
    title="Dashboard",
    inventory_kind="dashboard",
    methods=Methods(delete="trash"),
    functions={
        "create": _create,
        "update": _update,
        "list": _list,
        "trash": _trash,
        "publish": _publish,
        "get_published": lambda call: omit(_published(call), _DEFINITION),
        "unpublish": _unpublish,
        "revert": _revert,
    },
    id=Id("dashboard_id", "hex", seed="Dashboard"),
    name_field="display_name",
    required=("display_name",),
    set_on_create=lambda revision: {
        "create_time": _precise_timestamp(revision.milliseconds),
        "lifecycle_state": "ACTIVE",
    },
    set_on_write=lambda revision: {
        "update_time": _precise_timestamp(revision.milliseconds),
        "etag": str(revision.number),
    },
    read_only=("path",),
    show=_with_path,
    rules=(holds_json_object(_DEFINITION),),
    has_trash=True,
    permissions=PermissionType("dashboards", "dashboard", FILE_PERMISSION_LEVELS),
    lists_all_by_default=True,
    terraform={"databricks_dashboard": "{id}"},
    example=Example({"display_name": "towers"}, change={"serialized_dashboard": "{}"}),
)
