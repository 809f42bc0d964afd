"""This module compares a resource before and after a planned change, attribute by attribute."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from fake_databricks.core.json_objects import Json
from fake_databricks.core.masking import MASK, Masker

UNKNOWN = "(known after apply)"
SENSITIVE = "(sensitive)"

_NAMES_OF_A_BLOCK = ("task_key", "job_cluster_key", "environment_key", "principal", "name", "key")
_COPY_OF_A_COLUMN = ".type_json"
"""The service writes this from a column's other attributes. A plan leaves it at the column's old position."""

PathStep = str | int
"""A key of an object, or an index into a list."""


class Difference(NamedTuple):
    """A difference holds one attribute's value before and after a change.

    A value that tofu cannot know yet is `(known after apply)`, and one that it marks is `(sensitive)`.
    Any other secret is `***`, such as the provider's copy of a marked value.
    """

    before: Any
    after: Any


def differences_in(change: Json, masker: Masker, *, by_name: bool = False) -> dict[str, Difference]:
    """Returns the attributes that differ in the `change` object of a JSON plan, by path.

    By position, an entry that leaves a list looks like a change to all that follow it. With `by_name`, blocks are
    compared by their names, as in `column["id"].type`, and such a list of plain values is shown whole.
    """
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
    return {masker.mask_name(path): difference for path, difference in _differences("", resource, by_name)}


def attribute_path(steps: Iterable[PathStep]) -> str:
    """Joins steps into a path, such as `task[0].dbt_task[0].schema`."""
    return "".join(map(_written, steps)).removeprefix(".")


def _written(step: PathStep) -> str:
    return f"[{step}]" if isinstance(step, int) else f".{step}"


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

    @property
    def is_resized_list_of_values(self) -> bool:
        if not (isinstance(self.before, list) and isinstance(self.after, list)) or self._hides_a_part():
            return False
        are_plain = not any(isinstance(entry, dict | list) for entry in (*self.before, *self.after))
        return are_plain and len(self.before) != len(self.after)

    def _hides_a_part(self) -> bool:
        return "true" in json.dumps([self.unknown, self.before_sensitive, self.after_sensitive])

    def children_by_name(self) -> dict[str, "_PlannedValue"]:
        """Pairs the blocks of a list by their names. It gives none if a block has no name."""
        old = _positions_by_name(self.shown_before, self.before_sensitive)
        new = _positions_by_name(self.shown_after, self.after_sensitive)
        if not old or not new:
            return {}
        if [name for name in old if name in new] != [name for name in new if name in old]:
            return {}  # A new order shows only by position.
        children = {}
        for name in old | new:
            was = self.child(old[name]) if name in old else _ABSENT
            will_be = self.child(new[name]) if name in new else _ABSENT
            children[f"[{json.dumps(name, ensure_ascii=False)}]"] = will_be._replace(
                before=was.before, before_sensitive=was.before_sensitive, shown_before=was.shown_before
            )
        return children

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


_ABSENT = _PlannedValue(None, None, None, None, None, None, None)


def _differences(path: str, value: _PlannedValue, by_name: bool) -> Iterator[tuple[str, Difference]]:
    if value.before == value.after and not value.unknown:
        return
    steps = value.steps_to_children()
    is_shown_whole = value.is_sensitive or value.is_unknown or (by_name and value.is_resized_list_of_values)
    if steps and not is_shown_whole:
        named = value.children_by_name() if by_name else {}
        children = named or {_written(step): value.child(step) for step in steps}
        for step, child in children.items():
            if not (by_name and _tells_nothing(step, child)):
                yield from _differences(path + step, child, by_name)
    elif value.differs():
        yield path.removeprefix("."), value.masked_difference()


def _tells_nothing(step: str, value: _PlannedValue) -> bool:
    """A provider writes an attribute of a block that is not set as null, or as an empty string."""
    is_blank = value.before in (None, "") and value.after in (None, "") and not value.unknown
    return step == _COPY_OF_A_COLUMN or is_blank


def _positions_by_name(blocks: Any, marks: Any) -> dict[str, int]:
    """Gives none unless each block has a name of its own, which is known and no secret."""
    if not isinstance(blocks, list) or not all(isinstance(block, dict) for block in blocks):
        return {}
    for attribute in _NAMES_OF_A_BLOCK:
        positions = {
            block[attribute]: position
            for position, block in enumerate(blocks)
            if isinstance(block.get(attribute), str) and not _is_marked(_child(marks, position), attribute)
        }
        if len(positions) == len(blocks):
            return positions
    return {}


def _is_marked(marks: Any, attribute: str) -> bool:
    return marks is True or _child(marks, attribute) is True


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
