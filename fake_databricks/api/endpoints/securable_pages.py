"""This module cuts the hand-written listings of Unity Catalog into pages."""

from collections.abc import Sequence
from operator import attrgetter

from fake_databricks.api.http.paging import paged
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.core.paging import page_size
from fake_databricks.services.catalog import views
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.catalog.tree import ListingEntry

MAX_PAGE = 1000


def size_asked_for(arguments: Json, total: int) -> int:
    """Without `max_results`, a listing gives everything at once."""
    if "max_results" not in arguments:
        return max(total, MAX_PAGE)
    return page_size(arguments, "max_results", MAX_PAGE, MAX_PAGE)


def all_securables(metastore: Metastore, entries: Sequence[ListingEntry], arguments: Json, list_key: str) -> Json:
    securables = [metastore.tree[entry.securable_id] for entry in entries]
    shown = [
        views.shown(metastore, each, arguments) for each in securables if views.is_listed(metastore, each, arguments)
    ]
    return without_empty(**{list_key: shown})


def page_of_securables(metastore: Metastore, entries: Sequence[ListingEntry], arguments: Json, list_key: str) -> Json:
    tree = metastore.tree
    listed, token = paged(
        entries,
        attrgetter("position"),
        arguments,
        size_asked_for(arguments, len(entries)),
        where=lambda entry: views.is_listed(metastore, tree[entry.securable_id], arguments),
    )
    shown = [views.shown(metastore, tree[entry.securable_id], arguments) for entry in listed]
    return without_empty(**{list_key: shown}, next_page_token=token)
