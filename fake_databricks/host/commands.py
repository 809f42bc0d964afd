"""What our command lines share: exit codes, signals, and running a user's command against a fake."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn, Protocol

import click

from fake_databricks.core.errors import SetupError, UnmetExpectation
from fake_databricks.host.environment import without_credentials

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

workspace_option = click.option(
    "--workspace", type=click.Path(path_type=Path), metavar="FILE", help="A workspace file (YAML or JSON) for the fake."
)
execute_option = click.option(
    "--execute", is_flag=True, help="Really run the dbt and SQL file tasks that no script matches."
)
command_argument = click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__(signal.Signals(number).name)
        self.number = number


@contextmanager
def handling_signals(handler: Any) -> Iterator[None]:
    """A signal that was ignored, as under `nohup`, stays ignored."""
    heard = [number for number in STOP_SIGNALS if signal.getsignal(number) is not signal.SIG_IGN]
    previous = {number: signal.signal(number, handler) for number in heard}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)


def interrupt(number: int, frame: FrameType | None) -> NoReturn:
    raise Interrupted(number)


@contextmanager
def exit_codes() -> Iterator[None]:
    """0 all held, 1 a check or build failed, 2 a wrong call or unreadable input, 128+N signal N."""
    try:
        with handling_signals(interrupt):
            yield
    except Interrupted as stop:
        _exit(f"stopped by {stop}", 128 + stop.number)
    except UnmetExpectation as error:
        _exit(str(error), 1)
    except SetupError as error:
        _exit(str(error), 2)
    except BrokenPipeError:
        raise
    except OSError as error:
        _exit(f"{error.filename}: {error.strerror}" if error.filename else str(error), 2)


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        with exit_codes():
            return super().invoke(ctx)


def _exit(message: str, code: int) -> NoReturn:
    click.echo(f"Error: {message}", err=True)
    sys.exit(code)


def run_command(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """Runs it to its end, so that it can clean up after a signal while the fake still answers."""
    try:
        process = subprocess.Popen(command, env=environment)
    except OSError as error:
        raise SetupError(f"cannot run '{command[0]}': {error.strerror}") from None

    def forward(number: int, frame: FrameType | None) -> None:
        # A terminal sends Ctrl-C to the child as well, and tofu takes a second one as "stop without saving".
        if number != signal.SIGINT or not sys.stdin or not sys.stdin.isatty():
            process.send_signal(number)

    with process, handling_signals(forward):
        code = process.wait()
    return code if code >= 0 else 128 - code


class Startable(Protocol):
    """This is the part of `FakeDatabricks` that running a command needs."""

    @property
    def env(self) -> dict[str, str]: ...
    def start(self) -> object: ...
    def stop(self) -> None: ...
    def problems(self) -> list[str]: ...


def run_against(fake: Startable, command: Sequence[str], extra: Mapping[str, str]) -> int:
    try:
        fake.start()
        code = run_command(command, without_credentials(os.environ) | fake.env | dict(extra))
    finally:
        fake.stop()
    problems = fake.problems()
    for problem in problems:
        click.echo(f"Error: {problem}", err=True)
    return code or int(bool(problems))
