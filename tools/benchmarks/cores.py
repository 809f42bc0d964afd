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


def _on_cores(count: int, command: list[str | Path]) -> float:
    """`command` takes the number of its workers last."""
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:count]))
    pinned = ["taskset", "--cpu-list", cores, *command, str(count)]
    environment = os.environ | {"TOFU_HARNESS_PROVIDER": "builtin"}
    return seconds(partial(subprocess.run, pinned, cwd=ROOT, env=environment, stdout=subprocess.DEVNULL, check=True))


def rows() -> Iterator[Row]:
    each: list[str | Path] = [*CHECK, "--each", *[MODULES / "databricks"] * _MODULES, "--jobs"]
    two, one = medians(3, partial(_on_cores, 2, each), partial(_on_cores, 1, each))
    yield faster(f"`check --each` of {_MODULES} modules on the built-in provider, on 2 cores against 1", two, one, 1.6)
    suite: list[str | Path] = [sys.executable, "-m", "pytest", "--dist", "worksteal", "-n"]
    yield faster("`make test-core` under xdist, on 2 cores against 1", _on_cores(2, suite), _on_cores(1, suite), 1.6)
