"""This module reads a SCIM filter, such as `displayName eq "Data and Analytics" or not (externalId pr)`."""

import operator
import re
from collections.abc import Callable
from functools import partial
from typing import NoReturn

from fake_databricks.core.json_objects import Json
from fake_databricks.iam.scim_attributes import as_text, values_at
from fake_databricks.iam.scim_errors import ScimError

Condition = Callable[[Json], bool]

_MAX_QUOTED_LENGTH = 100
_MAX_DEPTH = 50
_TOKEN = re.compile(r"""\s*("(?:[^"\\]|\\.)*"|'[^']*'|[()]|[^\s()"'][^\s()]*)""", re.DOTALL)
_ATTRIBUTE = re.compile(r"[\w$]+(\.[\w$]+)?")
_ESCAPE = re.compile(r'\\(["\\])')
_COMPARISONS: dict[str, Callable[[str, str], bool]] = {
    "eq": operator.eq,
    "co": operator.contains,
    "sw": str.startswith,
    "ew": str.endswith,
    "gt": operator.gt,
    "ge": operator.ge,
    "lt": operator.lt,
    "le": operator.le,
}


def read_filter(text: str) -> Condition:
    """Gives the test that a filter stands for. Names, operators and values all ignore case."""
    return _FilterParser(text).whole()


def sought_value(text: str, attribute: str) -> str | None:
    """Gives the value of a filter that says only `attribute eq "value"`, which an index can answer."""
    equality = re.fullmatch(rf'{attribute} +eq +"([^"\\]*)"', text.strip(), re.IGNORECASE)
    return equality[1] if equality else None


class _FilterParser:
    """`and` binds more tightly than `or`."""

    def __init__(self, text: str) -> None:
        self._text = text.strip()
        self._position = 0

    def whole(self) -> Condition:
        condition = self._alternatives(depth=0)
        if self._position < len(self._text):
            self._fail()
        return condition

    def _alternatives(self, depth: int) -> Condition:
        conditions = [self._conjunction(depth)]
        while self._skip("or"):
            conditions.append(self._conjunction(depth))
        return lambda document: any(condition(document) for condition in conditions)

    def _conjunction(self, depth: int) -> Condition:
        conditions = [self._term(depth)]
        while self._skip("and"):
            conditions.append(self._term(depth))
        return lambda document: all(condition(document) for condition in conditions)

    def _term(self, depth: int) -> Condition:
        if depth > _MAX_DEPTH:
            self._fail()
        if self._skip("not"):
            return _negated(self._term(depth + 1))
        if not self._skip("("):
            return self._comparison()
        condition = self._alternatives(depth + 1)
        if not self._skip(")"):
            self._fail()
        return condition

    def _comparison(self) -> Condition:
        path = self._take()
        if not _ATTRIBUTE.fullmatch(path):
            self._fail()
        comparison = self._take().lower()
        if comparison == "pr":
            return partial(_is_present, path)
        if comparison == "ne":
            return _negated(partial(_compares, path, operator.eq, self._value()))
        if comparison not in _COMPARISONS:
            self._fail()
        return partial(_compares, path, _COMPARISONS[comparison], self._value())

    def _value(self) -> str:
        token = self._take()
        if token in ("(", ")"):
            self._fail()
        if token.startswith('"'):
            return as_text(_ESCAPE.sub(r"\1", token[1:-1]))
        return as_text(token[1:-1] if token.startswith("'") else token)

    def _take(self) -> str:
        token = _TOKEN.match(self._text, self._position)
        if token is None:
            self._fail()
        self._position = token.end()
        return token[1]

    def _skip(self, word: str) -> bool:
        token = _TOKEN.match(self._text, self._position)
        if token is None or token[1].lower() != word:
            return False
        self._position = token.end()
        return True

    def _fail(self) -> NoReturn:
        raise ScimError(f"The filter {self._text[:_MAX_QUOTED_LENGTH]} is not valid.")


def _negated(condition: Condition) -> Condition:
    return lambda document: not condition(document)


def _is_present(path: str, document: Json) -> bool:
    return any(value != "" for value in values_at(document, path))


def _compares(path: str, compare: Callable[[str, str], bool], wanted: str, document: Json) -> bool:
    """An attribute that is missing counts as empty."""
    return any(compare(as_text(value), wanted) for value in values_at(document, path) or [""])
