"""The commands that make the recordings, and that compare the two providers on any scenario."""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import click

from fake_databricks.core.errors import SetupError
from fake_databricks.host.commands import Commands
from recording import schemas
from recording.comparison import differences
from recording.exchanges import canonical
from recording.player import play
from recording.scenario import Scenario, all_scenarios, load
from tofu_harness.provider.builtin.schema import SCHEMAS_FILE
from tofu_harness.provider.choice import RECORDED_VERSION, choose, provider_setting
from tofu_harness.tofu.toolchain import find_tofu

scenarios_argument = click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))


@click.group(cls=Commands)
def main() -> None:
    """TOFU_HARNESS_PROVIDER may name the official provider's program; else tofu installs it."""


def _official() -> str:
    setting = provider_setting(None)
    setting = "official" if setting in ("auto", "builtin") else setting
    provider = choose(setting, find_tofu(), [RECORDED_VERSION])
    if provider.version != RECORDED_VERSION:
        raise SetupError(f"recordings are made with {RECORDED_VERSION}, not with {provider}")
    return setting


def _render(provider: str, scenario: Scenario) -> str:
    return "".join(canonical(record) + "\n" for record in play(scenario, provider))


@main.command()
@click.option("--check", is_flag=True, help="Write nothing, and fail if a recording would change.")
@scenarios_argument
def record(check: bool, paths: tuple[Path, ...]) -> None:
    """Record the official provider, and its schemas."""
    provider, scenarios = _official(), list(map(load, paths)) or all_scenarios()
    with ProcessPoolExecutor() as workers:
        recordings = workers.map(partial(_render, provider), scenarios)
        made = {SCHEMAS_FILE: schemas.render(provider)}
        made |= {scenario.recording: text for scenario, text in zip(scenarios, recordings, strict=True)}
    stale = [path for path, text in made.items() if not path.exists() or path.read_bytes() != text.encode()]
    for path in stale:
        click.echo(f"{path.name} is out of date" if check else f"Wrote {path.name}")
        if not check:
            path.write_bytes(made[path].encode())
    click.echo(
        f"{len(made) - len(stale)} of {len(made)} files were current, on the official provider {RECORDED_VERSION}."
    )
    sys.exit(check and bool(stale))


@main.command()
@scenarios_argument
def compare(paths: tuple[Path, ...]) -> None:
    """Play scenarios on the built-in provider, against their recording or, if they have none, the official one."""
    found = []
    for scenario in list(map(load, paths)) or [each for each in all_scenarios() if each.is_for_both_providers]:
        official = scenario.recorded() if scenario.recording.exists() else play(scenario, _official())
        found += [f"{scenario.path.stem}: {each}" for each in differences(official, play(scenario, "builtin"))]
    click.echo("\n".join(found) or "The providers agree.")
    sys.exit(bool(found))


if __name__ == "__main__":
    main()
