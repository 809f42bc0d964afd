"""This module times `check --assume`: what inventing costs, and how the time grows with the stood-in resources."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.checks import CHECK_COMMAND, MODULES
from benchmarks.measuring import Row, at_most, duration, median_seconds

_SOURCE = MODULES / "assumed"
_STOOD_IN_PER_TEAM = 5
_SMALL = 50
_MIDDLE = 250
_LARGE = 500
_ROUNDS = 5
_MAX_COST_OF_INVENTING = 1.5
_MAX_GROWTH = 1.2
"""Linear time gives 1. The rest is room for noise, which the differences of two times magnify."""


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        yield _inventing_row(Path(scratch))
        yield _growth_row(Path(scratch))


def _inventing_row(scratch: Path) -> Row:
    bare = _write_module(scratch / "bare", _SMALL)
    written = _write_module(scratch / "written", _SMALL)
    init = [sys.executable, "-m", "tofu_harness", "init", str(written), "--provider", "builtin"]
    subprocess.run(init, capture_output=True, check=True)
    inventing, following = median_seconds(
        _ROUNDS, partial(_check, bare, _SMALL, "--assume"), partial(_check, written, _SMALL)
    )
    work = f"`check --assume` with {_SMALL} stood-in resources, against `check` with the files of `init`"
    return at_most(work, inventing, following, limit=_MAX_COST_OF_INVENTING)


def _growth_row(scratch: Path) -> Row:
    sizes = (_SMALL, _MIDDLE, _LARGE)
    checks = [partial(_check, _write_module(scratch / str(size), size), size, "--assume") for size in sizes]
    small, middle, large = median_seconds(_ROUNDS, *checks)
    row = at_most(
        f"Its time for each added stood-in resource from {_MIDDLE} to {_LARGE}, against from {_SMALL} to {_MIDDLE}",
        (large - middle) / (_LARGE - _MIDDLE),
        (middle - small) / (_MIDDLE - _SMALL),
        limit=_MAX_GROWTH,
    )
    totals = f"the checks take {duration(small)}, {duration(middle)} and {duration(large)}"
    return row._replace(result=f"{row.result}; {totals}")


def _write_module(folder: Path, stood_in_count: int) -> Path:
    """Each resource is a block of its own, since `count` would give the harness only one block to read."""
    folder.mkdir()
    shutil.copy(_SOURCE / "main.tf", folder)
    template = (_SOURCE / "team.tf.template").read_text()
    teams = (template.replace("NUMBER", str(number)) for number in range(stood_in_count // _STOOD_IN_PER_TEAM))
    (folder / "teams.tf").write_text("\n".join(teams))
    return folder


def _check(module: Path, stood_in_count: int, *options: str) -> None:
    command = [*CHECK_COMMAND, str(module), *options, "--provider", "builtin", "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    [plan] = [step for step in report["steps"] if step["name"] == "plan"]
    if len(plan["stood_in"]) != stood_in_count:
        raise RuntimeError(f"{len(plan['stood_in'])} resources were stood in for, and not {stood_in_count}")
