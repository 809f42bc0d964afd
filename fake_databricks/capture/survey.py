"""This module holds one pass over a workspace: what has been found so far, what has not, and the limit."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

import click

from fake_databricks.capture.fields import kept_fields, lacking_fields
from fake_databricks.capture.gaps import GapKind, Gaps
from fake_databricks.capture.reader import ApiReader, CallRefused
from fake_databricks.core.json_objects import Json

Item = TypeVar("Item")


class Bounds(NamedTuple):
    """These say how much of a workspace is read."""

    limit: int
    """The most objects of one kind."""
    catalogs: tuple[str, ...]
    """The catalogs whose contents are read. If there is none, those of all are."""
    folders: tuple[str, ...]


class Survey:
    """A survey collects the entries of `existing`."""

    def __init__(self, reader: ApiReader, bounds: Bounds) -> None:
        self.reader = reader
        self.bounds = bounds
        self.gaps = Gaps()
        self.existing: defaultdict[str, list[Json]] = defaultdict(list)
        self.fully_listed: set[tuple[str, str]] = set()
        """The service and the container, if any, of each listing that was read to its end."""

    @contextmanager
    def trying(self, description: str, name: str = "") -> Iterator[None]:
        """A refusal ends the block, and is noted as a gap."""
        try:
            yield
        except CallRefused as refusal:
            kind = GapKind.FORBIDDEN if refusal.is_forbidden else GapKind.UNREADABLE
            self.gaps.add(kind, f"{description} ({refusal})", name)

    def take(self, service: str, documents: Iterable[Json], within: str = "") -> list[Json]:
        """Adds the documents of a listing, as far as the limit and the workspace allow, and gives their entries."""
        entries = self.existing[service]
        count_before = len(entries)
        with self.trying(service, within):
            for document in documents:
                if len(entries) >= self.bounds.limit:
                    self.cut_off(service, within)
                    break
                if lacking := lacking_fields(service, document):
                    self.gaps.add(GapKind.UNREADABLE, f"{service} (listed without {', '.join(lacking)})", within)
                else:
                    entries.append(kept_fields(service, document))
            else:
                self.fully_listed.add((service, within))
        return entries[count_before:]

    def cut_off(self, service: str, within: str = "") -> None:
        self.gaps.add(GapKind.CUT_OFF, f"{service} (after the first {self.bounds.limit}; see --limit)", within)


def with_progress(label: str, items: Iterable[Item]) -> Iterator[Item]:
    """A terminal shows a bar, and a log only the label."""
    with click.progressbar(items, label=f"Reading {label}", show_pos=True, file=sys.stderr) as bar:
        yield from bar
