"""This module declares the schedules of dashboards, and their subscriptions. No snapshot is ever sent."""

from collections.abc import Sized

from fake_databricks.core.errors import ApiError, InvalidParameter, MissingField, NotFound
from fake_databricks.core.json_objects import Json, required
from fake_databricks.declarations.sql.dashboards import check_etag, published_version
from fake_databricks.declarations.sql.schedules import check_cron_schedule
from fake_databricks.resources import standard
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Id, Methods, Reference, Resource, Revision
from fake_databricks.workspace import Workspace

_MAX_SCHEDULES = 10
_MAX_SUBSCRIPTIONS = 100


def _create_schedule(call: Call[Workspace], dashboard_id: str, **fields: object) -> Json:
    if published_version(call.host, dashboard_id) is None:
        raise NotFound(f"Dashboard {dashboard_id} is not published")
    _check_room(call.collection.ids(dashboard_id), _MAX_SCHEDULES, "schedules on a dashboard")
    return call.shown(standard.add(call, fields | {"dashboard_id": dashboard_id}))


def _update_schedule(call: Call[Workspace], etag: str = "") -> Json:
    check_etag(call.document, etag)
    if not etag:
        raise MissingField("etag")
    return standard.update(call)


def _delete_schedule(call: Call[Workspace], etag: str = "") -> None:
    check_etag(call.document, etag)
    standard.delete(call)
    for subscription_id in list(call.services[SUBSCRIPTIONS.name].ids(call.document_id)):
        call.services.delete(SUBSCRIPTIONS.name, subscription_id)


def _schedule_in_path(call: Call[Workspace]) -> str:
    schedule_id = f"{call.arguments['dashboard_id']}/{call.arguments['schedule_id']}"
    call.services[SCHEDULES.name].get(schedule_id)
    return schedule_id


def _create_subscription(call: Call[Workspace], subscriber: Json, **fields: object) -> Json:
    subscriptions = call.collection.all(_schedule_in_path(call))
    _check_subscriber(call, subscriber)
    for subscription in subscriptions:
        if subscription["subscriber"] == subscriber:
            return subscription
    _check_room(subscriptions, _MAX_SUBSCRIPTIONS, "subscriptions to a schedule")
    subscription_id = standard.add(call, fields | {"subscriber": subscriber})
    call.collection.set_fields(subscription_id, created_by_user_id=int(call.host.identity.me()[1]))
    return call.shown(subscription_id)


def _check_subscriber(call: Call[Workspace], subscriber: Json) -> None:
    workspace = call.host
    if ("user_subscriber" in subscriber) == ("destination_subscriber" in subscriber):
        raise InvalidParameter("A subscriber is either a user or a notification destination.")
    user_id = None
    if "user_subscriber" in subscriber:
        user_id = str(required(subscriber["user_subscriber"], "user_id"))
        if workspace.identity.directory.with_id(user_id) is None:
            raise NotFound(f"User {user_id} does not exist.")
    else:
        workspace.notifications.show(required(subscriber["destination_subscriber"], "destination_id"))
    published = published_version(workspace, call.arguments["dashboard_id"]) or {}
    if published.get("embed_credentials") is False and user_id != workspace.identity.me()[1]:
        raise InvalidParameter("You can subscribe only yourself to a dashboard that embeds no credentials.")


def _list_subscriptions(call: Call[Workspace]) -> list[Json]:
    return call.collection.all(_schedule_in_path(call))


def _delete_subscription(call: Call[Workspace], etag: str = "") -> None:
    check_etag(call.document, etag)
    standard.delete(call)


def _check_room(entries: Sized, limit: int, what: str) -> None:
    if len(entries) >= limit:
        raise ApiError(f"There can be at most {limit} {what}.", code="RESOURCE_LIMIT_EXCEEDED")


def _version_fields(revision: Revision) -> Json:
    return {"update_time": revision.timestamp, "etag": str(revision.number)}


SCHEDULES = Resource(
    sdk="lakeview",
    name="dashboard-schedules",
    title="Schedule",
    inventory_kind="dashboard schedule",
    methods=Methods.of("schedule")._replace(create=None),
    functions={
        "create_schedule": _create_schedule,
        "update_schedule": _update_schedule,
        "delete_schedule": _delete_schedule,
    },
    id=Id("schedule_id", "long_hex", within=("dashboard_id",)),
    name_field="display_name",
    required=("cron_schedule",),
    defaults={"pause_status": "UNPAUSED"},
    references={"dashboard_id": Reference("dashboards", on_delete="cascade")},
    set_on_create=lambda revision: {"create_time": revision.timestamp},
    set_on_write=_version_fields,
    rules=(lambda schedule: check_cron_schedule(schedule["cron_schedule"]),),
)

SUBSCRIPTIONS = Resource(
    sdk="lakeview",
    name="dashboard-subscriptions",
    title="Subscription",
    inventory_kind="dashboard subscription",
    methods=Methods.of("subscription")._replace(create=None, update=None),
    functions={
        "create_subscription": _create_subscription,
        "list_subscriptions": _list_subscriptions,
        "delete_subscription": _delete_subscription,
    },
    id=Id("subscription_id", "long_hex", within=("dashboard_id", "schedule_id")),
    references={"dashboard_id": Reference("dashboards", on_delete="cascade")},
    set_on_create=lambda revision: {"create_time": revision.timestamp},
    set_on_write=_version_fields,
)
