"""This module has the commands that make the recordings, and that compare the two providers on any scenario."""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import click

from fake_databricks.host.commands import Commands
from recording import schemas
from recording.comparison import differences
from recording.exchanges import canonical
from recording.player import play
from recording.provider import official_provider
from recording.scenario import Scenario, all_scenarios, load
from tofu_harness.provider.builtin.schema import SCHEMAS_FILE
from tofu_harness.provider.choice import RECORDED_VERSION

scenarios_argument = click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))


@click.group(cls=Commands)
def main() -> None:
    """TOFU_HARNESS_PROVIDER may name the official provider's program; else tofu installs it."""


@main.command()
@click.option("--check", is_flag=True, help="Write nothing, and fail if a recording would change.")
@scenarios_argument
def record(check: bool, paths: tuple[Path, ...]) -> None:
    """Record the official provider, and its schemas."""
    provider = official_provider()
    scenarios = [load(path) for path in paths] if paths else all_scenarios()
    files = _render_files(provider, scenarios)
    stale = [path for path, content in files.items() if not path.exists() or path.read_bytes() != content]
    for path in stale:
        if check:
            click.echo(f"{path.name} is out of date")
        else:
            path.write_bytes(files[path])
            click.echo(f"Wrote {path.name}")
    current_count = len(files) - len(stale)
    click.echo(f"{current_count} of {len(files)} files were current, on the official provider {RECORDED_VERSION}.")
    if check and stale:
        sys.exit(1)


@main.command()
@scenarios_argument
def compare(paths: tuple[Path, ...]) -> None:
    """Play scenarios on the built-in provider, against their recording or, if they have none, the official one."""
    if paths:
        scenarios = [load(path) for path in paths]
    else:
        scenarios = [scenario for scenario in all_scenarios() if scenario.is_for_both_providers]
    lines = []
    for scenario in scenarios:
        official = scenario.recorded() if scenario.recording.exists() else play(scenario, official_provider())
        builtin = play(scenario, "builtin")
        lines += [f"{scenario.path.stem}: {difference}" for difference in differences(official, builtin)]
    if lines:
        click.echo("\n".join(lines))
        sys.exit(1)
    click.echo("The providers agree.")


def _render_files(provider: str, scenarios: list[Scenario]) -> dict[Path, bytes]:
    """Return what the schemas' file and each scenario's recording should hold."""
    with ProcessPoolExecutor() as workers:
        recordings = workers.map(partial(_render_recording, provider), scenarios)
        official = schemas.read(provider)
        files = {
            SCHEMAS_FILE: schemas.render(official).encode(),
            schemas.TYPE_NAMES_FILE: schemas.render_type_names(official).encode(),
        }
        for scenario, recording in zip(scenarios, recordings, strict=True):
            files[scenario.recording] = recording.encode()
    return files


def _render_recording(provider: str, scenario: Scenario) -> str:
    return "".join(canonical(step_record) + "\n" for step_record in play(scenario, provider))


if __name__ == "__main__":
    main()
