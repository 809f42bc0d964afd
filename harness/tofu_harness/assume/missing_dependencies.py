"""This module finds a resource that names what another makes, and does not wait for it. Only luck applies those."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tofu_harness.assume.creations import made_by
from tofu_harness.assume.needs import needs_of
from tofu_harness.assume.things import COVERED_URL, Key, Thing
from tofu_harness.module.places import without_keys
from tofu_harness.tofu.plan import Plan
from tofu_harness.tofu.state import Resource, workspace_id_in

_NEEDED_ONLY_LATER = ("path", "secret")
"""A job may be saved before its notebook or its secret is there."""


class MissingDependency(NamedTuple):
    address: str
    needed: str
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
                yield MissingDependency(block, str(thing), min(blocks))
        if change.type == "databricks_metastore_data_access":
            blocks = _assignments_of(workspace_id_in(state[change.address].values), plan, state)
            if blocks and waited_for.isdisjoint(blocks):
                yield MissingDependency(block, "the assignment of its workspace", min(blocks))


def _assignments_of(workspace_id: str | None, plan: Plan, state: Mapping[str, Resource]) -> set[str]:
    new = [state[address] for address in plan.created if address in state]
    assignments = [each for each in new if each.type == "databricks_metastore_assignment"]
    return {without_keys(each.address) for each in assignments if str(each.values["workspace_id"]) == workspace_id}


def _keys_of(thing: Thing) -> list[Key]:
    if thing.key.kind == COVERED_URL:
        folders = thing.key.name.split("/")
        return [Key(COVERED_URL, "/".join(folders[: depth + 1])) for depth in range(len(folders))]
    is_by_id = thing.argument.endswith("_id")
    return [] if is_by_id or thing.key.kind in _NEEDED_ONLY_LATER else [thing.key]
