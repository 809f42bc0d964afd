"""This module says who gains and who loses which privilege, from what the fake held before and after an apply."""

from collections.abc import Iterator, Set
from dataclasses import asdict, dataclass
from typing import Literal

from fake_databricks import FakeDatabricks
from fake_databricks.core.masking import escape_unprintable
from fake_databricks.core.privileges import HeldPrivilege
from tofu_harness.check.report import Step

Direction = Literal["gains", "loses"]

_OF_A_CREATOR = ("OWNER", "MANAGE", "CAN_MANAGE")
_MAX_SHOWN = 20


@dataclass(frozen=True, order=True)
class PrivilegeChange:
    """This is all that one principal gains, or loses, on one object. Its fields are the keys of the JSON report."""

    principal: str
    on: str
    change: Direction
    privileges: list[str]

    def __str__(self) -> str:
        return escape_unprintable(f"{self.principal} {self.change} {', '.join(self.privileges)} on {self.on}")


class PrivilegeWatch:
    """Make this before an apply. The fake is asked, and not the plan, since a grant may take another's away."""

    def __init__(self, fake: FakeDatabricks, deployer: str) -> None:
        self._account = fake.account
        self._deployer = deployer
        self._before = self._account.privileges()
        self._display_names = self._service_principals()

    def report_in(self, step: Step, *, as_text_too: bool) -> None:
        changes = self._changes()
        step.data["privileges"] = list(map(asdict, changes))
        if as_text_too:
            step.details += map(str, changes[:_MAX_SHOWN])
            if len(changes) > _MAX_SHOWN:
                step.details.append(
                    f"... and {len(changes) - _MAX_SHOWN} more changes of privileges, which --json lists."
                )

    def _changes(self) -> list[PrivilegeChange]:
        after = self._account.privileges()
        self._display_names |= self._service_principals()
        grouped: dict[tuple[str, str, Direction], list[str]] = {}
        for each in self._only_in(after, self._before):
            grouped.setdefault((self._who(each), _what(each), "gains"), []).append(each.name)
        for each in self._only_in(self._before, after):
            grouped.setdefault((self._who(each), _what(each), "loses"), []).append(each.name)
        return sorted(
            PrivilegeChange(who, what, direction, sorted(set(names)))
            for (who, what, direction), names in grouped.items()
        )

    def _only_in(self, one: Set[HeldPrivilege], other: Set[HeldPrivilege]) -> Iterator[HeldPrivilege]:
        """An object counts as the same if it is renamed, and also if it is replaced by one of its name."""
        held_in_other = {(each.principal, each.name, key) for each in other for key in _keys_of(each)}
        objects_in_other = {key for each in other for key in _keys_of(each)}
        for each in one - other:
            if any((each.principal, each.name, key) in held_in_other for key in _keys_of(each)):
                continue
            is_a_creators = each.principal == self._deployer and each.name in _OF_A_CREATOR
            if not is_a_creators or not objects_in_other.isdisjoint(_keys_of(each)):
                yield each

    def _who(self, held: HeldPrivilege) -> str:
        display_name = self._display_names.get(held.principal)
        return f"{display_name} ({held.principal})" if display_name else held.principal

    def _service_principals(self) -> dict[str, str]:
        """Their name in a grant is an id, which tells a reader nothing."""
        with self._account.lock:
            documents = self._account.identity.directory.documents["ServicePrincipals"].values()
            return {document["applicationId"]: document.get("displayName", "") for document in documents}


def _keys_of(held: HeldPrivilege) -> Iterator[tuple[str, ...]]:
    yield held.workspace, held.on.kind, "name", held.on.name
    if held.object_id:
        yield held.workspace, held.on.kind, "id", held.object_id


def _what(held: HeldPrivilege) -> str:
    if held.on.kind == "workspace":
        return f"workspace '{held.workspace}'" if held.workspace else "the workspace"
    what = str(held.on) if held.on.name else f"the {held.on}"
    return f"{what} in workspace '{held.workspace}'" if held.workspace else what
