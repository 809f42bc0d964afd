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
        gained, lost = _without_counterparts(after - self._before, self._before - after)
        grouped: dict[tuple[str, str, Direction], list[str]] = {}
        for each in self._worth_telling(gained, other_side=self._before):
            grouped.setdefault((self._who(each), _what(each), "gains"), []).append(each.name)
        for each in self._worth_telling(lost, other_side=after):
            grouped.setdefault((self._who(each), _what(each), "loses"), []).append(each.name)
        return sorted(
            PrivilegeChange(who, what, direction, sorted(set(names)))
            for (who, what, direction), names in grouped.items()
        )

    def _worth_telling(self, held: Set[HeldPrivilege], other_side: Set[HeldPrivilege]) -> Iterator[HeldPrivilege]:
        """Leaves out that the deployer owns an object which comes or goes."""
        objects = {key(each) for each in other_side for key in _KEYS_OF_AN_OBJECT}
        for each in held:
            is_a_creators = each.principal == self._deployer and each.name in _OF_A_CREATOR
            if not is_a_creators or any(key(each) in objects for key in _KEYS_OF_AN_OBJECT):
                yield each

    def _who(self, held: HeldPrivilege) -> str:
        display_name = self._display_names.get(held.principal)
        return f"{display_name} ({held.principal})" if display_name else held.principal

    def _service_principals(self) -> dict[str, str]:
        """Their name in a grant is an id, which tells a reader nothing."""
        with self._account.lock:
            documents = self._account.identity.directory.documents["ServicePrincipals"].values()
            return {document["applicationId"]: document.get("displayName", "") for document in documents}


def _by_id(held: HeldPrivilege) -> tuple[str, ...]:
    return (held.workspace, held.on.kind, "id", held.object_id) if held.object_id else _by_name(held)


def _by_name(held: HeldPrivilege) -> tuple[str, ...]:
    return held.workspace, held.on.kind, "name", held.on.name


_KEYS_OF_AN_OBJECT = (_by_id, _by_name)
"""An object counts as the same if it is renamed, and otherwise if it is replaced by one of its name."""


def _without_counterparts(
    gained: Set[HeldPrivilege], lost: Set[HeldPrivilege]
) -> tuple[set[HeldPrivilege], set[HeldPrivilege]]:
    """Each loss cancels at most one gain on the same object. Two objects may have one name."""
    really_gained = set(gained)
    really_lost = set(lost)
    for key in _KEYS_OF_AN_OBJECT:
        losses: dict[tuple[str, ...], list[HeldPrivilege]] = {}
        for each in really_lost:
            losses.setdefault((each.principal, each.name, *key(each)), []).append(each)
        for each in list(really_gained):
            if counterparts := losses.get((each.principal, each.name, *key(each))):
                really_gained.remove(each)
                really_lost.remove(counterparts.pop())
    return really_gained, really_lost


def _what(held: HeldPrivilege) -> str:
    if held.on.kind == "workspace":
        return f"workspace '{held.workspace}'" if held.workspace else "the workspace"
    what = str(held.on) if held.on.name else f"the {held.on}"
    return f"{what} in workspace '{held.workspace}'" if held.workspace else what
