"""This module says on standard error that a long command is still going."""

import click

_FIRST_SECONDS = 3
_EVERY_SECONDS = 10


class Progress:
    """A progress is called while a command runs, with the command's name and the seconds that it has taken."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self._last_seconds = 0.0
        self._next_report_at = _FIRST_SECONDS

    def __call__(self, command: str, seconds: float) -> None:
        if seconds < self._last_seconds:  # Another command has begun.
            self._next_report_at = _FIRST_SECONDS
        self._last_seconds = seconds
        if seconds >= self._next_report_at:
            click.echo(f"{self._prefix}  ...    {command} is still running ({seconds:.0f}s)", err=True)
            self._next_report_at += _EVERY_SECONDS
