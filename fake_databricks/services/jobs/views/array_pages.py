"""This module pages the arrays inside one job or run, as version 2.2 of the API does."""

from collections.abc import Iterable

from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.core.paging import decode_token, encode_token

ENTRIES_A_PAGE = 100


def page_arrays(document: Json, names: Iterable[str], token: str | None) -> tuple[Json, str | None]:
    """Returns the document with the same page of each named array, and the token of the next page if any has more."""
    start = max(decode_token(token, int), 0) if token else 0
    end = start + ENTRIES_A_PAGE
    pages = {name: document[name][start:end] for name in names if name in document}
    has_more = any(len(document[name]) > end for name in pages)
    next_token = encode_token(end) if has_more else None
    return without_empty(**(document | pages)), next_token
