"""This module finds a resource that names what another makes, and does not wait for it. Only luck applies those."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tofu_harness.assume.creations import made_by
from tofu_harness.assume.needs import needs_of
from tofu_harness.assume.things import COVERED_URL, Key, Thing
from tofu_harness.module.places import without_keys
from tofu_harness.tofu.plan import Plan
from tofu_harness.tofu.state import Resource

_NEEDED_ONLY_LATER = ("path", "secret")
"""A job may be saved before its notebook or its secret is there."""


class MissingDependency(NamedTuple):
    address: str
    thing: Thing
    maker: str


def missing_dependencies(plan: Plan, state: Mapping[str, Resource]) -> Iterator[MissingDependency]:
    """The plan has the names that are written out, and the state after it has all that each resource waited for."""
    created = [plan[address] for address in plan.created if plan[address].type.startswith("databricks_")]
    makers: dict[Key, set[str]] = defaultdict(set)
    for change in created:
        for key in () if change.after.get("force") else made_by(change.type, change.after):
            makers[key].add(without_keys(change.address))
    for change in created:
        if change.address not in state:
            continue
        block = without_keys(change.address)
        waited_for = {block, *state[change.address].depends_on}
        for thing in needs_of("resource", change.type, change.after):
            blocks = {maker for key in _keys_of(thing) for maker in makers.get(key, ())}
            if blocks and waited_for.isdisjoint(blocks):
                yield MissingDependency(block, thing, min(blocks))


def _keys_of(thing: Thing) -> list[Key]:
    if thing.key.kind == COVERED_URL:
        folders = thing.key.name.split("/")
        return [Key(COVERED_URL, "/".join(folders[: depth + 1])) for depth in range(len(folders))]
    is_by_id = thing.argument.endswith("_id")
    return [] if is_by_id or thing.key.kind in _NEEDED_ONLY_LATER else [thing.key]
