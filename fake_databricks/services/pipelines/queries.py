"""This module reads the `filter` and the `order_by` of the listings of pipelines and of their events."""

import operator
import re
from collections.abc import Callable
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import NamedTuple

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json

Condition = Callable[[Json], bool]

_QUOTED = r"""(?:'[^']*'|"[^"]*")"""
_NOTEBOOK = re.compile(rf"notebook\s*=\s*({_QUOTED})", re.IGNORECASE)
_NAME_LIKE = re.compile(rf"name\s+LIKE\s*({_QUOTED})", re.IGNORECASE)
_LIKE_TOKEN = re.compile(r"\\.|.", re.DOTALL)
_GLOB_BY_WILDCARD = {"%": "*", "_": "?"}
_EVENT_TERM = re.compile(
    rf"(?P<field>level|id|timestamp|event_type|update_id)\s*"
    rf"(?:(?P<sign>[<>]=?|=)\s*{_QUOTED}|in\s*\(\s*{_QUOTED}(?:\s*,\s*{_QUOTED})*\s*\))"
    r"(?:\s+AND\s+(?=\S)|$)",
    re.IGNORECASE,
)
_COMPARISONS = {"=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Ordering(NamedTuple):
    """An ordering is the field that a listing is sorted by, and the direction."""

    field: str
    is_descending: bool


def ordering(order_by: list[str], fields: tuple[str, ...]) -> Ordering:
    """Reads entries such as `id desc`. The first decides, and an id settles its ties."""
    orderings = []
    for entry in order_by:
        field, _, direction = " ".join(entry.lower().split()).partition(" ")
        if field not in fields or direction not in ("", "asc", "desc"):
            raise InvalidParameter(f"Invalid order_by. It must be {' or '.join(fields)}, and then asc or desc.")
        orderings.append(Ordering(field, direction == "desc"))
    return orderings[0]


def pipeline_filter(text: str) -> Condition:
    text = text.strip()
    if not text:
        return lambda spec: True
    if found := _NOTEBOOK.fullmatch(text):
        path = _unquoted(found[1])
        return lambda spec: any(each.get("notebook", {}).get("path") == path for each in spec.get("libraries", []))
    if found := _NAME_LIKE.fullmatch(text):
        pattern = "".join(map(_as_glob, _LIKE_TOKEN.findall(_unquoted(found[1]).lower())))
        return lambda spec: fnmatchcase(spec["name"].lower(), pattern)
    raise InvalidParameter("Invalid filter. It must be notebook='<path>' or name LIKE '<pattern>'.")


def event_filter(text: str) -> Condition:
    text = text.strip()
    conditions = []
    position = 0
    while position < len(text):
        term = _EVENT_TERM.match(text, position)
        if term is None:
            raise InvalidParameter("Invalid filter. It must compare level, id or timestamp, with AND between terms.")
        values = [_unquoted(each) for each in re.findall(_QUOTED, term[0])]
        conditions.append(_event_condition(term["field"].lower(), term["sign"] or "=", values))
        position = term.end()
    return lambda event: all(condition(event) for condition in conditions)


def _event_condition(field: str, sign: str, values: list[str]) -> Condition:
    if field == "timestamp":
        times = [_time_of(value) for value in values]
        return lambda event: any(_COMPARISONS[sign](_time_of(event["timestamp"]), time) for time in times)
    if sign != "=":
        raise InvalidParameter(f"Invalid filter. {field} can only be compared with = or in.")
    return lambda event: (event["origin"] | event)[field] in values


def _time_of(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise InvalidParameter("Invalid filter. A timestamp must be such as 2026-01-01T00:00:00.000Z.") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _unquoted(text: str) -> str:
    return text[1:-1]


def _as_glob(token: str) -> str:
    """A token is one character of a LIKE pattern, after a backslash if it stands for itself."""
    if token in _GLOB_BY_WILDCARD:
        return _GLOB_BY_WILDCARD[token]
    character = token[-1]
    return f"[{character}]" if character in "*?[" else character
