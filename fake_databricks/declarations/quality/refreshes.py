"""This module declares the refreshes of a table's monitor. Each takes its time on the clock, and computes nothing."""

from operator import itemgetter

from fake_databricks.core.errors import ApiError
from fake_databricks.core.json_objects import Json, omit
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import NO_METHODS, Id, Progress, Reference, Resource, Scope
from fake_databricks.workspace import Workspace

_REFRESHING = Progress(
    working={"state": "PENDING"},
    done={"state": "SUCCESS"},
    failed=lambda message: {"state": "FAILED", "message": message},
    end_time_field="end_time_ms",
)

REFRESHES = Resource(
    sdk="data_quality",
    name="monitor-refreshes",
    scope=Scope.METASTORE,
    title="Refresh",
    inventory_kind="monitor refresh",
    methods=NO_METHODS,
    id=Id("refresh_id", "number", within=("object_type", "object_id")),
    name_field="table_name",
    also_kept=("table_name",),
    references={"table_name": Reference("quality_monitors", on_delete="cascade")},
    set_on_create=lambda revision: {"start_time_ms": revision.milliseconds, "trigger": "MANUAL"},
    on_update=_REFRESHING,
    terraform={"databricks_data_quality_refresh": "{object_type}/{object_id}/{refresh_id}"},
)


def start(call: Call[Workspace], monitor: Json) -> Json:
    collection = call.services[REFRESHES.name]
    order = call.services.state.counter("monitor refreshes").take()
    owner = {"object_type": "table", "object_id": monitor["table_id"], "table_name": monitor["table_name"]}
    document_id = collection.id_of(collection.create(owner | {"order": order}))
    call.services.long_operations.begin(REFRESHES.name, document_id, _REFRESHING, call.scripts)
    return _shown(collection.get(document_id))


def poll(call: Call[Workspace], monitor: Json, refresh_id: int) -> Json:
    document_id = _id_of(monitor, refresh_id)
    shown = _shown(call.services[REFRESHES.name].get(document_id))
    if not call.is_reply_lost:
        call.services.long_operations.polled(REFRESHES.name, document_id)
    return shown


def latest_first(call: Call[Workspace], monitor: Json) -> list[Json]:
    stored = call.services[REFRESHES.name].all(f"table/{monitor['table_id']}")
    return list(map(_shown, sorted(stored, key=itemgetter("order"), reverse=True)))


def cancel(call: Call[Workspace], monitor: Json, refresh_id: int) -> Json:
    collection = call.services[REFRESHES.name]
    document_id = _id_of(monitor, refresh_id)
    if collection.get(document_id)["state"] != "PENDING":
        raise ApiError(f"Refresh {refresh_id} has already ended.", code="INVALID_STATE")
    call.services.long_operations.cancel(REFRESHES.name, document_id)
    collection.set_fields(document_id, state="CANCELED", end_time_ms=call.host.clock.now)
    return _shown(collection.get(document_id))


def delete(call: Call[Workspace], monitor: Json, refresh_id: int) -> None:
    call.services.delete(REFRESHES.name, _id_of(monitor, refresh_id))


def _id_of(monitor: Json, refresh_id: int) -> str:
    return f"table/{monitor['table_id']}/{refresh_id}"


def _shown(refresh: Json) -> Json:
    return omit(refresh, "table_name", "order")
