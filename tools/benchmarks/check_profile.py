"""This module says where the time of a `check` goes, by noting when each line of its `-v` log comes."""

import re
import resource
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.checks import CHECK_COMMAND, official_provider, two_versions
from benchmarks.measuring import Row, duration

_ROUNDS = 7
_TOFU_STARTS = re.compile(r"tofu_harness: running tofu (plan|show|apply|destroy) ")
_TOFU_ENDS = re.compile(r"tofu_harness: tofu (plan|show|apply|destroy) exited ")


def rows() -> Iterator[Row]:
    settings = {"the built-in provider": "builtin"}
    if official := official_provider():
        settings["the official provider"] = str(official.binary or "official")
    with tempfile.TemporaryDirectory() as scratch:
        versions = two_versions("databricks", Path(scratch))
        for name, setting in settings.items():
            profiles = [_profile(versions, setting) for _ in range(_ROUNDS)]
            medians = {part: statistics.median(profile[part] for profile in profiles) for part in profiles[0]}
            result = ", ".join(f"{part} {duration(seconds)}" for part, seconds in medians.items())
            yield Row(f"Where that `check` spends its time on {name}", result, "none", met=True)


def _profile(versions: Sequence[Path], provider: str) -> dict[str, float]:
    """Return the seconds of each part, which add up to the whole, and then the CPU time of all the processes."""
    seconds: dict[str, float] = defaultdict(float)
    cpu_before = _cpu_seconds_of_children()
    part = "before the first tofu command"
    part_began = time.perf_counter()
    command: list[str | Path] = [*CHECK_COMMAND, *versions, "--provider", provider, "-v"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as check:
        assert check.stderr
        for line in check.stderr:
            if next_part := _part_that_begins(line):
                now = time.perf_counter()
                seconds[part] += now - part_began
                part = next_part
                part_began = now
    if check.returncode:
        raise subprocess.CalledProcessError(check.returncode, command)
    seconds["after the last"] = time.perf_counter() - part_began
    return seconds | {"CPU time in all": _cpu_seconds_of_children() - cpu_before}


def _part_that_begins(line: str) -> str | None:
    if started := _TOFU_STARTS.search(line):
        return f"`{started[1]}`"
    return "between commands" if _TOFU_ENDS.search(line) else None


def _cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
