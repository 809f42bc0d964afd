"""What it costs to have a workspace."""

import time
from collections.abc import Iterator
from functools import partial

from benchmarks.measuring import Row, at_most, duration, faster, medians, seconds
from benchmarks.servers import BARE_FLASK, MINILAKE, OURS, Program, running
from fake_databricks import FakeDatabricks


def _start(program: Program) -> float:
    with running(program) as server:
        return server.start_seconds


def _idle_memory(program: Program) -> float:
    with running(program) as server:
        time.sleep(2)
        return server.resident_megabytes()


def rows() -> Iterator[Row]:
    ours, bare, peer = medians(15, *(partial(_start, each) for each in (OURS, BARE_FLASK, MINILAKE)))
    yield faster("Process start to first reply, against minilake", ours, peer, 3)
    yield at_most("The same, against bare Flask", ours, bare, 1.5)
    [cycle] = medians(200, lambda: seconds(lambda: FakeDatabricks().start().stop()))
    work = "Start and stop of a workspace inside a process"
    yield Row(work, duration(cycle), "under 10 ms", cycle < 0.01)
    ours, peer = medians(1, partial(_idle_memory, OURS), partial(_idle_memory, MINILAKE))
    yield at_most("Resident memory when idle, against minilake", ours, peer, 0.5, "{:.0f} MB".format)
