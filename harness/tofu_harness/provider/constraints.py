"""Provider version constraints, as tofu reads them."""

import operator
import re
from collections.abc import Iterable

from fake_databricks.core.errors import SetupError

_TERM = re.compile(r"\s*(~>|>=|<=|!=|=|>|<)?\s*v?([0-9]+(?:\.[0-9]+){0,2})([-+][\w.+-]+)?\s*")
_OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}


def numbers(version: str) -> tuple[int, ...]:
    return (*map(int, re.findall("[0-9]+", version)[:3]), 0, 0, 0)[:3]


def allows(constraints: Iterable[str], version: str) -> bool:
    return all(_holds(term, numbers(version)) for constraint in constraints for term in constraint.split(","))


def _holds(term: str, version: tuple[int, ...]) -> bool:
    if not (parts := _TERM.fullmatch(term)):
        raise SetupError(f"'{term.strip()}' is not a version constraint")
    bound = numbers(parts[2])
    if parts[1] == "~>":
        fixed = max(parts[2].count("."), 1)
        return version >= bound and version[:fixed] == bound[:fixed]
    return bool(_OPERATORS[parts[1] or "="](version, bound))
