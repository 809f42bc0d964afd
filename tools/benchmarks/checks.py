"""This module times `tofu-harness check`, as a whole process, against the same steps with plain tofu."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.measuring import ROOT, Row, at_most, faster, median_seconds
from benchmarks.plain_tofu import plain_check
from fake_databricks.core.json_objects import Json, pick
from tofu_harness.provider.choice import Provider, choose_provider, provider_setting

MODULES = ROOT / "fixtures/benchmark"
CHECK_COMMAND = [sys.executable, "-m", "tofu_harness", "check"]
_ROUNDS = 7
_OFFICIAL_SPEEDUP = 3.5


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        versions = two_versions("databricks", Path(scratch))
        versions_without_provider = two_versions("no-provider", Path(scratch))
        yield _official_row(versions)
        yield from _builtin_rows(versions, versions_without_provider)


def official_provider() -> Provider | None:
    """Return the program that TOFU_HARNESS_PROVIDER names, or one that is already here. Nothing is downloaded."""
    setting = provider_setting(None)
    if setting in ("builtin", "official"):
        setting = "auto"
    provider = choose_provider(setting, None)
    return provider if provider.kind == "official" else None


def not_measured(work: str, target: str) -> Row:
    return Row(work, "not measured: the official provider is not on this machine", target, met=True)


def _official_row(versions: list[Path]) -> Row:
    provider = official_provider()
    work = (
        f"`check` of two versions of 9 resources on {provider or 'the official provider'}, "
        "against plain tofu and a mirror"
    )
    if provider is None:
        return not_measured(work, f"at least {_OFFICIAL_SPEEDUP}x")
    with_harness = partial(_check, versions, str(provider.binary or "official"))
    with_plain_tofu = partial(plain_check, versions, provider.installable())
    if with_harness() != with_plain_tofu():
        raise RuntimeError("the check's plans differ from those of plain tofu")
    ours, plain = median_seconds(_ROUNDS, with_harness, with_plain_tofu)
    return faster(work, ours, plain, factor=_OFFICIAL_SPEEDUP)


def _builtin_rows(versions: list[Path], versions_without_provider: list[Path]) -> Iterator[Row]:
    """Compare with a module that needs no provider, which is the least that tofu can cost."""
    ours, check_floor, tofu_floor = median_seconds(
        _ROUNDS,
        partial(_check, versions, "builtin"),
        partial(_check, versions_without_provider, "builtin"),
        partial(plain_check, versions_without_provider, None),
    )
    work = "The same on the built-in provider, against `check` of 9 `terraform_data`"
    yield at_most(work, ours, check_floor, limit=2)
    yield at_most("The same, against plain tofu on 9 `terraform_data`", ours, tofu_floor, limit=2)


def two_versions(name: str, scratch: Path) -> list[Path]:
    """Return a module, and a copy of it with a small change."""
    first = MODULES / name
    second = scratch / name
    shutil.copytree(first, second)
    main_file = second / "main.tf"
    main_file.write_text(main_file.read_text().replace("first version", "second version"))
    return [first, second]


def _check(versions: Sequence[Path], provider: str) -> list[Json]:
    """Run a check, and return each version's plan."""
    process = subprocess.run(
        [*CHECK_COMMAND, *versions, "--provider", provider, "--json"], capture_output=True, check=True
    )
    steps = json.loads(process.stdout)["steps"]
    return [pick(step, "counts", "changes") for step in steps if step["name"] == "plan"]
