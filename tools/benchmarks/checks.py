"""`tofu-harness check`, as a whole process, against the same steps with plain tofu."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.measuring import ROOT, Row, at_most, faster, medians, seconds
from benchmarks.plain_tofu import plain_check
from fake_databricks.core.json_objects import Json, pick
from tofu_harness.provider.choice import Provider, choose, provider_setting

MODULES = ROOT / "fixtures/benchmark"
CHECK = [sys.executable, "-m", "tofu_harness", "check"]
_ROUNDS = 7


def official_provider() -> Provider | None:
    """The program that TOFU_HARNESS_PROVIDER names, or one that is already here. Nothing is downloaded."""
    provider = choose("auto" if provider_setting(None) in ("builtin", "official") else None, None)
    return provider if provider.kind == "official" else None


def not_measured(work: str, target: str) -> Row:
    return Row(work, "not measured: the official provider is not on this machine", target, True)


def _two_versions(name: str, scratch: str) -> list[Path]:
    second = shutil.copytree(MODULES / name, Path(scratch, name)) / "main.tf"
    second.write_text(second.read_text().replace("first version", "second version"))
    return [MODULES / name, second.parent]


def _check(versions: Sequence[Path], provider: str) -> list[Json]:
    done = subprocess.run([*CHECK, *versions, "--provider", provider, "--json"], capture_output=True, check=True)
    return [pick(step, "counts", "changes") for step in json.loads(done.stdout)["steps"] if step["name"] == "plan"]


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        versions, floor = _two_versions("databricks", scratch), _two_versions("no-provider", scratch)
        work = "`check` of two versions of 9 resources on {}, against plain tofu and a mirror"
        if official := official_provider():
            relayed = partial(_check, versions, str(official.binary or "official"))
            plain = partial(plain_check, versions, official.installable())
            if relayed() != plain():
                raise RuntimeError("the check's plans differ from those of plain tofu")
            ours, theirs = medians(_ROUNDS, partial(seconds, relayed), partial(seconds, plain))
            yield faster(work.format(official), ours, theirs, 3.5)
        else:
            yield not_measured(work.format("the official provider"), "at least 3.5x")
        works = (
            partial(_check, versions, "builtin"),
            partial(_check, floor, "builtin"),
            partial(plain_check, floor, None),
        )
        ours, checked, bare = medians(_ROUNDS, *(partial(seconds, each) for each in works))
        yield at_most("The same on the built-in provider, against `check` of 9 `terraform_data`", ours, checked, 2)
        yield at_most("The same, against plain tofu on 9 `terraform_data`", ours, bare, 2)
