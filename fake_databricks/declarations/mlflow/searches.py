"""This module applies the `filter` and the `order_by` of MLflow's searches."""

import glob
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, NamedTuple

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json

_MAX_LENGTH = 5000
_TEXT = r"""'[^']*'|"[^"]*\""""
_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?"
_COLUMN = r"""(?:(?P<group>[a-z]+)\.)?(?P<key>`[^`]+`|"[^"]+"|[\w.]++)"""
_CONDITION = re.compile(
    rf"\s*{_COLUMN}\s*(?P<operator>!=|<=|>=|[=<>]|I?LIKE|IN)\s*(?P<value>{_TEXT}|\([^)]*\)|{_NUMBER})"
    r"(?:\s+AND\s+(?=\S)|\s*$)",
    re.IGNORECASE,
)
_ORDERING = re.compile(rf"\s*{_COLUMN}(?:\s+(?P<direction>ASC|DESC))?\s*", re.IGNORECASE)
_GROUPS = {"tag": "tags", "param": "params", "metric": "metrics", "attribute": "attributes"}


def _is_like(text: object, pattern: str) -> bool:
    return fnmatchcase(str(text), glob.escape(pattern).replace("%", "*").replace("_", "?"))


_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "LIKE": lambda text, pattern: _is_like(text, str(pattern)),
    "ILIKE": lambda text, pattern: _is_like(str(text).lower(), str(pattern).lower()),
}


class _Column(NamedTuple):
    """A column is an attribute of the objects, or one key of their `tags`, `params` or `metrics`."""

    group: str
    key: str

    def of(self, item: Json) -> Any:
        if self.group == "attributes":
            return item.get(self.key)
        return next((pair.get("value") for pair in item.get(self.group, ()) if pair["key"] == self.key), None)


def search(
    items: Iterable[Json],
    columns: Sequence[str],
    conditions: str,
    order_by: Sequence[str],
    *,
    like_is_partial: bool = False,
) -> list[Json]:
    """Gives the items that pass, in order. Ties keep their order, and an item that lacks a column comes last.

    `columns` are those that may be named, such as `name` and `tags.<key>`. With `like_is_partial`, a LIKE pattern
    that has no `%` may match any part of a text.
    """
    tests = list(_read_conditions(conditions, columns, like_is_partial))
    found = [item for item in items if all(test(item) for test in tests)]
    for text in reversed(order_by):
        ordering = _ORDERING.fullmatch(text[:_MAX_LENGTH])
        if not ordering:
            raise InvalidParameter("Invalid order_by. Give a column, and then ASC or DESC.")
        column = _read_column(ordering, columns)
        with_value = [item for item in found if column.of(item) is not None]
        with_value.sort(key=column.of, reverse=(ordering["direction"] or "").upper() == "DESC")
        found = with_value + [item for item in found if column.of(item) is None]
    return found


def in_view(lifecycle_stage: str, view_type: str) -> bool:
    return view_type == "ALL" or (lifecycle_stage == "deleted") == (view_type == "DELETED_ONLY")


def _read_conditions(text: str, columns: Sequence[str], like_is_partial: bool) -> Iterator[Callable[[Json], bool]]:
    rest = text.strip()
    while rest:
        condition = _CONDITION.match(rest) if len(rest) <= _MAX_LENGTH else None
        if not condition or condition["value"].startswith("(") != (condition["operator"].upper() == "IN"):
            raise InvalidParameter("Invalid filter. Give conditions such as name = 'churn', joined by AND.")
        operator_name = condition["operator"].upper()
        written = condition["value"]
        if like_is_partial and operator_name.endswith("LIKE") and "%" not in written:
            written = f"'%{written[1:-1]}%'"
        yield partial(_holds, _read_column(condition, columns), operator_name, written)
        rest = rest[condition.end() :]


def _read_column(found: re.Match[str], columns: Sequence[str]) -> _Column:
    group = _GROUPS.get((found["group"] or "attribute").lower().removesuffix("s"))
    key = found["key"].strip('`"')
    if group is None or (key if group == "attributes" else f"{group}.<key>") not in columns:
        raise InvalidParameter(f"Invalid column '{key}'. It must be one of {', '.join(columns)}.")
    return _Column(group, key)


def _holds(column: _Column, operator_name: str, written: str, item: Json) -> bool:
    value = column.of(item)
    if value is None:
        return False
    if operator_name == "IN":
        return str(value) in (text[1:-1] for text in re.findall(_TEXT, written))
    if written[0] in "'\"":
        return _OPERATORS[operator_name](str(value), written[1:-1])
    if isinstance(value, str):
        raise InvalidParameter(f"The value for '{column.key}' must be in quotes.")
    return _OPERATORS[operator_name](value, float(written))
