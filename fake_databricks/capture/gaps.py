"""This module keeps the list of what a capture lacks, so that its reader knows what a pass does not prove."""

from collections.abc import Iterator
from enum import Enum
from itertools import islice

from fake_databricks.core.masking import escape_unprintable


class GapKind(Enum):
    """The value is the heading that such gaps are listed under."""

    FORBIDDEN = "Not allowed to see"
    UNREADABLE = "Could not read"
    CUT_OFF = "Cut off by a limit"
    WITHHELD = "Left out, since it may hold a secret"
    NOT_LOADABLE = "Left out, since the fake cannot hold it"
    NAME_ONLY = "Known only by name"


class Gaps:
    """Gaps of one kind with one description share a line, which names their objects."""

    def __init__(self) -> None:
        self._names: dict[GapKind, dict[str, list[str]]] = {kind: {} for kind in GapKind}

    def add(self, kind: GapKind, description: str, name: str = "") -> None:
        names = self._names[kind].setdefault(description, [])
        if name:
            names.append(name)

    def lines(self, most_lines: int, most_names: int) -> Iterator[str]:
        """`most_lines` is for each kind. No name may start a line of its own, or drive a terminal."""
        for kind, names_by_description in self._names.items():
            if names_by_description:
                yield f"{kind.value}:"
            for description, names in islice(names_by_description.items(), most_lines):
                yield "  " + escape_unprintable(description + _listed(list(dict.fromkeys(names)), most_names))
            if len(names_by_description) > most_lines:
                yield f"  and {len(names_by_description) - most_lines} more"


def _listed(names: list[str], most: int) -> str:
    if not names:
        return ""
    text = ": " + ", ".join(names[:most])
    return f"{text} and {len(names) - most} more" if len(names) > most else text
