"""A plan as a value, read from `tofu show -json`."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from fake_databricks.core.errors import SetupError
from fake_databricks.core.json_objects import Json
from tofu_harness.errors import CheckFailed

UNKNOWN = "(known after apply)"
SENSITIVE = "(sensitive)"
_SIGNS = {"create": "+", "update": "~", "delete": "-", "replace": "-/+", "forget": ".", "no-op": " "}
_SHOWN_LENGTH = 200


class Difference(NamedTuple):
    before: Any
    after: Any


@dataclass(frozen=True)
class Change:
    address: str
    type: str
    action: str
    """`create`, `update`, `replace`, `delete`, `forget` or `no-op`."""
    attributes: dict[str, Difference]
    """By path, such as `task[0].dbt_task[0].schema`."""
    replace_paths: tuple[str, ...] = ()
    reason: str | None = None
    imported: str | None = None
    moved_from: str | None = None
    before: Json = field(default_factory=dict, repr=False, compare=False)
    after: Json = field(default_factory=dict, repr=False, compare=False)
    """Its known values before and after the change. Sensitive ones are not masked here."""

    def to_json(self) -> Json:
        attributes = {path: difference._asdict() for path, difference in self.attributes.items()}
        shown = {name: value for name, value in vars(self).items() if name not in ("before", "after")}
        return shown | {"attributes": attributes, "replace_paths": list(self.replace_paths)}

    def describe(self) -> str:
        notes = [self.action] if self.action != "no-op" else []
        notes += [f"import {self.imported}"] if self.imported is not None else []
        notes += [f"moved from {self.moved_from}"] if self.moved_from else []
        notes += (
            [self.reason.replace("_", " ")]
            if self.action == "replace" and self.reason and not self.replace_paths
            else []
        )
        lines = [f"{_SIGNS[self.action]} {self.address} ({', '.join(notes)})"]
        unknown = []
        for path, (before, after) in self.attributes.items() if self.action in ("update", "replace") else ():
            forces = any(
                path == forcing or path.startswith((f"{forcing}.", f"{forcing}[")) for forcing in self.replace_paths
            )
            if after == UNKNOWN and not forces:
                unknown += [path] if self.action == "update" else []
            elif forces or self.action == "update" or after is not None:
                lines.append(
                    f"    {path}: {_shown(before)} -> {_shown(after)}" + (" (forces replacement)" if forces else "")
                )
        return "\n".join(lines + ([f"    known after apply: {', '.join(unknown)}"] if unknown else []))


def parse_counts(text: str) -> str:
    if not (counts := re.fullmatch(r"\s*\+([0-9]{1,9})[\s,]*~([0-9]{1,9})[\s,]*-([0-9]{1,9})\s*", text)):
        raise SetupError(f"'{text}' is not a plan's counts: write them as '+2 ~0 -0'")
    return "+{} ~{} -{}".format(*map(int, counts.groups()))


@dataclass(frozen=True, repr=False)
class Plan:
    resources: dict[str, Change]
    """Every managed resource, changed or not."""
    drift: dict[str, Change]
    """What changed outside tofu since the last apply."""
    provider: str = ""
    file: Path | None = field(default=None, compare=False)

    @classmethod
    def from_json(cls, document: Json, provider: str = "", file: Path | None = None) -> "Plan":
        drift = {
            address: change
            for address, change in _changes(document.get("resource_drift", [])).items()
            # The provider turns null into empty on the first refresh, which is nobody's doing.
            if change.action == "delete" or any(before or after for before, after in change.attributes.values())
        }
        return cls(_changes(document.get("resource_changes", [])), drift, provider, file)

    def __getitem__(self, address: str) -> Change:
        if address not in self.resources:
            raise KeyError(f"{address} is not in the plan, which has: {', '.join(self.resources)}")
        return self.resources[address]

    def __repr__(self) -> str:
        return f"<Plan {self.counts} on {self.provider}>"

    def _doing(self, action: str) -> list[str]:
        return [address for address, change in self.resources.items() if change.action == action]

    @property
    def created(self) -> list[str]:
        return self._doing("create")

    @property
    def updated(self) -> list[str]:
        return self._doing("update")

    @property
    def replaced(self) -> list[str]:
        return self._doing("replace")

    @property
    def destroyed(self) -> list[str]:
        return self._doing("delete")

    @property
    def forgotten(self) -> list[str]:
        return self._doing("forget")

    @property
    def imported(self) -> list[str]:
        return [address for address, change in self.resources.items() if change.imported is not None]

    @property
    def moved(self) -> dict[str, str]:
        """From the old address to the new one."""
        return {change.moved_from: address for address, change in self.resources.items() if change.moved_from}

    @property
    def changes(self) -> list[Change]:
        return [c for c in self.resources.values() if c.action != "no-op" or c.imported is not None or c.moved_from]

    @property
    def empty(self) -> bool:
        return not self.changes

    @property
    def counts(self) -> str:
        """As tofu prints them: a replacement is one to add and one to destroy."""
        replaced = len(self.replaced)
        return f"+{len(self.created) + replaced} ~{len(self.updated)} -{len(self.destroyed) + replaced}"

    @property
    def summary(self) -> str:
        others = {"to import": self.imported, "to move": list(self.moved), "to forget": self.forgotten}
        return ", ".join([self.counts, *(f"{len(found)} {verb}" for verb, found in others.items() if found)])

    def describe(self) -> str:
        return "\n".join(change.describe() for change in self.changes) or "no changes"

    def to_json(self) -> Json:
        return {"counts": self.counts, "changes": [change.to_json() for change in self.changes]}

    def expect(self, counts: str) -> "Plan":
        if self.counts != (wanted := parse_counts(counts)):
            raise CheckFailed(
                f"expected {wanted}, but {self.provider or 'tofu'} plans {self.summary}:\n{self.describe()}"
            )
        return self


def _shown(value: object) -> str:
    text = str(value) if value in (UNKNOWN, SENSITIVE) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _SHOWN_LENGTH else text[:_SHOWN_LENGTH] + "..."


def _changes(entries: list[Json]) -> dict[str, Change]:
    changes = (_change(entry) for entry in entries if entry["mode"] == "managed")
    return {change.address: change for change in changes}


def _change(entry: Json) -> Change:
    change = entry["change"]
    marks = (change.get("after_unknown"), change.get("before_sensitive"), change.get("after_sensitive"))
    return Change(
        address=entry["address"] + (f" (deposed {entry['deposed']})" if "deposed" in entry else ""),
        type=entry["type"],
        action="replace" if len(change["actions"]) == 2 else change["actions"][0],
        attributes=dict(_differences((), change["before"] or {}, change["after"] or {}, *marks)),
        replace_paths=tuple(sorted(_path(tuple(steps)) for steps in change.get("replace_paths", ()))),
        reason=entry.get("action_reason"),
        imported=change["importing"].get("id", "") if "importing" in change else None,
        moved_from=entry.get("previous_address"),
        before=change["before"] or {},
        after=change["after"] or {},
    )


def _path(steps: tuple[str | int, ...]) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).removeprefix(".")


def _child(value: Any, step: str | int) -> Any:
    if isinstance(value, list) and isinstance(step, int):
        return value[step] if step < len(value) else None
    return value.get(step) if isinstance(value, dict) else None


def _differences(steps: tuple[str | int, ...], *values: Any) -> Iterator[tuple[str, Difference]]:
    before, after, unknown, was_secret, is_secret = values
    if before == after and not unknown:
        return
    secret = was_secret is True or is_secret is True
    parts = [part for part in (before, after, unknown) if isinstance(part, dict | list)]
    children = [step for part in parts for step in (part if isinstance(part, dict) else range(len(part)))]
    if children and not secret and unknown is not True:
        for step in dict.fromkeys(children):
            yield from _differences((*steps, step), *(_child(value, step) for value in values))
    elif unknown is True or (before != after and (before or after or not parts)):
        hidden = secret or "true" in json.dumps(was_secret)
        before, after = (SENSITIVE if hidden and side is not None else side for side in (before, after))
        yield _path(steps), Difference(before, UNKNOWN if unknown is True else after)
