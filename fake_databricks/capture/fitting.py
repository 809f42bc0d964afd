"""This module makes sure that a capture loads, by loading it and leaving out whatever the fake refuses."""

import json
from collections import Counter
from collections.abc import Iterator

from fake_databricks.capture.file_text import yaml_of
from fake_databricks.capture.gaps import GapKind, Gaps
from fake_databricks.core import yaml_loader
from fake_databricks.core.documents import MAX_BYTES, Field
from fake_databricks.core.json_objects import Json, omit, pick
from fake_databricks.existing.loading import refused_entries
from fake_databricks.workspace import Workspace

_ROOM_FOR_EDITS = 0.8
"""A capture takes at most this share of what a workspace file may hold. The rest is for comments and additions."""
_INDENT = 4
_NAME_FIELDS = ("full_name", "path", "object_id", "userName", "applicationId", "displayName", "scope", "name")
_DETAILS = {
    "tables": ("columns",),
    "functions": ("input_params", "data_type", "full_data_type"),
    "users": ("entitlements", "roles", "groups"),
    "service_principals": ("entitlements", "roles", "groups"),
    "groups": ("entitlements", "roles", "members"),
    "catalogs": ("storage_root", "storage_location"),
    "schemas": ("storage_root", "storage_location"),
    "jobs": ("run_as_user_name", "settings"),
}
"""An object is still of use without these fields."""


def fit(file: Json, gaps: Gaps) -> None:
    """Changes the file until it is small enough, and loads."""
    existing = file["existing"]
    while True:
        _cut_columns(existing, gaps)
        _cut_entries(existing, gaps)
        # The trial is of the text, in which every value has become a string.
        written = Field(yaml_loader.parse(yaml_of(file).encode()))["existing"]
        entries = {service: tuple(field) for service, field in written.items()}
        problems = refused_entries(Workspace(omit(file, "existing")), entries)
        if not problems:
            return
        # Later refusals may only follow from the first, as that of a grant does from that of its table.
        first = next(iter(problems))
        service = next(service for service, fields in entries.items() if first in fields)
        kept: list[Json] = []
        for entry, field in zip(existing[service], entries[service], strict=True):
            kept += _in_place_of(service, entry, problems[field], gaps) if field in problems else [entry]
        existing[service] = kept


def _in_place_of(service: str, entry: Json, problem: str, gaps: Gaps) -> list[Json]:
    """Gives the smaller entries to try next, so that one odd privilege or column costs no more than it must."""
    parts = list(_parts_of(entry))
    if len(parts) > 1:
        return parts
    name = str(next(iter((pick(entry, *_NAME_FIELDS) or entry).values()), ""))
    details = pick(entry, *_DETAILS.get(service, ()))
    if details:
        gaps.add(GapKind.NOT_LOADABLE, f"{', '.join(details)} of {service} ({problem})", name)
        return [omit(entry, *details)]
    gaps.add(GapKind.NOT_LOADABLE, f"{service} ({problem})", name)
    return []


def _parts_of(entry: Json) -> Iterator[Json]:
    for holder in entry.get("access_control_list", ()):
        yield entry | {"access_control_list": [holder]}
    for assignment in entry.get("privilege_assignments", ()):
        for privilege in assignment["privileges"]:
            yield entry | {"privilege_assignments": [assignment | {"privileges": [privilege]}]}


def _cut_columns(existing: dict[str, list[Json]], gaps: Gaps) -> None:
    """Columns take the most room, and a module needs them the least."""
    total = sum(_share_of_a_file(entry) for entries in existing.values() for entry in entries)
    for table in reversed(existing.get("tables", ())):
        if total > _ROOM_FOR_EDITS and "columns" in table:
            total -= _share_of_a_file(table)
            del table["columns"]
            total += _share_of_a_file(table)
            gaps.add(GapKind.CUT_OFF, "columns for which a workspace file has no room, of", table["full_name"])


def _cut_entries(existing: dict[str, list[Json]], gaps: Gaps) -> None:
    """Takes entries off the end of the largest service, until the file is within both of the loader's limits."""
    shares = {service: list(map(_share_of_a_file, entries)) for service, entries in existing.items()}
    totals = {service: sum(each) for service, each in shares.items()}
    cut: Counter[str] = Counter()
    while sum(totals.values()) > _ROOM_FOR_EDITS:
        largest = max(totals, key=totals.__getitem__)
        existing[largest].pop()
        totals[largest] -= shares[largest].pop()
        cut[largest] += 1
    for service, count in cut.items():
        gaps.add(GapKind.CUT_OFF, f"the last {count} {service}, for which a workspace file has no room")


def _share_of_a_file(entry: Json) -> float:
    """Indented JSON is a little longer than our YAML, and far quicker to write."""
    return max(len(json.dumps(entry, indent=_INDENT)) / MAX_BYTES, _value_count(entry) / yaml_loader.MAX_VALUES)


def _value_count(value: object) -> int:
    """Counts as the loader does: a scalar is one, and a collection's start and its end are one each."""
    if isinstance(value, dict):
        return 2 + len(value) + sum(map(_value_count, value.values()))
    if isinstance(value, list):
        return 2 + sum(map(_value_count, value))
    return 1
