"""Compares two pieces of work fairly."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

Work = Callable[[], object]

ROOT = Path(__file__).parents[2]


class Row(NamedTuple):
    work: str
    result: str
    target: str
    met: bool


def seconds(work: Work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def medians(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """Interleaved, so that a busy moment of the machine falls on all alike. A first round warms up."""
    samples = [[measure() for measure in measures] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*samples[1:], strict=True)]


def duration(value: float) -> str:
    return f"{value:.3g} s" if value >= 1 else f"{value * 1000:.3g} ms"


def at_most(work: str, ours: float, baseline: float, most: float, shown: Callable[[float], str] = duration) -> Row:
    result = f"{ours / baseline:.2f}x ({shown(ours)} against {shown(baseline)})"
    return Row(work, result, f"at most {most:g}x", ours / baseline <= most)


def faster(work: str, ours: float, baseline: float, least: float, shown: Callable[[float], str] = duration) -> Row:
    """`ours` and `baseline` are times."""
    result = f"{baseline / ours:.2f}x as fast ({shown(ours)} against {shown(baseline)})"
    return Row(work, result, f"at least {least:g}x", baseline / ours >= least)
