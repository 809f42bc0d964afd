"""This module holds what a module's text shows about one value."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Flag, auto
from typing import Any

ITEM = "[]"
"""After the path of an argument, this stands for an item of it."""
_MAX_DEPTH = 12
"""Modules that refer to each other in a circle would otherwise make a usage grow for ever."""


class Sign(Flag):
    """A sign is one thing that a use of a value gives away."""

    NONE = 0
    TEXT = auto()
    NUMBER = auto()
    BOOL = auto()
    LIST = auto()
    MAP = auto()
    OBJECT = auto()
    REPEATS = auto()
    """It is a resource's `for_each`, so it is a map or a set."""
    CIDR = auto()
    BASE64 = auto()
    TIMESTAMP = auto()
    FILE = auto()
    TESTED = auto()
    """The module reckons with its being empty."""
    ESCAPES = auto()
    """It goes where we cannot see what is read of it."""
    HOLDS = auto()
    """It is a condition that should be true."""
    FAILS = auto()
    PROBED = auto()
    """An error in it is caught."""
    HAS_FALLBACK = auto()
    """A read of it does without it, as `lookup` and `try` do."""
    NEEDED = auto()
    """A read of it has no fallback."""
    REQUIRED = auto()
    """A provider has refused to do without it."""
    MAKES = auto()
    """It is a `count` or a `for_each` that should make something."""


@dataclass
class Usage:
    """A usage is all that the uses of a value ask of it, and of its parts."""

    signs: Sign = Sign.NONE
    declared: Sign = Sign.NONE
    """This is the kind that a variable's type gives it."""
    fields: dict[str, "Usage"] = field(default_factory=dict)
    """Those of a tuple go by their positions."""
    is_optional: bool = False
    """Whether a type lets its object leave this field out."""
    element: "Usage | None" = None
    key: "Usage | None" = None
    decoded: "Usage | None" = None
    """This is the usage of the JSON in a text."""
    arguments: list[str] = field(default_factory=list)
    """The whole value goes into these, such as `databricks_job.task.existing_cluster_id`."""
    choices: list[tuple[Any, ...]] = field(default_factory=list)
    """It should be among each of these. The earlier ones count for more."""
    patterns: list[str] = field(default_factory=list)
    """Each of these regular expressions must find something in it."""
    least: float | None = None
    most: float | None = None
    least_length: int = 0
    most_length: int | None = None

    @property
    def may_be_left_out(self) -> bool:
        """Whether an object does as well without this field."""
        if self.least_length or self.has(Sign.REQUIRED):
            return False
        is_needed = self.has(Sign.NEEDED | Sign.MAKES) or (True,) in self.choices
        return self.is_optional or (self.has(Sign.HAS_FALLBACK) and not is_needed)

    def has(self, signs: Sign) -> bool:
        return bool(self.signs & signs)

    def at(self, *names: str) -> "Usage":
        """Returns the usage of a field, or of a field's field. It is empty if nothing reads that."""
        usage = self
        for name in names:
            usage = usage.fields.get(name) or Usage()
        return usage

    def of_any_element(self) -> "Usage":
        """`x["a"]` and `x[*]` both use an element of `x`."""
        return merged([self.element, *self.fields.values()])

    def add(self, other: "Usage", depth: int = 0) -> bool:
        """Takes in a copy of what another use asks for, and says whether any of it was new."""
        if depth > _MAX_DEPTH:
            return False
        before = self._own_facts()
        self.signs |= other.signs
        if not self.declared:
            self.declared = other.declared
        self.is_optional |= other.is_optional
        self.arguments += [each for each in other.arguments if each not in self.arguments]
        self.choices += [each for each in other.choices if each not in self.choices]
        self.patterns += [each for each in other.patterns if each not in self.patterns]
        self.least = max(_given(self.least, other.least), default=None)
        self.most = min(_given(self.most, other.most), default=None)
        self.least_length = max(self.least_length, other.least_length)
        if other.most_length is not None and (self.most_length is None or other.most_length < self.most_length):
            self.most_length = other.most_length

        pairs = [(self.fields.setdefault(name, Usage()), inner) for name, inner in list(other.fields.items())]
        if other.element:
            self.element = self.element or Usage()
            pairs.append((self.element, other.element))
        if other.key:
            self.key = self.key or Usage()
            pairs.append((self.key, other.key))
        if other.decoded:
            self.decoded = self.decoded or Usage()
            pairs.append((self.decoded, other.decoded))
        news = [own.add(inner, depth + 1) for own, inner in pairs]
        return any(news) or self._own_facts() != before

    def _own_facts(self) -> tuple[object, ...]:
        sizes = map(len, (self.fields, self.arguments, self.choices, self.patterns))
        parts = map(bool, (self.element, self.key, self.decoded))
        bounds = (self.least, self.most, self.least_length, self.most_length)
        return (self.signs, self.declared, self.is_optional, *sizes, *parts, *bounds)


def merged(usages: Iterable[Usage | None]) -> Usage:
    total = Usage()
    for usage in usages:
        if usage:
            total.add(usage)
    return total


def _given(*numbers: float | None) -> list[float]:
    return [number for number in numbers if number is not None]
