"""This module collects the exchanges that a fake serves, and puts them in an order that is the same on every run."""

import json
import time
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from fake_databricks import FakeDatabricks
from fake_databricks.control.journal import Call
from fake_databricks.core.json_objects import Json
from recording.exchanges import canonical, exchange_of


class _TimedExchange(NamedTuple):
    served_at: float
    exchange: Json


class _AppliedChange(NamedTuple):
    """An applied change is the time that tofu spent on creating, updating or deleting one resource."""

    address: str
    is_delete: bool
    started_at: float
    ended_at: float


class ExchangeCollector:
    """An exchange collector watches a fake's journal. Each `take_` method returns what came since the last one."""

    def __init__(self, fake: FakeDatabricks) -> None:
        self._fake = fake
        self._collected: list[_TimedExchange] = []
        fake.journal.watchers.append(self._collect)

    def take_in_sequence(self) -> list[Json]:
        return [timed.exchange for timed in self._take()]

    def take_after_plan(self) -> list[Json]:
        """Sort the exchanges, since tofu walks independent resources in random order, and a plan changes nothing."""
        return _sorted_without_repeats(self.take_in_sequence())

    def take_after_apply(self, events: list[Json], dependency_counts: Mapping[str, int]) -> list[Json]:
        """Group the exchanges by resource, in one of the orders that tofu allows. Those of no resource come first.

        `events` are tofu's, from an apply with `-parallelism=1`, so that no two resources overlap in time.
        `dependency_counts` says, by `block_address`, how many resources each one depends on, directly or not.
        """
        changes = _applied_changes(events)
        by_change: dict[_AppliedChange, list[Json]] = {change: [] for change in changes}
        of_no_change = []
        for served_at, exchange in self._take():
            if change := _change_at(served_at, changes):
                by_change[change].append(exchange)
            else:
                of_no_change.append(exchange)

        exchanges = _sorted_without_repeats(of_no_change)
        for change in _in_dependency_order(changes, dependency_counts):
            exchanges += by_change[change]
        return exchanges

    def _collect(self, call: Call, reply: bytes) -> None:
        exchange = exchange_of(self._fake, call, reply)
        self._collected.append(_TimedExchange(time.time(), exchange))

    def _take(self) -> list[_TimedExchange]:
        collected = self._collected
        self._collected = []
        return collected


def block_address(address: str) -> str:
    """Return a resource's address without the index that `count` or `for_each` gives it."""
    return address.partition("[")[0]


def _applied_changes(events: list[Json]) -> list[_AppliedChange]:
    starts = [event for event in events if event.get("type") == "apply_start"]
    ends = [event for event in events if event.get("type") in ("apply_complete", "apply_errored")]
    return [
        _AppliedChange(
            address=start["hook"]["resource"]["addr"],
            is_delete=start["hook"]["action"] == "delete",
            started_at=_timestamp(start),
            ended_at=_timestamp(end),
        )
        for start, end in zip(starts, ends, strict=True)
    ]


def _timestamp(event: Json) -> float:
    return datetime.fromisoformat(event["@timestamp"]).timestamp()


def _change_at(moment: float, changes: list[_AppliedChange]) -> _AppliedChange | None:
    for change in changes:
        if change.started_at <= moment <= change.ended_at:
            return change
    return None


def _in_dependency_order(changes: list[_AppliedChange], dependency_counts: Mapping[str, int]) -> list[_AppliedChange]:
    """Deletes come first, each before those of what it depends on. Any other change comes after what it depends on.

    A resource always has more dependencies than any one of them has, so their number is enough to sort by.
    """

    def dependency_count(change: _AppliedChange) -> int:
        return dependency_counts.get(block_address(change.address), 0)

    deletes = [change for change in changes if change.is_delete]
    deletes.sort(key=lambda change: (-dependency_count(change), change.address))
    others = [change for change in changes if not change.is_delete]
    others.sort(key=lambda change: (dependency_count(change), change.address))
    return deletes + others


def _sorted_without_repeats(exchanges: Iterable[Json]) -> list[Json]:
    texts = {canonical(exchange) for exchange in exchanges}
    return [json.loads(text) for text in sorted(texts)]
