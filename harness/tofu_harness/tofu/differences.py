"""This module compares a resource before and after a planned change, attribute by attribute."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from fake_databricks.core.json_objects import Json
from fake_databricks.core.masking import MASK, Masker

UNKNOWN = "(known after apply)"
SENSITIVE = "(sensitive)"

PathStep = str | int
"""A key of an object, or an index into a list."""


class Difference(NamedTuple):
    """A difference holds one attribute's value before and after a change.

    A value that tofu cannot know yet is `(known after apply)`, and one that it marks is `(sensitive)`.
    Any other secret is `***`, such as the provider's copy of a marked value.
    """

    before: Any
    after: Any


def differences_in(change: Json, masker: Masker) -> dict[str, Difference]:
    """Returns the attributes that differ in the `change` object of a JSON plan, by path."""
    before = change["before"] or {}
    after = change["after"] or {}
    if before == after and not change.get("after_unknown"):
        return {}
    resource = _PlannedValue(
        before=before,
        after=after,
        unknown=change.get("after_unknown"),
        before_sensitive=change.get("before_sensitive"),
        after_sensitive=change.get("after_sensitive"),
        # A resource is masked whole, since a value may be a secret by its neighbour, as after `--password`.
        shown_before=masker.mask(before),
        shown_after=masker.mask(after),
    )
    return {masker.mask_name(path): difference for path, difference in _differences((), resource)}


def attribute_path(steps: Iterable[PathStep]) -> str:
    """Joins steps into a path, such as `task[0].dbt_task[0].schema`."""
    parts = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps]
    return "".join(parts).removeprefix(".")


class _PlannedValue(NamedTuple):
    """A planned value is one place in a resource, as each of several parallel trees has it.

    In `unknown` and the sensitive trees, `True` marks the whole value, and an object or a list holds the marks of its
    parts.
    """

    before: Any
    after: Any
    unknown: Any
    before_sensitive: Any
    after_sensitive: Any
    shown_before: Any
    shown_after: Any

    @property
    def is_unknown(self) -> bool:
        return self.unknown is True

    @property
    def is_sensitive(self) -> bool:
        return self.before_sensitive is True or self.after_sensitive is True

    @property
    def is_collection(self) -> bool:
        return any(isinstance(side, dict | list) for side in (self.before, self.after, self.unknown))

    def steps_to_children(self) -> list[PathStep]:
        steps: list[PathStep] = []
        for side in (self.before, self.after, self.unknown):
            if isinstance(side, dict):
                steps.extend(side)
            elif isinstance(side, list):
                steps.extend(range(len(side)))
        return list(dict.fromkeys(steps))

    def child(self, step: PathStep) -> "_PlannedValue":
        return _PlannedValue(*(_child(tree, step) for tree in self))

    def differs(self) -> bool:
        if self.is_unknown:
            return True
        if self.is_collection and not self.before and not self.after:
            return False  # An empty collection and null mean the same.
        return bool(self.before != self.after)

    def masked_difference(self) -> Difference:
        before = _shown(self.before, self.shown_before)
        after = _shown(self.after, self.shown_after)
        # An object that becomes unknown is shown whole, so one secret anywhere in it hides all of it.
        had_sensitive_part = "true" in json.dumps(self.before_sensitive)
        if self.is_sensitive or had_sensitive_part:
            before = _masked(before)
            after = _masked(after)
        if self.is_unknown:
            after = UNKNOWN
        return Difference(before, after)


def _differences(steps: tuple[PathStep, ...], value: _PlannedValue) -> Iterator[tuple[str, Difference]]:
    if value.before == value.after and not value.unknown:
        return
    child_steps = value.steps_to_children()
    if child_steps and not value.is_sensitive and not value.is_unknown:
        for step in child_steps:
            yield from _differences((*steps, step), value.child(step))
    elif value.differs():
        yield attribute_path(steps), value.masked_difference()


def _child(tree: Any, step: PathStep) -> Any:
    if isinstance(tree, dict):
        return tree.get(step)
    if isinstance(tree, list) and isinstance(step, int) and step < len(tree):
        return tree[step]
    return None


def _shown(value: Any, masked: Any) -> Any:
    """The masked tree lacks a value whose key held a secret."""
    return MASK if masked is None and value is not None else masked


def _masked(value: object) -> str | None:
    return None if value is None else SENSITIVE
