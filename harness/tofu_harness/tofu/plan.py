"""This module reads the output of `tofu show -json` into a plan that a test can assert on."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from fake_databricks.core.errors import SetupError
from fake_databricks.core.json_objects import Json
from fake_databricks.core.masking import Masker
from tofu_harness.errors import CheckFailed
from tofu_harness.module.configuration import short_source
from tofu_harness.tofu.differences import SENSITIVE, UNKNOWN, Difference, attribute_path, differences_in

PlanAction = Literal["create", "update", "replace", "delete", "forget", "no-op"]

_SIGNS: dict[PlanAction, str] = {
    "create": "+",
    "update": "~",
    "delete": "-",
    "replace": "-/+",
    "forget": ".",
    "no-op": " ",
}
_COUNTS = re.compile(r"\s*\+([0-9]{1,9})[\s,]*~([0-9]{1,9})[\s,]*-([0-9]{1,9})\s*")
_MAX_SHOWN_LENGTH = 200


@dataclass(frozen=True)
class Change:
    """A change is what a plan does to one resource."""

    address: str
    """The resource's address, such as `databricks_job.nightly`."""
    type: str
    """The resource's type, such as `databricks_job`."""
    action: PlanAction
    """`create`, `update`, `replace`, `delete`, `forget` or `no-op`."""
    attributes: dict[str, Difference]
    """The attributes that change, by path, such as `task[0].dbt_task[0].schema`. Sensitive values are masked."""
    replace_paths: tuple[str, ...] = ()
    """The paths of the attributes that force a replacement."""
    reason: str | None = None
    """Tofu's reason for the action, if it gives one, such as `replace_because_tainted`."""
    imported: str | None = None
    """The id from which the plan imports the resource, if it does."""
    moved_from: str | None = None
    """The resource's previous address, if the plan moves it."""
    before: Json = field(default_factory=dict, repr=False, compare=False)
    """The resource's values before the change. Sensitive ones are not masked here."""
    after: Json = field(default_factory=dict, repr=False, compare=False)
    """The resource's known values after the change. Sensitive ones are not masked here."""
    attributes_by_name: dict[str, Difference] = field(default_factory=dict, repr=False, compare=False)
    """An update's `attributes` with blocks by their names, as in `task["load"]`. It is empty if that is the same."""

    def to_json(self) -> Json:
        """Returns the change as reports hold it. `before` and `after` are left out, since they may hold secrets."""
        by_name = {"attributes_by_name": _to_json(self.attributes_by_name)} if self.attributes_by_name else {}
        return {
            "address": self.address,
            "type": self.type,
            "action": self.action,
            "attributes": _to_json(self.attributes),
            **by_name,
            "replace_paths": list(self.replace_paths),
            "reason": self.reason,
            "imported": self.imported,
            "moved_from": self.moved_from,
        }

    def describe(self, *, by_name: bool = False) -> str:
        """Returns the change as text: a headline and, for an update or a replacement, a line for each attribute.

        With `by_name`, an update's lines are those of `attributes_by_name`, if it has any.
        """
        lines = [self._headline()]
        if self.action == "update":
            uses_names = by_name and self.attributes_by_name
            lines += self._update_lines(self.attributes_by_name if uses_names else self.attributes)
        elif self.action == "replace":
            lines += self._replacement_lines()
        return "\n    ".join(lines)

    def _headline(self) -> str:
        notes: list[str] = []
        if self.action != "no-op":
            notes.append(self.action)
        if self.imported is not None:
            notes.append(f"import {self.imported}")
        if self.moved_from:
            notes.append(f"moved from {self.moved_from}")
        if self.action == "replace" and self.reason and not self.replace_paths:
            notes.append(self.reason.replace("_", " "))
        return f"{_SIGNS[self.action]} {self.address} ({', '.join(notes)})"

    def _update_lines(self, attributes: dict[str, Difference]) -> list[str]:
        lines = []
        unknown_paths = []
        for path, difference in attributes.items():
            if difference.after == UNKNOWN and not self._forces_replacement(path):
                unknown_paths.append(path)
            else:
                lines.append(self._attribute_line(path, difference))
        if unknown_paths:
            lines.append(f"known after apply: {', '.join(unknown_paths)}")
        return lines

    def _replacement_lines(self) -> list[str]:
        """A replacement resets every computed attribute. Those are left out, as they would bury its cause."""
        return [
            self._attribute_line(path, difference)
            for path, difference in self.attributes.items()
            if self._forces_replacement(path) or difference.after not in (None, UNKNOWN)
        ]

    def _attribute_line(self, path: str, difference: Difference) -> str:
        line = f"{path}: {_shown(difference.before)} -> {_shown(difference.after)}"
        if self._forces_replacement(path):
            line += " (forces replacement)"
        return line

    def _forces_replacement(self, path: str) -> bool:
        return any(path == outer or path.startswith((f"{outer}.", f"{outer}[")) for outer in self.replace_paths)


@dataclass(frozen=True, repr=False)
class Plan:
    """A plan is what tofu would do to each resource. `plan[address]` gives the `Change` of one of them."""

    resources: dict[str, Change]
    """Every managed resource, changed or not, by address."""
    drift: dict[str, Change]
    """What changed outside tofu since the last apply, by address."""
    provider: str = ""
    """The Databricks provider that made the plan, in words."""
    file: Path | None = field(default=None, compare=False)
    """The saved plan, which `Tofu.apply` gives to tofu."""
    stood_in: dict[str, Change] = field(default_factory=dict)
    """The resources that the stand-in serves, by address. They are not checked, and no other member counts them."""

    @classmethod
    def from_json(
        cls,
        document: Json,
        provider: str = "",
        file: Path | None = None,
        stood_in: Collection[str] = (),
        masker: Masker | None = None,
    ) -> "Plan":
        """Reads the document that `tofu show -json` prints for a saved plan. `stood_in` names providers.

        `masker` hides the secrets that the plan does not mark.
        """
        masker = masker or Masker()
        real: list[Json] = []
        unchecked: list[Json] = []
        for entry in document.get("resource_changes", []):
            (unchecked if short_source(entry.get("provider_name", "")) in stood_in else real).append(entry)
        not_checked = _read_changes(unchecked, masker)
        reported_drift = _read_changes(document.get("resource_drift", []), masker)
        drift = {
            address: change
            for address, change in reported_drift.items()
            if _is_real_drift(change) and address not in not_checked
        }
        return cls(_read_changes(real, masker), drift, provider, file, not_checked)

    def __getitem__(self, address: str) -> Change:
        if address in self.stood_in:
            raise KeyError(f"{address} is stood in for, so it is not checked. It is in `stood_in`")
        if address not in self.resources:
            raise KeyError(f"{address} is not in the plan, which has: {', '.join(self.resources)}")
        return self.resources[address]

    def __repr__(self) -> str:
        return f"<Plan {self.counts} on {self.provider}>"

    def _addresses_with(self, action: PlanAction) -> list[str]:
        return [address for address, change in self.resources.items() if change.action == action]

    @property
    def created(self) -> list[str]:
        """These are the addresses of the new resources. A replaced one is not among them."""
        return self._addresses_with("create")

    @property
    def updated(self) -> list[str]:
        """These are the addresses of the resources that are changed in place."""
        return self._addresses_with("update")

    @property
    def replaced(self) -> list[str]:
        """These are the addresses of the resources that are destroyed and created again."""
        return self._addresses_with("replace")

    @property
    def destroyed(self) -> list[str]:
        """These are the addresses of the resources that are destroyed. A replaced one is not among them."""
        return self._addresses_with("delete")

    @property
    def forgotten(self) -> list[str]:
        """These are the addresses of the resources that leave the state and stay in the workspace."""
        return self._addresses_with("forget")

    @property
    def imported(self) -> list[str]:
        """These are the addresses of the resources that are imported."""
        return [address for address, change in self.resources.items() if change.imported is not None]

    @property
    def moved(self) -> dict[str, str]:
        """This maps the old address of each moved resource to its new one."""
        return {change.moved_from: address for address, change in self.resources.items() if change.moved_from}

    @property
    def changes(self) -> list[Change]:
        """These are the changes that do something, be it only an import or a move."""
        return [change for change in self.resources.values() if _does_something(change)]

    @property
    def empty(self) -> bool:
        """This is true if the plan does nothing to any resource."""
        return not self.changes

    @property
    def counts(self) -> str:
        """This is how many resources are added, changed and destroyed, such as `+2 ~0 -1`.

        As in tofu's own output, a replacement counts as one to add and one to destroy.
        """
        to_add = len(self.created) + len(self.replaced)
        to_destroy = len(self.destroyed) + len(self.replaced)
        return _format_counts(to_add, len(self.updated), to_destroy)

    @property
    def summary(self) -> str:
        """This is `counts`, with any imports, moves and forgotten resources, such as `+2 ~0 -0, 1 to import`."""
        parts = [self.counts]
        if self.imported:
            parts.append(f"{len(self.imported)} to import")
        if self.moved:
            parts.append(f"{len(self.moved)} to move")
        if self.forgotten:
            parts.append(f"{len(self.forgotten)} to forget")
        return ", ".join(parts)

    def describe(self) -> str:
        """Returns every change as text, or `no changes`."""
        return "\n".join(change.describe() for change in self.changes) or "no changes"

    def to_json(self) -> Json:
        """Returns the counts and the changes, as reports hold them. Sensitive values are masked."""
        return {"counts": self.counts, "changes": [change.to_json() for change in self.changes]}

    def expect(self, counts: str) -> "Plan":
        """Returns this plan if it has these counts, such as `+2 ~0 -0`. Otherwise `CheckFailed` lists its changes."""
        expected = parse_counts(counts)
        if self.counts != expected:
            planner = self.provider or "tofu"
            raise CheckFailed(f"expected {expected}, but {planner} plans {self.summary}:\n{self.describe()}")
        return self


def parse_counts(text: str) -> str:
    """Returns counts that a user wrote, such as `+2, ~0, -0`, spelt as `Plan.counts` spells them."""
    match = _COUNTS.fullmatch(text)
    if not match:
        raise SetupError(f"'{text}' is not a plan's counts: write them as '+2 ~0 -0'")
    to_add, to_change, to_destroy = map(int, match.groups())
    return _format_counts(to_add, to_change, to_destroy)


def _format_counts(to_add: int, to_change: int, to_destroy: int) -> str:
    return f"+{to_add} ~{to_change} -{to_destroy}"


def _to_json(attributes: dict[str, Difference]) -> Json:
    return {path: difference._asdict() for path, difference in attributes.items()}


def _shown(value: object) -> str:
    text = str(value) if value in (UNKNOWN, SENSITIVE) else json.dumps(value, ensure_ascii=False)
    if len(text) > _MAX_SHOWN_LENGTH:
        return text[:_MAX_SHOWN_LENGTH] + "..."
    return text


def _does_something(change: Change) -> bool:
    return change.action != "no-op" or change.imported is not None or bool(change.moved_from)


def _is_real_drift(change: Change) -> bool:
    """The provider turns null into an empty value on the first refresh, though nobody has changed anything."""
    if change.action == "delete":
        return True
    return any(difference.before or difference.after for difference in change.attributes.values())


def _read_changes(entries: list[Json], masker: Masker) -> dict[str, Change]:
    changes = [_read_change(entry, masker) for entry in entries if entry["mode"] == "managed"]
    return {change.address: change for change in changes}


def _read_change(entry: Json, masker: Masker) -> Change:
    change = entry["change"]
    address = entry["address"]
    if "deposed" in entry:
        address += f" (deposed {entry['deposed']})"
    action = _single_action(change["actions"])
    attributes = differences_in(change, masker)
    by_name = differences_in(change, masker, by_name=True) if action == "update" else attributes
    return Change(
        address=address,
        type=entry["type"],
        action=action,
        attributes=attributes,
        attributes_by_name=by_name if by_name != attributes else {},
        replace_paths=tuple(
            sorted(masker.mask_name(attribute_path(steps)) for steps in change.get("replace_paths", ()))
        ),
        reason=entry.get("action_reason"),
        imported=masker.mask_name(change["importing"].get("id", "")) if "importing" in change else None,
        moved_from=entry.get("previous_address"),
        before=change["before"] or {},
        after=change["after"] or {},
    )


def _single_action(actions: list[PlanAction]) -> PlanAction:
    """Tofu writes a replacement as two actions, a delete and a create, in either order."""
    return "replace" if len(actions) == 2 else actions[0]
