"""This module starts the likely next tofu command early, and holds it before it has read or done anything.

Half of a small command's time goes on loading the program. The first thing that tofu then reads is its CLI
configuration, so it is told that this is its standard input, and waits there until the pipe closes.
"""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from tofu_harness.tofu import process
from tofu_harness.tofu.toolchain import Tool, is_pinned

_STANDARD_INPUT = "/dev/stdin"


def can_be_held(tool: Tool, environment: Mapping[str, str]) -> bool:
    """Any other program might not wait: a wrapper, for one, may keep its standard input from tofu."""
    return is_pinned(tool) and environment["TF_CLI_CONFIG_FILE"] == os.devnull and os.path.exists(_STANDARD_INPUT)


class Standby:
    """A standby holds at most one command, which must have `-json`.

    If we are killed, the pipe closes too. Tofu then dies of SIGPIPE at its first line of output, which with `-json`
    comes before it loads the module or changes anything.
    """

    def __init__(self) -> None:
        self._held: subprocess.Popen[str] | None = None

    def hold(self, command: Sequence[str | Path], cwd: Path, environment: Mapping[str, str]) -> None:
        self.close()
        held_environment = {**environment, "TF_CLI_CONFIG_FILE": _STANDARD_INPUT}
        self._held = process.start(command, cwd, held_environment, stdin=subprocess.PIPE)

    def take(self, command: Sequence[str | Path]) -> subprocess.Popen[str] | None:
        """Returns the held process, for `process.run`, if it has this very command line. Any other is ended."""
        if not self._held or self._held.args != command:
            self.close()
        held, self._held = self._held, None
        return held

    def close(self) -> None:
        if self._held:
            with self._held:
                self._held.kill()
            self._held = None
