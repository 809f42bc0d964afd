"""Compares two pieces of work fairly."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

Work = Callable[[], object]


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


def ratio_row(work: str, ours: float, baseline: float, most: float) -> Row:
    result = f"{ours / baseline:.2f}x ({ours * 1000:.4g} ms against {baseline * 1000:.4g} ms)"
    return Row(work, result, f"at most {most:g}x", ours / baseline <= most)
