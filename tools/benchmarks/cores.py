"""Whether a second core is put to use."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.checks import CHECK, MODULES
from benchmarks.measuring import ROOT, Row, faster, medians, seconds

_MODULES = 16
_LOOPS = """import multiprocessing, sys
with multiprocessing.Pool(int(sys.argv[1])) as pool:
    pool.map(sum, [range(10**7)] * 16, 1)"""


def _on_cores(count: int, command: list[str | Path]) -> float:
    """`command` takes the number of its workers last."""
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:count]))
    pinned = ["taskset", "--cpu-list", cores, *command, str(count)]
    environment = os.environ | {"TOFU_HARNESS_PROVIDER": "builtin"}
    return seconds(partial(subprocess.run, pinned, cwd=ROOT, env=environment, stdout=subprocess.DEVNULL, check=True))


def rows() -> Iterator[Row]:
    each: list[str | Path] = [*CHECK, "--each", *[MODULES / "databricks"] * _MODULES, "--jobs"]
    loops: list[str | Path] = [sys.executable, "-c", _LOOPS]
    measures = (partial(_on_cores, count, work) for work in (each, loops) for count in (2, 1))
    two, one, loops_on_two, loops_on_one = medians(7, *measures)
    yield faster(f"`check --each` of {_MODULES} modules on the built-in provider, on 2 cores against 1", two, one, 1.6)
    control = faster("Plain Python loops in the same rounds", loops_on_two, loops_on_one, 0)
    yield control._replace(target="none: it shows what the machine's second core gives")
    suite: list[str | Path] = [sys.executable, "-m", "pytest", "--dist", "worksteal", "-n"]
    # Too long for rounds. One on either side cancels a steady drift in the machine's speed.
    before, one, after = (_on_cores(count, suite) for count in (2, 1, 2))
    yield faster("`make test-core` under xdist, on 2 cores against 1", (before + after) / 2, one, 1.6)
