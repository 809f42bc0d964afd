"""The one place that starts tofu: an explicit environment, a time limit, and no process left behind."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from tofu_harness.errors import TofuError

DEFAULT_TIMEOUT = 600.0
GRACE_SECONDS = 2
QUIET = {"CHECKPOINT_DISABLE": "1", "TF_IN_AUTOMATION": "1", "TF_INPUT": "0"}
_WATCH_SECONDS = 0.5


def label(command: Sequence[str | Path]) -> str:
    """The program and its subcommand. The other arguments may hold secrets."""
    return " ".join([Path(command[0]).name, *map(str, command[1:2])])


def run(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str],
    timeout: float = DEFAULT_TIMEOUT,
    watch: Callable[[float], str | None] = lambda _: None,
    grace: float = GRACE_SECONDS,
) -> subprocess.CompletedProcess[str]:
    """`watch` is given the seconds gone, and may return a reason to give up. Tofu then gets `grace` seconds."""
    started = time.monotonic()
    with subprocess.Popen(
        command,
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    out, err = process.communicate(timeout=min(_WATCH_SECONDS, timeout))
                    return subprocess.CompletedProcess(command, process.returncode, out, err)
                elapsed = time.monotonic() - started
                if reason := f"it did not end within {timeout:g}s" if elapsed >= timeout else watch(elapsed):
                    raise TofuError(label(command), None, reason)
        finally:
            end(process, grace)


def end(process: subprocess.Popen[str], grace: float, first: int = signal.SIGINT) -> None:
    """Interrupts first, so that tofu can save its state; then kills its whole group, providers included."""
    try:
        if process.poll() is None:
            process.send_signal(first)
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=grace)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
