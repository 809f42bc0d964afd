"""This package is the `fake-databricks` command."""

import os
import shlex
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TextIO

import click

from fake_databricks.control.workspace_file import SCHEMA_FILE
from fake_databricks.core.errors import SetupError
from fake_databricks.host.commands import (
    Commands,
    Interrupted,
    command_argument,
    execute_option,
    print_findings,
    run_against,
    workspace_option,
)
from fake_databricks.server import FakeDatabricks

_SIGNAL_CHECK_SECONDS = 0.2


@click.group(cls=Commands)
@click.version_option(package_name="fake-databricks")
def main() -> None:
    """A Databricks workspace in a process."""


@main.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The port on 127.0.0.1. By default, a free one.")
@workspace_option
@execute_option
@click.option("--state", type=click.Path(file_okay=False, path_type=Path), help="Keep the workspace in this folder.")
@click.option(
    "--accept-loss", is_flag=True, help="Migrate an old --state folder without the changes that cannot be replayed."
)
def serve(port: int, workspace: Path | None, execute: bool, state: Path | None, accept_loss: bool) -> None:
    """Serve a workspace until stopped, and print the environment that clients need."""
    if state is None:
        if accept_loss:
            raise click.UsageError("--accept-loss needs --state.")
        _serve_until_stopped(FakeDatabricks(workspace, port=port, execute=execute), notes=[])
        return

    from fake_databricks.persistence.header import header_for
    from fake_databricks.persistence.opening import open_store

    with open_store(state, header_for(workspace, execute=execute), accept_loss=accept_loss) as stored:
        fake = FakeDatabricks(port=port)
        fake.workspace = stored.workspace
        _serve_until_stopped(fake, stored.notes)


def _serve_until_stopped(fake: FakeDatabricks, notes: list[str]) -> None:
    try:
        with suppress(Interrupted):
            _start(fake, notes)
            while True:
                # A signal that lands on another thread wakes nobody, and is handled only when this one next runs.
                time.sleep(_SIGNAL_CHECK_SECONDS)
    finally:
        fake.stop()
    print_findings(fake)
    for problem in fake.problems():
        click.echo(f"Warning: {problem}", err=True)


def _start(fake: FakeDatabricks, notes: list[str]) -> None:
    """A script may read the environment up to the first comment, so the notes come after it."""
    try:
        fake.start()
        click.echo("\n".join(f"export {name}={shlex.quote(value)}" for name, value in fake.env.items()))
    finally:
        for note in notes:
            click.echo(f"# {note}", err=True)
    click.echo(f"# Serving on {fake.url}; Ctrl-C stops it. The page /account there has the account's URL.", err=True)


@main.command()
def schema() -> None:
    """Print the JSON Schema of the workspace file, for an editor."""
    click.echo(SCHEMA_FILE.read_text(encoding="utf-8"), nl=False)


@main.command("exec", context_settings={"allow_interspersed_args": False})
@workspace_option
@execute_option
@command_argument
def run(workspace: Path | None, execute: bool, command: tuple[str, ...]) -> None:
    """Run COMMAND against a fresh fake, and pass on its exit code.

    Exits 1 if COMMAND succeeded but called something that is not served, or if a fault never fired.
    """
    sys.exit(run_against(FakeDatabricks(workspace, execute=execute), command, {}))


@main.command()
@click.option(
    "--run-id", type=int, required=True, help="A run that has ended, in the workspace that the environment names."
)
@click.option(
    "--out",
    type=click.File("w", encoding="utf-8", atomic=True, lazy=True),
    default="-",
    help="By default, standard output.",
)
def capture(run_id: int, out: TextIO) -> None:
    """Write a workspace file that replays a run: its job, attempts, timings and outputs. It only reads."""
    import yaml
    from databricks.sdk import WorkspaceClient
    from databricks.sdk.config import Config

    from fake_databricks.cli.capture import Capture
    from fake_databricks.core import masking

    try:
        client = WorkspaceClient(config=Config(retry_timeout_seconds=30))
        file = Capture(client.jobs, os.environ).workspace_file(run_id)
    except (OSError, ValueError) as error:
        raise SetupError(masking.clean(f"cannot capture run {run_id}: {error}", os.environ)) from None
    out.write(yaml.safe_dump(file, sort_keys=False, allow_unicode=True))
