"""This module runs any command line against a fake, as a user's shell would."""

import logging
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from fake_databricks import Call, FakeDatabricks, SetupError
from fake_databricks.host.environment import without_credentials
from tofu_harness.driver.tofu import StrPath
from tofu_harness.errors import CheckFailed
from tofu_harness.provider.choice import choose_provider, provider_setting
from tofu_harness.shell.environment import tofu_on_path
from tofu_harness.tofu import process
from tofu_harness.tofu.toolchain import find_tofu

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_STOP_GRACE_SECONDS = 10
_SIGNAL_EXIT_CODE_BASE = 128
# A test run in the background ignores some signals, and the command would inherit that. This resets them first.
_LAUNCHER = """
import os, signal, sys
for number in (signal.SIGINT, signal.SIGHUP, signal.SIGPIPE):
    signal.signal(number, signal.SIG_DFL)
os.execvp(sys.argv[1], sys.argv[1:])
"""


class Finished(NamedTuple):
    """A finished command has an exit code, and the text that it printed."""

    exit_code: int
    """The exit code as a shell gives it: 128 + N if signal N killed the command."""
    stdout: str
    stderr: str

    @property
    def output(self) -> str:
        """This is `stdout`, followed by `stderr`."""
        return self.stdout + self.stderr


class Running:
    """A running command can be watched, sent a signal and waited for. `Cli.start` gives one."""

    def __init__(
        self,
        fake: FakeDatabricks,
        child: subprocess.Popen[str],
        *,
        stdout_file: Path,
        stderr_file: Path,
        timeout: float,
        earlier_calls: list[Call],
    ) -> None:
        self._fake = fake
        self._child = child
        self._stdout_file = stdout_file
        self._stderr_file = stderr_file
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout
        self._earlier_calls = earlier_calls

    def wait_for(self, route: str, *, count: int = 1) -> None:
        """Returns once the fake has answered `count` calls to `route` since the command started.

        Raises `CheckFailed` if the command ends first, or runs out of time.
        """
        earlier_calls = [call for call in self._earlier_calls if call.matches(route)]
        while True:
            # This is read before the journal, so that a call made just before the end still counts.
            has_ended = self._child.poll() is not None
            if self._wait_briefly_for(route, len(earlier_calls) + count):
                return
            if has_ended or time.monotonic() > self._deadline:
                raise CheckFailed(f"the command never made call {count} to {route}:\n{self._result_so_far().output}")

    def signal(self, number: int, *, after: str | None = None, count: int = 1) -> None:
        """Sends the command a signal. With `after`, it first waits for `count` calls to that route."""
        if after:
            self.wait_for(after, count=count)
        self._child.send_signal(number)

    def wait(self) -> Finished:
        """Waits for the command to end. Raises `CheckFailed` if it runs out of time."""
        seconds_left = max(self._deadline - time.monotonic(), 0)
        try:
            self._child.wait(seconds_left)
        except subprocess.TimeoutExpired:
            output = self._result_so_far().output
            raise CheckFailed(f"the command did not end within {self._timeout:g}s:\n{output}") from None
        return self._result_so_far()

    def _wait_briefly_for(self, route: str, count: int) -> bool:
        try:
            self._fake.journal.wait_for(route, count=count, timeout=_POLL_SECONDS)
        except TimeoutError:
            return False
        return True

    def _result_so_far(self) -> Finished:
        exit_code = self._child.returncode or 0
        if exit_code < 0:  # Python gives -N for a child that signal N killed.
            exit_code = _SIGNAL_EXIT_CODE_BASE + abs(exit_code)
        return Finished(
            exit_code,
            stdout=self._stdout_file.read_text(encoding="utf-8", errors="replace"),
            stderr=self._stderr_file.read_text(encoding="utf-8", errors="replace"),
        )


class Cli:
    """A `Cli` runs command lines against a fake, in the folder `cwd`.

    A command gets the fake's credentials and none of the user's. Its PATH has this Python's scripts, and a tofu that
    is wired to the provider. `environment` adds variables for every command. `provider` and `tofu` take what
    `--provider` and `--tofu` take. Each command may run for `timeout` seconds.
    """

    def __init__(
        self,
        fake: FakeDatabricks,
        *,
        cwd: StrPath = ".",
        environment: Mapping[str, str] | None = None,
        provider: StrPath | None = None,
        tofu: StrPath | None = None,
        timeout: float = process.DEFAULT_TIMEOUT,
    ) -> None:
        self._fake = fake
        self.cwd = Path(cwd).absolute()
        """Commands run in this folder."""
        self.environment = dict(environment or {})
        """Every command gets these variables."""
        self._timeout = timeout
        self.tool = find_tofu(tofu)
        """This is the tofu or terraform that a command finds on its PATH."""
        self.provider = choose_provider(provider, self.tool)
        """This is the Databricks provider that runs."""
        self._is_auto = provider_setting(provider) == "auto"

    def run(self, *command: StrPath, environment: Mapping[str, str] | None = None) -> Finished:
        """Runs a command to its end, and returns its result whatever the exit code. `environment` adds variables."""
        with self.start(*command, environment=environment) as running:
            return running.wait()

    @contextmanager
    def start(self, *command: StrPath, environment: Mapping[str, str] | None = None) -> Iterator[Running]:
        """Starts a command, for use in a `with` block. Whatever still runs when the block ends is stopped."""
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])
        with ExitStack() as cleanup:
            wiring = cleanup.enter_context(
                tofu_on_path(self._fake, self.tool, self.provider, self.cwd, path, is_auto=self._is_auto)
            )
            child_environment = {
                **without_credentials(os.environ),
                **self._fake.env,
                **wiring,
                **self.environment,
                **(environment or {}),
            }
            self._require_program(command[0], child_environment["PATH"])
            stdout = cleanup.enter_context(tempfile.NamedTemporaryFile("w+"))
            stderr = cleanup.enter_context(tempfile.NamedTemporaryFile("w+"))
            earlier_calls = list(self._fake.journal)
            logger.info("starting %s in %s", command[0], self.cwd)  # Its arguments may hold secrets.
            child = subprocess.Popen(
                [sys.executable, "-IS", "-c", _LAUNCHER, *command],
                cwd=self.cwd,
                env=child_environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                text=True,
                start_new_session=True,
            )
            cleanup.callback(process.end, child, _STOP_GRACE_SECONDS, signal.SIGTERM)
            yield Running(
                self._fake,
                child,
                stdout_file=Path(stdout.name),
                stderr_file=Path(stderr.name),
                timeout=self._timeout,
                earlier_calls=earlier_calls,
            )

    def _require_program(self, program: StrPath, path: str) -> None:
        """As in a shell, a name with a slash is a path from the working folder, and any other is looked up."""
        candidate = self.cwd / program if os.sep in str(program) else program
        if not shutil.which(candidate, path=path):
            raise SetupError(f"cannot run '{program}': no such program")
