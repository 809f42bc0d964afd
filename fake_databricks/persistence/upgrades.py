"""This module brings the records of a section up to date, when a release has changed their shape."""

from collections.abc import Callable
from typing import Any

SectionJson = list[tuple[Any, Any]]
"""This is the key and the record of each of a section's rows, as JSON values and in order."""


def _add_cloud(entries: SectionJson) -> SectionJson:
    return [(key, header | {"settings": [*header["settings"], "aws", False]}) for key, header in entries]


UPGRADES: dict[str, list[Callable[[SectionJson], SectionJson]]] = {"header": [_add_cloud]}
"""These are the upgrades of each table, by its name. The first takes version 1 to 2, the second 2 to 3, and so on.

An upgrade is a pure function. Once it is released it never changes, so it must use none of the services' code.
"""


def current_version(table_name: str) -> int:
    return 1 + len(UPGRADES.get(table_name, ()))


def upgraded(table_name: str, version: int, entries: SectionJson) -> SectionJson:
    for upgrade in UPGRADES[table_name][version - 1 :]:
        entries = upgrade(entries)
    return entries
