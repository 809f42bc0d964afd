"""This module cuts a listing into pages.

A page token names the last item that was given, not an offset, so a client that deletes while it lists skips nothing.
"""

import base64
import json
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, TypeVar

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json

Item = TypeVar("Item")
Position = TypeVar("Position", int, str)

_MAX_TOKEN_LENGTH = 4096


def encode_token(position: int | str) -> str:
    return base64.urlsafe_b64encode(json.dumps(position).encode()).decode()


def decode_token(token: str, kind: type[Position]) -> Position:
    """Gives the position that a token holds, and refuses a token that holds anything but a `kind`."""
    try:
        position = json.loads(base64.urlsafe_b64decode(token[:_MAX_TOKEN_LENGTH]))
    except (ValueError, RecursionError):
        position = None
    if type(position) is not kind:
        raise InvalidParameter("Invalid page token.")
    return position


def page(
    ordered: Sequence[Item],
    key: Callable[[Item], Any],
    token: str | None,
    size: int,
    *,
    last_first: bool = False,
    where: Callable[[Item], bool] | None = None,
    skip: int = 0,
) -> tuple[list[Item], str | None]:
    """Gives one page of `ordered`, which is sorted by `key`, and the next page's token if there is more.

    Only items that pass `where` count, and the first `skip` of those are left out.
    """
    start = 0
    stop = len(ordered)
    if token and ordered:
        position_type = type(key(ordered[0]))
        last_given = decode_token(token, position_type)
        if last_first:
            stop = bisect_left(ordered, last_given, key=key)
        else:
            start = bisect_right(ordered, last_given, key=key)
    indexes = reversed(range(start, stop)) if last_first else range(start, stop)
    matching = (ordered[index] for index in indexes if not where or where(ordered[index]))

    skip = min(skip, len(ordered))
    # One item more than the page holds tells whether another page follows.
    items = list(islice(matching, skip, skip + size + 1))
    if len(items) <= size:
        return items, None
    return items[:size], encode_token(key(items[size - 1]))


def page_size(arguments: Json, name: str, default: int, most: int) -> int:
    """Reads the page size that a call asks for. Zero means the default size, not an empty page."""
    size: int = arguments.get(name, 0)
    if size < 0:
        raise InvalidParameter(f"{name} must not be negative.")
    return min(size or default, most)
