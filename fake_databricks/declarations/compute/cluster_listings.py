"""These functions list clusters, and the events of one."""

from operator import attrgetter

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, omit, without_empty
from fake_databricks.core.paging import page_size
from fake_databricks.resources.call import Call
from fake_databricks.services.compute.clusters import ClusterEvent
from fake_databricks.workspace import Workspace

_EVENTS_A_PAGE = 50
_MAX_EVENTS_A_PAGE = 500


def list_clusters(call: Call[Workspace], filter_by: Json | None = None, sort_by: Json | None = None) -> object:
    sort_by = sort_by or {}
    pinned = call.host.clusters.pinned

    def passes(cluster_id: str) -> bool:
        return _passes(call.collection.get(cluster_id), filter_by or {}, is_pinned=cluster_id in pinned)

    def position(cluster_id: str) -> str:
        if not sort_by:
            return cluster_id
        cluster = call.collection.get(cluster_id)
        parts = [cluster.get("cluster_name", ""), cluster_id]
        if sort_by.get("field", "").upper() != "CLUSTER_NAME":
            parts = [str(cluster["state"]), "pinned" if cluster_id in pinned else "unpinned", *parts]
        return "\0".join(parts)

    ordered = sorted(call.collection.ids(), key=position) if sort_by else call.collection.ids()
    is_descending = sort_by.get("direction", "").upper() == "DESC"
    if call.api_version == "2.0":  # This version has no pages.
        listed = filter(passes, reversed(ordered) if is_descending else ordered)
        return without_empty(clusters=[call.shown(cluster_id) for cluster_id in listed])
    return call.page(ordered, position, call.shown, passes, last_first=is_descending)


def _passes(cluster: Json, filter_by: Json, *, is_pinned: bool) -> bool:
    for name, field in (("cluster_states", "state"), ("cluster_sources", "cluster_source")):
        if filter_by.get(name) and cluster.get(field) not in [value.upper() for value in filter_by[name]]:
            return False
    if filter_by.get("policy_id") and cluster.get("policy_id") != filter_by["policy_id"]:
        return False
    return bool(filter_by.get("is_pinned", is_pinned) == is_pinned)


def list_events(
    call: Call[Workspace],
    cluster_id: str,
    start_time: int = 0,
    end_time: int = 0,
    event_types: list[str] | None = None,
    order: str = "DESC",
    limit: int = 0,
    offset: int = 0,
) -> Json:
    """The reply's `next_page` is the whole request for the next page, which is what the SDKs follow."""
    if offset < 0 or not 0 <= limit <= _MAX_EVENTS_A_PAGE:
        raise InvalidParameter(f"offset must not be negative, and limit must be at most {_MAX_EVENTS_A_PAGE}.")
    wanted_types = {event_type.upper() for event_type in event_types or ()}
    latest = end_time or call.services.clock.now
    events = [event for event in call.host.clusters.events(cluster_id) if start_time <= event.timestamp <= latest]
    if wanted_types:
        events = [event for event in events if event.type in wanted_types]
    is_descending = order.upper() != "ASC"
    after_offset = events[: max(len(events) - offset, 0)] if is_descending else events[offset:]

    size = page_size(call.arguments, "page_size", limit or _EVENTS_A_PAGE, _MAX_EVENTS_A_PAGE)
    page, token = call.pager(
        after_offset, attrgetter("number"), call.arguments, size, last_first=is_descending, where=None
    )
    next_request = call.arguments | {"page_token": token}
    return without_empty(
        events=[_shown(cluster_id, event) for event in page],
        total_count=len(events),
        next_page_token=token,
        next_page=next_request if token else None,
    )


def _shown(cluster_id: str, event: ClusterEvent) -> Json:
    return {"cluster_id": cluster_id} | omit(event._asdict(), "number")
