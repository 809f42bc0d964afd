"""Lays out a run's task graph: a task stands one column to the right of its last dependency."""

from collections import Counter
from graphlib import TopologicalSorter
from typing import NamedTuple

from fake_databricks.services.jobs.scheduling.model import Run

BOX = (170, 46)
_STEP = (220, 64)


class Drawing(NamedTuple):
    places: dict[str, tuple[int, int]]
    edges: list[tuple[int, int, int, int]]
    width: int
    height: int
    box: tuple[int, int] = BOX


def draw(run: Run) -> Drawing:
    above: dict[str, list[str]] = {key: [] for key in run.attempts}
    for key, dependants in run.downstream.items():
        for dependant in dependants:
            above[dependant].append(key)
    columns: dict[str, int] = {}
    filled: Counter[int] = Counter()
    places = {}
    for key in TopologicalSorter(above).static_order():
        column = columns[key] = max((columns[each] + 1 for each in above[key]), default=0)
        places[key] = (2 + column * _STEP[0], 2 + filled[column] * _STEP[1])
        filled[column] += 1
    middle = BOX[1] // 2
    edges = [
        (places[up][0] + BOX[0], places[up][1] + middle, x, y + middle)
        for key, (x, y) in places.items()
        for up in above[key]
    ]
    return Drawing(places, edges, len(filled) * _STEP[0], max(filled.values()) * _STEP[1])
