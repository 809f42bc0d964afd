"""This module serves the soft delete of projects and branches, which can be undone for a week."""

from collections.abc import Iterator

from fake_databricks.core.clock import timestamp_of
from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json
from fake_databricks.declarations.operation_replies import operation_reply
from fake_databricks.declarations.phases import PROGRESS
from fake_databricks.declarations.postgres import shared
from fake_databricks.declarations.postgres.shared import DELETED_WITH
from fake_databricks.resources.call import Call
from fake_databricks.resources.collection import Collection
from fake_databricks.workspace import Workspace

_WEEK_MILLISECONDS = 7 * 24 * 3_600_000
_WITHIN_PROJECTS = (
    shared.BRANCHES,
    shared.ENDPOINTS,
    shared.ROLES,
    shared.DATABASES,
    shared.DATA_APIS,
    shared.CDF_CONFIGS,
)


def delete(call: Call[Workspace], name: str, *, purge: bool) -> Json:
    if purge:
        call.services.delete(call.resource.name, name, purge=True)
        return operation_reply(call, name)
    shared.live(call, call.resource.name, name)
    call.services.long_operations.cancel(call.resource.name, name)
    times = {"delete_time": call.host.clock.timestamp(), "purge_time": _purge_time(call)}
    call.collection.set_fields(name, **times, **{PROGRESS: None})
    for collection, each in _family(call, name):
        if DELETED_WITH not in collection.get(each):
            collection.set_fields(each, **{DELETED_WITH: name})
    return operation_reply(call, name)


def undelete(call: Call[Workspace], name: str) -> Json:
    purge_if_due(call, name)
    if call.document.get(DELETED_WITH) != name:
        raise InvalidParameter(f"{name} is not deleted.")
    if parent := call.document.get("parent"):
        shared.live(call, shared.PROJECTS, parent)
    call.collection.set_fields(name, delete_time=None, purge_time=None)
    for collection, each in _family(call, name):
        if collection.get(each).get(DELETED_WITH) == name:
            collection.set_fields(each, **{DELETED_WITH: None})
    return operation_reply(call, name)


def purge_if_due(call: Call[Workspace], name: str) -> None:
    if name in call.collection and _is_due(call, call.collection.get(name)):
        call.services.delete(call.resource.name, name, purge=True)


def get(call: Call[Workspace], name: str) -> Json:
    purge_if_due(call, name)
    return shared.get(call, name)


def listing(call: Call[Workspace], parent: str, *, show_deleted: bool) -> Json | list[Json]:
    def is_listed(name: str) -> bool:
        document = call.collection.get(name)
        return DELETED_WITH not in document or (show_deleted and not _is_due(call, document))

    return call.page(call.collection.ids(parent), str, call.shown, is_listed)


def _purge_time(call: Call[Workspace]) -> str:
    return timestamp_of(call.host.clock.now + _WEEK_MILLISECONDS)


def _is_due(call: Call[Workspace], document: Json) -> bool:
    return "purge_time" in document and document["purge_time"] <= call.host.clock.timestamp()


def _family(call: Call[Workspace], name: str) -> Iterator[tuple[Collection, str]]:
    """Gives a document and all that lies within it."""
    yield call.collection, name
    for resource_name in _WITHIN_PROJECTS:
        for each in call.services[resource_name].ids(within=name):
            yield call.services[resource_name], each
