"""This module times pieces of work fairly, and turns two times into a row of the table."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

Work = Callable[[], object]

ROOT = Path(__file__).parents[2]


class Row(NamedTuple):
    """A row of the table says what was measured, what came out, and whether that meets its target."""

    work: str
    result: str
    target: str
    met: bool


def seconds(work: Work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def medians(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """Return each measure's median. They take turns, so that a busy moment of the machine falls on all alike."""
    for measure in measures:
        measure()  # This round only warms up.
    samples = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def median_seconds(rounds: int, *works: Work) -> list[float]:
    """Return the median time that each piece of work takes."""
    return medians(rounds, *(partial(seconds, work) for work in works))


def duration(value: float) -> str:
    """Format a number of seconds."""
    if round(value, 3) >= 1:
        return f"{value:.3g} s"
    return f"{value * 1000:.3g} ms"


def at_most(work: str, ours: float, baseline: float, limit: float, show: Callable[[float], str] = duration) -> Row:
    """Return a row whose target is that our cost is at most `limit` times the baseline's."""
    ratio = ours / baseline
    result = f"{ratio:.2f}x ({show(ours)} against {show(baseline)})"
    return Row(work, result, f"at most {limit:g}x", met=ratio <= limit)


def faster(work: str, ours: float, baseline: float, factor: float, show: Callable[[float], str] = duration) -> Row:
    """Return a row whose target is that we are at least `factor` times as fast. `ours` and `baseline` are times."""
    speedup = baseline / ours
    result = f"{speedup:.2f}x as fast ({show(ours)} against {show(baseline)})"
    return Row(work, result, f"at least {factor:g}x", met=speedup >= factor)
