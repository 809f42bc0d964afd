"""This module lays out a task graph for a page, so that no edge passes behind a box.

A task stands one layer after its last dependency. Edges bend only in the gaps between layers. One that crosses a layer
has a lane of its own there, which takes up room as a box does. The edges that leave one task share their lanes.

The layers follow each other from left to right, or from top to bottom if that is much narrower. So the layout speaks
of `along`, the way of the edges, and `across`.
"""

import re
from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from statistics import fmean
from typing import NamedTuple

MAX_LANES = 20_000
_LINE_HEIGHT = 16
_PAGE_WIDTH = 1100
_CHARACTER_WIDTH = 7.5
_PADDING = 10
_LEAST_CHARACTERS = 19
"""This leaves room for any state below the name, in its smaller letters."""
_LINE = re.compile(r".{1,28}$|.{12,27}[_-]|.{28}", re.DOTALL)
"""A name is broken after an underscore or a hyphen, if it has one in the right place."""
_LEAST_GAP_ALONG = 52
_WIDEST_GAP_ALONG = 160
_GAP_FOR_A_PIXEL_ACROSS = 0.15
_STRAIGHT_END = 8
"""An edge bends only this far from a layer, or a steep one would seem to touch the boxes that it passes."""
_FARTHEST_FROM_FIRST_SOURCE = 300
_GAP_ACROSS = 14
_MARGIN = 2


class Point(NamedTuple):
    """This is a place in the drawing, in pixels from its top left corner."""

    x: int
    y: int


class Box(NamedTuple):
    """A box has room for the lines of a task's name, and for one more line below them."""

    key: str
    lines: list[str]
    corner: Point
    width: int
    height: int
    line_height: int = _LINE_HEIGHT


class Edge(NamedTuple):
    """An edge goes straight from `start` to the gap after its layer, along a Bézier curve, and straight to `end`."""

    start: Point
    curve: tuple[Point, Point, Point, Point]
    end: Point
    ends_at_a_box: bool
    """If it does not, another edge goes on from its end."""


class Drawing(NamedTuple):
    """A drawing gives the place of each task and each edge of a graph, in pixels."""

    boxes: list[Box]
    edges: list[Edge]
    width: int
    height: int

    @property
    def is_wider_than_a_page(self) -> bool:
        return self.width > _PAGE_WIDTH


class _Slot(NamedTuple):
    """A slot is a task's box in its own layer, or the lane of its edges in a later layer."""

    key: str
    layer: int
    is_box: bool


class _Span(NamedTuple):
    """A span is where a layer starts and ends, along."""

    start: float
    end: float


_Layer = dict[_Slot, list[_Slot]]
"""A layer has, for each of its slots, the slots of the layer before from which an edge comes."""


def draw(upstream: Mapping[str, Sequence[str]], labels: Mapping[str, str]) -> Drawing | None:
    """Takes each task's dependencies and its label. Gives None if there are no tasks, or over `MAX_LANES` lanes."""
    layers = _layers(upstream)
    if not layers:
        return None
    lines = {key: _LINE.findall(label) for key, label in labels.items()}
    rightwards = _Layout(lines, is_downwards=False).draw(layers)
    if not rightwards.is_wider_than_a_page:
        return rightwards
    downwards = _Layout(lines, is_downwards=True).draw(layers)
    is_much_narrower = downwards.width <= max(_PAGE_WIDTH, rightwards.width / 2)
    return downwards if is_much_narrower else rightwards


def _layers(upstream: Mapping[str, Sequence[str]]) -> list[_Layer]:
    layer_of: dict[str, int] = {}
    for key in TopologicalSorter(upstream).static_order():
        layer_of[key] = max((layer_of[dependency] + 1 for dependency in upstream[key]), default=0)
    last_needed_in = dict(layer_of)
    for key, dependencies in upstream.items():
        for dependency in dependencies:
            last_needed_in[dependency] = max(last_needed_in[dependency], layer_of[key] - 1)
    if sum(last_needed_in[key] - layer_of[key] for key in upstream) > MAX_LANES:
        return []

    def slot(key: str, layer: int) -> _Slot:
        return _Slot(key, layer, is_box=layer == layer_of[key])

    layers: list[_Layer] = [{} for _ in set(layer_of.values())]
    for key, dependencies in upstream.items():
        own = layer_of[key]
        layers[own][slot(key, own)] = [slot(dependency, own - 1) for dependency in dependencies]
        for layer in range(own + 1, last_needed_in[key] + 1):
            layers[layer][slot(key, layer)] = [slot(key, layer - 1)]
    return layers


class _Layout:
    """A layout places the layers in one of the two directions."""

    def __init__(self, lines: Mapping[str, list[str]], *, is_downwards: bool) -> None:
        self._lines = lines
        self._is_downwards = is_downwards
        self._middles: dict[_Slot, float] = {}
        """Where the middle of each slot is, across."""
        longest = max((len(line) for each in lines.values() for line in each), default=0)
        self._box_width = round(max(longest, _LEAST_CHARACTERS) * _CHARACTER_WIDTH) + 2 * _PADDING

    def draw(self, layers: list[_Layer]) -> Drawing:
        boxes: list[Box] = []
        edges: list[Edge] = []
        before = _Span(0, 0)
        for layer in layers:
            self._spread(layer)
            start = before.end + self._gap_before(layer)
            span = _Span(start, start + max(map(self._length, layer)))
            for slot, sources in layer.items():
                edges += [self._edge(source, before, slot, span) for source in sources]
                if slot.is_box:
                    corner = self._point(start, self._middles[slot] - self._breadth(slot) / 2)
                    boxes.append(Box(slot.key, self._lines[slot.key], corner, self._box_width, self._height(slot)))
            before = span
        across = max(middle + self._breadth(slot) / 2 for slot, middle in self._middles.items())
        width, height = self._point(before.end + _MARGIN, across + _MARGIN)
        return Drawing(boxes, edges, width, height)

    def _spread(self, layer: _Layer) -> None:
        """Puts each slot as near to the middle of its sources as the others allow, so that few edges cross."""
        wanted = {slot: self._middle_of(sources) for slot, sources in layer.items()}
        middles = {}
        free_from: float = _MARGIN
        for slot in sorted(layer, key=wanted.__getitem__):
            half = self._breadth(slot) / 2
            middles[slot] = max(wanted[slot], free_from + half)
            free_from = middles[slot] + half + _GAP_ACROSS
        # Slots were only pushed one way. Moving them all back keeps a long graph from drifting off to one side.
        pushed = fmean(middles[slot] - wanted[slot] for slot in layer)
        room = min(middle - self._breadth(slot) / 2 for slot, middle in middles.items()) - _MARGIN
        self._middles |= {slot: middle - min(pushed, room) for slot, middle in middles.items()}

    def _middle_of(self, sources: list[_Slot]) -> float:
        """A task that gathers a hundred others stays near the first of them, where it is in sight."""
        middles = [self._middles[source] for source in sources] or [0]
        return min(fmean(middles), min(middles) + _FARTHEST_FROM_FIRST_SOURCE)

    def _gap_before(self, layer: _Layer) -> float:
        """Edges that go far across need a wider gap, or they could not be told apart."""
        shifts = [abs(self._middles[slot] - self._middles[source]) for slot in layer for source in layer[slot]]
        if not shifts:
            return _MARGIN
        return min(_LEAST_GAP_ALONG + max(shifts) * _GAP_FOR_A_PIXEL_ACROSS, _WIDEST_GAP_ALONG)

    def _edge(self, source: _Slot, source_span: _Span, target: _Slot, target_span: _Span) -> Edge:
        leaves_at = self._middles[source]
        arrives_at = self._middles[target]
        halfway = (source_span.end + target_span.start) / 2
        curve = (
            self._point(source_span.end + _STRAIGHT_END, leaves_at),
            self._point(halfway, leaves_at),
            self._point(halfway, arrives_at),
            self._point(target_span.start - _STRAIGHT_END, arrives_at),
        )
        start = self._point(source_span.start + self._length(source), leaves_at)
        return Edge(start, curve, self._point(target_span.start, arrives_at), target.is_box)

    def _height(self, slot: _Slot) -> int:
        return (len(self._lines[slot.key]) + 1) * _LINE_HEIGHT + _PADDING + _MARGIN

    def _length(self, slot: _Slot) -> int:
        """This is a slot's size along. A lane has none."""
        if not slot.is_box:
            return 0
        return self._height(slot) if self._is_downwards else self._box_width

    def _breadth(self, slot: _Slot) -> int:
        """This is a slot's size across. A lane has none."""
        if not slot.is_box:
            return 0
        return self._box_width if self._is_downwards else self._height(slot)

    def _point(self, along: float, across: float) -> Point:
        if self._is_downwards:
            return Point(round(across), round(along))
        return Point(round(along), round(across))
