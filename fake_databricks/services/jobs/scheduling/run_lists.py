"""This module keeps a sorted list of runs for each filter, so that no listing has to search."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Sequence
from itertools import product
from operator import attrgetter
from typing import NamedTuple

from fake_databricks.services.jobs.scheduling.model import Run

_ORDER = attrgetter("order")
_START_TIME = attrgetter("start_time")


class RunFilter(NamedTuple):
    """A run filter lets through the runs that have each value which it gives."""

    job_id: int | None = None
    run_type: str | None = None
    is_active: bool | None = None


class RunLists:
    """Each run stands in the list of every filter that lets it through."""

    def __init__(self, runs: Iterable[Run]) -> None:
        self._lists: dict[RunFilter, list[Run]] = {}
        self._is_active_by_id: dict[int, bool] = {}
        for run in runs:
            self.add(run)

    def oldest_first(self, wanted: RunFilter) -> Sequence[Run]:
        """Returns the list itself, which changes as runs start and end."""
        return self._lists.get(wanted, ())

    def has_ended(self, run: Run) -> bool:
        """A run that is still closing its tasks has an ending, but does not count yet."""
        return not self._is_active_by_id[run.run_id]

    def add(self, run: Run) -> None:
        self._is_active_by_id[run.run_id] = not run.ending
        for wanted in self._filters_of(run):
            insort(self._lists.setdefault(wanted, []), run, key=_ORDER)

    def remove(self, run: Run) -> None:
        for wanted in self._filters_of(run):
            runs = self._lists[wanted]
            del runs[bisect_left(runs, run.order, key=_ORDER)]
            if not runs:
                del self._lists[wanted]
        del self._is_active_by_id[run.run_id]

    def refile(self, run: Run) -> None:
        """Moves a run that has ended, or that a repair has made active again."""
        if self._is_active_by_id[run.run_id] != (not run.ending):
            self.remove(run)
            self.add(run)

    def _filters_of(self, run: Run) -> list[RunFilter]:
        is_active = self._is_active_by_id[run.run_id]
        return [RunFilter(*each) for each in product((None, run.job_id), (None, run.run_type), (None, is_active))]


def positions_started_between(oldest_first: Sequence[Run], earliest: int, latest: int | None) -> range:
    """Both times count as inside. The clock never goes back, so a list of runs is also sorted by their starts."""
    start = bisect_left(oldest_first, earliest, key=_START_TIME)
    stop = len(oldest_first) if latest is None else bisect_right(oldest_first, latest, key=_START_TIME)
    return range(start, stop)
