"""This module checks a provider's version against constraints such as `~> 1.100, != 1.128.0`, as tofu does."""

import operator
import re
from collections.abc import Callable, Iterable

from fake_databricks.core.errors import SetupError

VersionNumbers = tuple[int, int, int]

_TERM = re.compile(r"\s*(?P<operator>~>|>=|<=|!=|=|>|<)?\s*v?(?P<bound>[0-9]+(?:\.[0-9]+){0,2})(?:[-+][\w.+-]+)?\s*")
_COMPARISONS: dict[str, Callable[[VersionNumbers, VersionNumbers], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}


def version_numbers(version: str) -> VersionNumbers:
    """Returns the major, minor and patch numbers. Those that are left out are 0."""
    numbers = [int(digits) for digits in re.findall("[0-9]+", version)]
    padded = [*numbers, 0, 0, 0]
    return padded[0], padded[1], padded[2]


def allows(constraints: Iterable[str], version: str) -> bool:
    """Says whether a version meets every constraint. A constraint may list several terms, with commas between."""
    numbers = version_numbers(version)
    return all(_meets(numbers, term) for constraint in constraints for term in constraint.split(","))


def _meets(version: VersionNumbers, term: str) -> bool:
    match = _TERM.fullmatch(term)
    if not match:
        raise SetupError(f"'{term.strip()}' is not a version constraint")
    bound = version_numbers(match["bound"])
    if match["operator"] == "~>":
        # Only the last number that is written may rise, and the major number never does.
        fixed_count = max(match["bound"].count("."), 1)
        return version >= bound and version[:fixed_count] == bound[:fixed_count]
    compare = _COMPARISONS[match["operator"] or "="]
    return compare(version, bound)
