"""This module cuts a listing into pages, as the workspace file's `page_size` and `empty_pages` say."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from flask import g, request

from fake_databricks.core.json_objects import Json
from fake_databricks.core.paging import page

Item = TypeVar("Item")

_AFTER_EMPTY_PAGE = "~"
"""This starts the token that an empty page gives."""


def paged(
    ordered: Sequence[Item],
    key: Callable[[Item], object],
    arguments: Json,
    size: int,
    *,
    last_first: bool = False,
    where: Callable[[Item], bool] | None = None,
    skip: int = 0,
) -> tuple[list[Item], str | None]:
    """Returns the page that the request's `page_token` asks for, and the next page's token if there is more.

    With `empty_pages`, a page that has only a token comes before each real one, as the service may send.
    """
    settings = g.workspace.settings
    token = str(arguments.get("page_token", ""))
    # The Jobs API 2.0 has no tokens, so its client could not get past an empty page.
    if settings.empty_pages and not token.startswith(_AFTER_EMPTY_PAGE) and "/2.0/jobs/" not in request.path:
        return [], _AFTER_EMPTY_PAGE + token
    token = token.removeprefix(_AFTER_EMPTY_PAGE)
    return page(ordered, key, token, min(size, settings.page_size), last_first=last_first, where=where, skip=skip)
