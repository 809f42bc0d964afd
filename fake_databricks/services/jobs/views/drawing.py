"""This module lays out a run's task graph for its page. A task stands one column right of its last dependency."""

from collections import Counter
from graphlib import TopologicalSorter
from typing import NamedTuple

from fake_databricks.services.jobs.scheduling.model import Run

_BOX_WIDTH = 170
_BOX_HEIGHT = 46
_COLUMN_WIDTH = 220
_ROW_HEIGHT = 64
_MARGIN = 2


class Corner(NamedTuple):
    """This is the top left corner of a task's box."""

    x: int
    y: int


class Edge(NamedTuple):
    """An edge runs from the right side of a task's box to the left side of a task that depends on it."""

    from_x: int
    from_y: int
    to_x: int
    to_y: int


class Drawing(NamedTuple):
    """A drawing gives the place of each task and each edge of a graph, in pixels."""

    places: dict[str, Corner]
    edges: list[Edge]
    width: int
    height: int
    box: tuple[int, int] = (_BOX_WIDTH, _BOX_HEIGHT)


def draw(run: Run) -> Drawing:
    upstream = _upstream_map(run)
    column_by_key: dict[str, int] = {}
    boxes_in_column: Counter[int] = Counter()
    places: dict[str, Corner] = {}
    edges: list[Edge] = []
    for key in TopologicalSorter(upstream).static_order():
        column = max((column_by_key[dependency] + 1 for dependency in upstream[key]), default=0)
        column_by_key[key] = column
        places[key] = Corner(_MARGIN + column * _COLUMN_WIDTH, _MARGIN + boxes_in_column[column] * _ROW_HEIGHT)
        boxes_in_column[column] += 1
        edges += [_edge_between(places[dependency], places[key]) for dependency in upstream[key]]
    width = len(boxes_in_column) * _COLUMN_WIDTH
    height = max(boxes_in_column.values()) * _ROW_HEIGHT
    return Drawing(places, edges, width, height)


def _upstream_map(run: Run) -> dict[str, list[str]]:
    upstream: dict[str, list[str]] = {key: [] for key in run.attempt_ids}
    for key, dependants in run.downstream.items():
        for dependant in dependants:
            upstream[dependant].append(key)
    return upstream


def _edge_between(left: Corner, right: Corner) -> Edge:
    middle = _BOX_HEIGHT // 2
    return Edge(left.x + _BOX_WIDTH, left.y + middle, right.x, right.y + middle)
