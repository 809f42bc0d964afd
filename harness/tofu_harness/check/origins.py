"""This module finds the resource that a refusal or a finding is about, and its line in the user's files."""

from collections.abc import Callable, Iterable, Iterator

from fake_databricks.core.json_objects import Json
from fake_databricks.core.rules import Subject
from tofu_harness.check.leftovers import held_by, kinds_of
from tofu_harness.check.lines import line_of, mentions, quoted_attributes
from tofu_harness.module.places import Place, Places, without_keys
from tofu_harness.tofu.plan import Plan
from tofu_harness.tofu.state import Resource

_NAMING_ATTRIBUTES = ("id", "path", "name")


class Origins:
    """These are the resources of one version: those that its plan has, and those that its state holds."""

    def __init__(
        self, places: Places, plan: Plan | None, state: Iterable[Resource], mask: Callable[[Json], Json] = dict
    ) -> None:
        """The fake has masked the problems that it reports, so `mask` must do the same to the values."""
        self._places = places
        self.resources = {resource.address: resource for resource in state}
        for change in plan.resources.values() if plan else ():
            if change.moved_from:
                self.resources.pop(change.moved_from, None)
            # The plan has what was sent, even if that was refused. The state has the ids, and what was computed.
            in_state = self.resources.get(change.address)
            values = in_state.values if in_state else change.before
            if not in_state or (change.action != "create" and in_state.values == change.before):
                values = values | change.after
            self.resources[change.address] = Resource(change.address, change.type, values, ())
        self.resources = {address: each._replace(values=mask(each.values)) for address, each in self.resources.items()}
        self._by_name: dict[str, list[Resource]] = {}
        for resource in self.resources.values():
            for name in set(_names_of(resource)):
                self._by_name.setdefault(name, []).append(resource)

    def likeliest(self, subject: Subject, problem: str) -> list[str]:
        """Gives the address of the resource that a problem is about, or of several if it fits them equally."""
        named = self._by_name.get(_comparable(subject.name), [])
        candidates = [resource for resource in named if _stands_for(resource, subject.kind)]
        evidence = {resource.address: _evidence(problem, resource) for resource in candidates}
        most = max(evidence.values(), default=None)
        return [address for address, count in evidence.items() if count == most]

    def of_subject(self, subject: Subject, problem: str) -> Place:
        likeliest = self.likeliest(subject, problem)
        if len(likeliest) == 1:
            return self.of_address(likeliest[0], problem)
        blocks = set(map(without_keys, likeliest))
        if len(blocks) == 1:
            return self.of_address(likeliest[0], problem)._replace(address=blocks.pop())
        return Place()

    def of_address(self, address: str, problem: str) -> Place:
        block = self._places.block_at(address)
        if not block:
            return Place(address)
        if not block.written:
            return Place(address, block.file)
        resource = self.resources.get(address)
        return Place(address, block.file, line_of(problem, block.written, resource.values if resource else {}))


def _evidence(problem: str, resource: Resource) -> tuple[int, int]:
    """Tells resources of one name apart: by the values that the problem quotes, then by the fields that it names."""
    named = [name for name, value in resource.values.items() if value and "_" in name and mentions(problem, name)]
    return len(quoted_attributes(problem, resource.values)), len(named)


def _stands_for(resource: Resource, kind: str) -> bool:
    kinds = {*kinds_of(resource.type), *(held_kind for held_kind, _ in held_by(resource))}
    kinds.add(resource.type.removeprefix("databricks_"))
    return kind.replace("_", " ") in {each.replace("_", " ") for each in kinds}


def _names_of(resource: Resource) -> Iterator[str]:
    values = resource.values
    for attribute, value in values.items():
        if value and isinstance(value, str) and attribute.rpartition("_")[2] in _NAMING_ATTRIBUTES:
            yield _comparable(value)
    # A securable that was never made has no id, which is its full name.
    parts = [values.get(attribute) for attribute in ("catalog_name", "schema_name", "name")]
    if full_name := ".".join(part for part in parts if isinstance(part, str) and part):
        yield _comparable(full_name)
    for _, name in held_by(resource):
        yield _comparable(name)


def _comparable(name: str) -> str:
    return name.lower().removeprefix("/workspace")
