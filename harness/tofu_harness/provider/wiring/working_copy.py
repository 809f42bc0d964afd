"""Gives a working copy its providers: a private mirror of links, and a socket for the Databricks one."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tofu_harness.errors import CheckFailed
from tofu_harness.module.configuration import DATABRICKS, TypeName
from tofu_harness.module.working_copy import WorkingCopy, locked_versions
from tofu_harness.provider import packages
from tofu_harness.provider.choice import HOW_TO_GET_OFFICIAL, choose
from tofu_harness.provider.constraints import allows
from tofu_harness.tofu.state_file import StateFile
from tofu_harness.tofu.toolchain import Tool


class Wiring:
    """`mirror` is a folder to make."""

    def __init__(
        self, copy: WorkingCopy, state: StateFile, setting: str | os.PathLike[str] | None, tool: Tool, mirror: Path
    ) -> None:
        self._copy, self._state, self.mirror = copy, state, mirror
        # What a version drops must still be destroyed by its provider.
        needed, locked = (
            {source: list[str]() for source in state.providers()} | copy.providers(),
            locked_versions(copy.root),
        )
        constraints = needed.pop(DATABRICKS, [])
        self.provider = choose(setting, tool, constraints + ([locked[DATABRICKS]] if DATABRICKS in locked else []))
        self.warnings: list[str] = []
        self.environment: dict[str, str] = {}
        """What tofu needs, to attach to the provider."""
        self.installs = bool(needed)
        """Whether `tofu init` has a provider to take from the mirror."""
        self._types = copy.databricks_types()
        self._offered: frozenset[TypeName] | None = None
        self._end_command: Callable[[], None] = lambda: None
        mirror.mkdir()
        if not self.provider.package:
            copy.unlock({DATABRICKS})
            if not allows(constraints, self.provider.version):
                wanted = ", ".join(constraints)
                self.warnings.append(f"{copy.root.shown} asks for the provider {wanted}; {self.provider} runs instead")
                copy.edit(lambda module: module.drop_version_constraints(DATABRICKS))
        for source, versions in needed.items():
            pinned = versions + ([locked[source]] if source in locked else [])
            if not (package := packages.on_this_machine(source, pinned)) and (
                package := packages.from_conda_forge(source, versions)
            ):
                copy.unlock({source})
            (package or packages.install(source, pinned, tool)).link_into(mirror)

    def start(self, environment: Mapping[str, str], cleanup: ExitStack, *, relay: bool) -> None:
        """Without `relay`, tofu starts the official provider itself. gRPC loads only if it is needed."""
        folder = self._copy.folder
        if not (package := self.provider.installable()):
            from tofu_harness.provider.builtin.server import serving

            self._refuse_missing_types()
            self.environment = cleanup.enter_context(serving(folder, environment, lambda: self._offered))
        elif relay and (program := package.program()):
            from tofu_harness.provider.official.relay import relaying

            self._copy.unlock({DATABRICKS})
            self.environment, self._end_command = cleanup.enter_context(
                relaying(program, folder, environment, lambda: self._offered)
            )
        else:
            package.link_into(self.mirror)
            self.installs = True

    @contextmanager
    def one_command(self, *, any_type: bool) -> Iterator[None]:
        """Unless `any_type`, tofu is told only of the types that the module and its state have."""
        self._offered = None if any_type else frozenset(self._types | self._state.databricks_types())
        try:
            yield
        finally:
            self._end_command()

    def _refuse_missing_types(self) -> None:
        from tofu_harness.provider.builtin.resources import DATA_SOURCES, RESOURCES

        missing = sorted(
            ("data." if mode == "data" else "") + name
            for mode, name in self._types
            if name not in (DATA_SOURCES if mode == "data" else RESOURCES)
        )
        if missing:
            raise CheckFailed(f"the built-in provider does not have {', '.join(missing)}. {HOW_TO_GET_OFFICIAL}")
