"""Runs any command line against a fake, as a user's shell would."""

import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from fake_databricks import Call, FakeDatabricks, SetupError
from fake_databricks.host.environment import without_credentials
from tofu_harness.driver.tofu import StrPath
from tofu_harness.errors import CheckFailed
from tofu_harness.provider.choice import choose
from tofu_harness.shell.environment import tofu_on_path
from tofu_harness.tofu import process
from tofu_harness.tofu.toolchain import find_tofu

_LOOK_SECONDS = 0.1
# A test run in the background ignores some signals, and the command would inherit that.
_LAUNCHER = """
import os, signal, sys
for number in (signal.SIGINT, signal.SIGHUP, signal.SIGPIPE):
    signal.signal(number, signal.SIG_DFL)
os.execvp(sys.argv[1], sys.argv[1:])
"""


class Finished(NamedTuple):
    exit_code: int
    """128 + N if signal N killed it."""
    stdout: str
    stderr: str

    @property
    def output(self) -> str:
        return self.stdout + self.stderr


class Running:
    def __init__(
        self,
        fake: FakeDatabricks,
        child: subprocess.Popen[str],
        streams: tuple[IO[str], IO[str]],
        timeout: float,
        earlier: list[Call],
    ) -> None:
        self._fake = fake
        self._child = child
        self._streams = streams
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout
        self._calls_before = earlier

    def wait_for(self, route: str, *, count: int = 1) -> None:
        """Returns once the fake has answered `count` calls to `route` since the command started."""
        earlier = len([call for call in self._calls_before if call.matches(route)])
        while True:
            ended = self._child.poll() is not None
            with suppress(TimeoutError):
                self._fake.journal.wait_for(route, count=earlier + count, timeout=_LOOK_SECONDS)
                return
            if ended or time.monotonic() > self._deadline:
                raise CheckFailed(f"the command never made call {count} to {route}:\n{self._so_far().output}")

    def signal(self, number: int, *, after: str | None = None, count: int = 1) -> None:
        if after:
            self.wait_for(after, count=count)
        self._child.send_signal(number)

    def wait(self) -> Finished:
        try:
            self._child.wait(max(self._deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            raise CheckFailed(f"the command did not end within {self._timeout:g}s:\n{self._so_far().output}") from None
        return self._so_far()

    def _so_far(self) -> Finished:
        code = self._child.returncode or 0
        out, err = (Path(stream.name).read_text(encoding="utf-8", errors="replace") for stream in self._streams)
        return Finished(code if code >= 0 else 128 - code, out, err)


class Cli:
    """The command gets the fake's credentials and none of the user's, this Python's scripts, tofu and the provider."""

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
        self.environment = dict(environment or {})
        self._timeout = timeout
        self.tool = find_tofu(tofu)
        self.provider = choose(provider, self.tool)

    def run(self, *command: StrPath, environment: Mapping[str, str] | None = None) -> Finished:
        with self.start(*command, environment=environment) as running:
            return running.wait()

    @contextmanager
    def start(self, *command: StrPath, environment: Mapping[str, str] | None = None) -> Iterator[Running]:
        """Whatever is still running when the block ends is stopped."""
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])
        with ExitStack() as cleanup:
            wiring = cleanup.enter_context(tofu_on_path(self._fake, self.tool, self.provider, self.cwd, path))
            env = without_credentials(os.environ) | self._fake.env | wiring | self.environment | dict(environment or {})
            out = cleanup.enter_context(tempfile.NamedTemporaryFile("w+"))
            err = cleanup.enter_context(tempfile.NamedTemporaryFile("w+"))
            earlier = list(self._fake.journal)
            if not shutil.which(self.cwd / command[0] if os.sep in str(command[0]) else command[0], path=env["PATH"]):
                raise SetupError(f"cannot run '{command[0]}': no such program")
            child = subprocess.Popen(
                [sys.executable, "-IS", "-c", _LAUNCHER, *command],
                cwd=self.cwd,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                text=True,
                start_new_session=True,
            )
            cleanup.callback(process.end, child, 10, signal.SIGTERM)
            yield Running(self._fake, child, (out, err), self._timeout, earlier)
