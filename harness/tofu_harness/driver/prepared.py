"""One version of a deployment, ready for tofu: copied, guarded and wired to its providers."""

import json
import os
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from pathlib import Path
from subprocess import CompletedProcess
from typing import NamedTuple

from fake_databricks.core.errors import SetupError
from tofu_harness.contract.model import Contract
from tofu_harness.driver.source import write_module
from tofu_harness.driver.target import Target
from tofu_harness.module import guards
from tofu_harness.module.configuration import Configuration
from tofu_harness.module.working_copy import LOCK_FILE, WorkingCopy
from tofu_harness.provider.wiring.working_copy import Wiring
from tofu_harness.tofu import process
from tofu_harness.tofu.state_file import StateFile
from tofu_harness.tofu.toolchain import Tool

_REAL_GRACE_SECONDS = 300
"""A tofu that is killed in the middle of a call forgets the real thing that it was making."""
_RARE_COLLECTIONS = {"GOGC": "400"}
"""Tofu and the provider live for a moment, and gain little by collecting garbage."""


class Setting(NamedTuple):
    """What all the versions of a deployment share."""

    tool: Tool
    target: Target
    state: StateFile
    provider: str | os.PathLike[str] | None
    allow_providers: Collection[str]
    allow_provisioners: bool
    environment: Mapping[str, str]


class Prepared:
    """`scratch` is a folder to make. What it starts is ended by `cleanup`."""

    def __init__(
        self, source: Contract | Path, setting: Setting, scratch: Path, cleanup: ExitStack, timeout: float
    ) -> None:
        self._setting, self._timeout = setting, timeout
        scratch.mkdir()
        if isinstance(source, Contract):
            folder = write_module(source, scratch.with_suffix(".module"))
            self.copy = WorkingCopy(folder, scratch, self._guard, source.path)
        else:
            self.copy = WorkingCopy(source, scratch, self._guard)
        if self.copy.needs_download:
            # Only this step has the user's environment: Git and registries need their credentials.
            users = {name: value for name, value in os.environ.items() if name != "TF_DATA_DIR"}
            self._load(["get"], users | process.QUIET)
            self.copy.add_downloaded()
        hermetic = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(scratch), "TF_CLI_CONFIG_FILE": os.devnull}
        environment = {
            **hermetic,
            **_RARE_COLLECTIONS,
            **process.QUIET,
            **setting.environment,
            **setting.target.environment,
        }
        self.wiring = Wiring(self.copy, setting.state, setting.provider, setting.tool, scratch / "mirror")
        wants_logs = any(name.startswith("TF_LOG") for name in environment)
        self.wiring.start(environment, cleanup, relay=not setting.target.real and not wants_logs)
        self._environment = environment | self.wiring.environment
        self._is_initialised = self._names_state = False

    def _guard(self, module: Configuration) -> None:
        guards.refuse_outside_effects(module, self._setting.allow_providers, self._setting.allow_provisioners)
        (guards.refuse_own_destination if self._setting.target.real else guards.detach)(module)

    def _load(self, arguments: list[str], environment: Mapping[str, str]) -> None:
        tool = self._setting.tool
        command: list[str | Path] = [tool.path, *arguments, "-no-color"]
        done = process.run(command, cwd=self.copy.folder, env=environment, timeout=self._timeout)
        if done.returncode:
            raise SetupError(f"{self.copy.root.shown}: {tool} cannot load this module:\n{done.stderr.strip()}")

    @property
    def needs_init(self) -> bool:
        return self.wiring.installs or bool(self.copy.root.child_sources()) or (self.copy.folder / LOCK_FILE).exists()

    def init(self) -> None:
        """Raises SetupError if tofu cannot load the module."""
        if not self._is_initialised:
            backend = {"terraform": {"backend": {"local": {"path": str(self._setting.state.path)}}}}
            (self.copy.folder / "zz_tofu_harness_override.tf.json").write_text(json.dumps(backend))
            self._load(["init", f"-plugin-dir={self.wiring.mirror}"], self._environment)
            self._is_initialised = True

    def run(
        self, arguments: list[str], timeout: float, watch: Callable[[float], str | None], *, any_type: bool
    ) -> CompletedProcess[str]:
        # A plan that was saved before `init` knows nothing of our backend, whenever it is applied.
        self._names_state |= not self._is_initialised
        if self._names_state and not any_type and arguments[0] != "show":
            arguments = [arguments[0], f"-state={self._setting.state.path}", *arguments[1:]]
        # We cannot read which types an encrypted state holds.
        with self.wiring.one_command(any_type=any_type or "TF_ENCRYPTION" in self._environment):
            return process.run(
                [self._setting.tool.path, *arguments],
                cwd=self.copy.folder,
                env=self._environment,
                timeout=timeout,
                watch=watch,
                grace=_REAL_GRACE_SECONDS if self._setting.target.real else process.GRACE_SECONDS,
            )
