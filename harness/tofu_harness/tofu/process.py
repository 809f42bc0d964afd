"""This is the one place that starts tofu, with an explicit environment, a time limit and no process left behind."""

import logging
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from fake_databricks.core import masking
from tofu_harness.errors import TofuError

DEFAULT_TIMEOUT = 600.0
GRACE_SECONDS = 2
QUIET = {"CHECKPOINT_DISABLE": "1", "TF_IN_AUTOMATION": "1", "TF_INPUT": "0"}
_WATCH_SECONDS = 0.5
_FLAGS_WITH_SECRETS = ("var", "backend-config")

Watch = Callable[[float], str | None]
"""A watch is given the seconds gone, and may return a reason to give up."""

logger = logging.getLogger(__name__)


def label(command: Sequence[str | Path]) -> str:
    """Returns the program and its subcommand. The other arguments may hold secrets."""
    return " ".join([Path(command[0]).name, *map(str, command[1:2])])


def run(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str],
    timeout: float = DEFAULT_TIMEOUT,
    watch: Watch = lambda seconds: None,
    grace: float = GRACE_SECONDS,
    held: subprocess.Popen[str] | None = None,
) -> subprocess.CompletedProcess[str]:
    """When the time is up or `watch` gives a reason, tofu gets `grace` seconds to end by itself.

    `held` is this command, started already, which waits for the end of its standard input.
    """
    if logger.isEnabledFor(logging.INFO):
        logger.info("running %s", _masked(command, env))
    started = time.monotonic()
    with held or start(command, cwd, env) as process:
        try:
            stdout, stderr = _wait(process, label(command), timeout, watch)
        finally:
            end(process, grace)
    logger.info("%s exited with %d after %.1fs", label(command), process.returncode, time.monotonic() - started)
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def start(
    command: Sequence[str | Path], cwd: Path | None, env: Mapping[str, str], stdin: int = subprocess.DEVNULL
) -> subprocess.Popen[str]:
    return subprocess.Popen(
        command,
        cwd=cwd,
        env=env,
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    )


def _wait(process: subprocess.Popen[str], name: str, timeout: float, watch: Watch) -> tuple[str, str]:
    started = time.monotonic()
    while True:
        with suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=min(_WATCH_SECONDS, timeout))
        elapsed = time.monotonic() - started
        if elapsed >= timeout:
            raise TofuError(name, None, f"it did not end within {timeout:g}s")
        if reason := watch(elapsed):
            raise TofuError(name, None, reason)


def end(process: subprocess.Popen[str], grace: float, first: int = signal.SIGINT) -> None:
    """Interrupts first, so that tofu can save its state. Then kills its whole group, providers included."""
    try:
        if process.poll() is None:
            process.send_signal(first)
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=grace)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _masked(command: Sequence[str | Path], environment: Mapping[str, str]) -> str:
    """The harness puts no value on a command line, but a caller of `Tofu.run` may."""
    shown = [Path(command[0]).name]
    for argument in map(str, command[1:]):
        flag, equals_sign, _ = argument.partition("=")
        if shown[-1].lstrip("-") in _FLAGS_WITH_SECRETS:
            shown.append(masking.MASK)
        elif equals_sign and flag.lstrip("-") in _FLAGS_WITH_SECRETS:
            shown.append(f"{flag}={masking.MASK}")
        else:
            shown.append(argument)
    return masking.clean(shlex.join(shown), environment)
