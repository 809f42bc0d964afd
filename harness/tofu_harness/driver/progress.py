"""Says on standard error that a long command is still going."""

import click

_FIRST_SECONDS = 3
_EVERY_SECONDS = 10


class Progress:
    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self._seen = 0.0
        self._due = _FIRST_SECONDS

    def __call__(self, command: str, seconds: float) -> None:
        if seconds < self._seen:
            self._due = _FIRST_SECONDS
        self._seen = seconds
        if seconds >= self._due:
            click.echo(f"{self._prefix}  ...    {command} is still running ({seconds:.0f}s)", err=True)
            self._due += _EVERY_SECONDS
