"""This module measures whether a second core is put to use."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import partial

from benchmarks.checks import CHECK_COMMAND, MODULES
from benchmarks.measuring import ROOT, Row, faster, medians, seconds

_MODULE_COUNT = 16
_ROUNDS = 7
_SPEEDUP = 1.6
_LOOPS_PROGRAM = """import multiprocessing, sys
with multiprocessing.Pool(int(sys.argv[1])) as pool:
    pool.map(sum, [range(10**7)] * 16, 1)"""


def rows() -> Iterator[Row]:
    yield from _check_rows()
    yield _test_suite_row()


def _check_rows() -> Iterator[Row]:
    modules = [str(MODULES / "databricks")] * _MODULE_COUNT
    check = [*CHECK_COMMAND, "--each", *modules, "--jobs"]
    loops = [sys.executable, "-c", _LOOPS_PROGRAM]
    check_on_two, check_on_one, loops_on_two, loops_on_one = medians(
        _ROUNDS,
        partial(_seconds_on_cores, 2, check),
        partial(_seconds_on_cores, 1, check),
        partial(_seconds_on_cores, 2, loops),
        partial(_seconds_on_cores, 1, loops),
    )
    work = f"`check --each` of {_MODULE_COUNT} modules on the built-in provider, on 2 cores against 1"
    yield faster(work, check_on_two, check_on_one, factor=_SPEEDUP)
    loops_row = faster("Plain Python loops in the same rounds", loops_on_two, loops_on_one, factor=0)
    yield loops_row._replace(target="none: it shows what the machine's second core gives")


def _test_suite_row() -> Row:
    suite = [sys.executable, "-m", "pytest", "--dist", "worksteal", "-n"]
    # The suite is too long for rounds. A run on either side cancels a steady drift in the machine's speed.
    first_on_two = _seconds_on_cores(2, suite)
    on_one = _seconds_on_cores(1, suite)
    second_on_two = _seconds_on_cores(2, suite)
    on_two = (first_on_two + second_on_two) / 2
    return faster("`make test-core` under xdist, on 2 cores against 1", on_two, on_one, factor=_SPEEDUP)


def _seconds_on_cores(count: int, command: Sequence[str]) -> float:
    """Time a command that is held to `count` cores. It gets that number as its last argument, for its workers."""
    cores = sorted(os.sched_getaffinity(0))[:count]
    pinned_command = ["taskset", "--cpu-list", ",".join(map(str, cores)), *command, str(count)]
    environment = os.environ | {"TOFU_HARNESS_PROVIDER": "builtin"}
    return seconds(
        lambda: subprocess.run(pinned_command, cwd=ROOT, env=environment, stdout=subprocess.DEVNULL, check=True)
    )
