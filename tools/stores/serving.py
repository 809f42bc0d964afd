"""This module runs a release's `fake-databricks serve --state` as a process."""

import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class DidNotStart(Exception):
    """This is raised, with what the program printed, if it ends before it serves."""


@contextmanager
def serving(program: Path, state: Path, *flags: str) -> Iterator[dict[str, str]]:
    """Give the environment that the server prints for its clients, and kill the server afterwards."""
    # The folder is named from its parent, so that no message holds a path of this machine.
    command = [str(program), "serve", "--state", state.name, *flags]
    with subprocess.Popen(
        command, cwd=state.parent, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        try:
            yield _read_environment(process)
        finally:
            process.kill()


def _read_environment(process: "subprocess.Popen[str]") -> dict[str, str]:
    assert process.stdout
    environment: dict[str, str] = {}
    messages = []
    for line in process.stdout:
        if line.startswith("# Serving"):
            return environment
        if line.startswith("export "):
            name, _, value = shlex.split(line)[1].partition("=")
            environment[name] = value
        else:
            messages.append(line)
    raise DidNotStart("".join(messages).strip())
