"""Page tokens name the last item seen, so deleting while listing skips nothing."""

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
    """One page of `ordered`, which is sorted by `key`, and the next page's token if there is more."""
    start, stop = 0, len(ordered)
    if token and ordered:
        seen = decode_token(token, type(key(ordered[0])))
        if last_first:
            stop = bisect_left(ordered, seen, key=key)
        else:
            start = bisect_right(ordered, seen, key=key)
    indexes = reversed(range(start, stop)) if last_first else range(start, stop)
    skip = min(skip, len(ordered))
    found = list(islice(filter(where, (ordered[index] for index in indexes)), skip, skip + size + 1))
    return found[:size], encode_token(key(found[size - 1])) if len(found) > size else None


def page_size(arguments: Json, name: str, default: int, most: int) -> int:
    """Zero means the server's own size, never "no rows"."""
    size: int = arguments.get(name, 0)
    if size < 0:
        raise InvalidParameter(f"{name} must not be negative.")
    return min(size or default, most)
