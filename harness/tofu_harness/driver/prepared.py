"""This module makes one version of a deployment ready for tofu: copied, guarded and wired to its providers."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from subprocess import CompletedProcess
from typing import TYPE_CHECKING, NamedTuple

from fake_databricks.core.errors import SetupError
from fake_databricks.core.masking import Masker
from fake_databricks.host.environment import SET_FOR_A_GIT_HOOK
from tofu_harness.contract.model import Contract
from tofu_harness.driver.guarding import Guarding
from tofu_harness.driver.source import write_module
from tofu_harness.driver.target import Target
from tofu_harness.driver.variables import VariableFiles, Variables
from tofu_harness.errors import CheckFailed
from tofu_harness.module.places import Places
from tofu_harness.module.requirements import LOCK_FILE
from tofu_harness.module.shadow import Shadow
from tofu_harness.module.stable_path import StablePath
from tofu_harness.module.working_copy import WorkingCopy
from tofu_harness.provider.routing.router import Router
from tofu_harness.provider.wiring.selection import provider_to_serve, providers_for
from tofu_harness.provider.wiring.working_copy import AZURE_MOUNT_TYPES, Routing, Wiring
from tofu_harness.tofu import capabilities, process, quoted_values, sensitive
from tofu_harness.tofu.standby import Standby, can_be_held
from tofu_harness.tofu.state_file import StateFile
from tofu_harness.tofu.toolchain import Tool
from tofu_harness.tofu.warnings import TofuWarning, warnings_in_text

if TYPE_CHECKING:
    from tofu_harness.assume.assumer import Assumer
    from tofu_harness.assume.surroundings import Surroundings

_REAL_GRACE_SECONDS = 300
"""A tofu that is killed in the middle of a call forgets the real thing that it was making."""
_RARE_COLLECTIONS = {"GOGC": "400"}
"""Tofu and the provider live for a moment, and gain little by collecting garbage."""
_CHANGES_WHAT_GET_LOADS = ("TF_DATA_DIR", "TF_VAR_", "TF_CLI_ARGS")
_HIDES_THE_STATE = ("TF_ENCRYPTION", "TF_WORKSPACE")


class SharedSettings(NamedTuple):
    """These settings hold for all the versions of a deployment."""

    tool: Tool
    target: Target
    router: Router
    state: StateFile
    stable_path: StablePath
    variable_files: VariableFiles
    provider: str | os.PathLike[str] | None
    allow_providers: Collection[str]
    allow_provisioners: bool
    environment: Mapping[str, str]
    start_ahead: bool


class PreparedVersion:
    """This runs tofu on one version. `scratch` is a folder to make, and `cleanup` ends what is started here."""

    def __init__(
        self,
        source: Contract | Path,
        settings: SharedSettings,
        variables: Variables,
        scratch: Path,
        cleanup: ExitStack,
        timeout: float,
        assumer: "Assumer | None",
    ) -> None:
        self._settings = settings
        self._timeout = timeout
        self._is_initialised = False
        self._has_run_before_init = False
        self._guarding = Guarding(
            settings.allow_providers,
            settings.allow_provisioners,
            settings.tool,
            is_real=settings.target.real,
            could_assume=bool(settings.target.fake) and not isinstance(source, Contract),
            is_state_hidden=any(name in settings.environment for name in _HIDES_THE_STATE),
            assumer=assumer,
        )
        self._surveyed_with: list[str] | None = None
        scratch.mkdir()
        environment = {
            "PATH": os.environ.get("PATH", os.defpath),
            "HOME": str(scratch),
            "TF_CLI_CONFIG_FILE": os.devnull,
            **_RARE_COLLECTIONS,
            **process.QUIET,
            **settings.environment,
            **settings.target.environment,
        }
        self.copy = self._make_copy(source, scratch)
        self.places = Places(self.copy, source.path if isinstance(source, Contract) else None)
        self.init_warnings: list[TofuWarning] = []
        self._view = settings.stable_path.view_of(self.copy, scratch / "view")
        self.flags_to_load = self._variable_flags_to_load(variables)
        """Every command that loads the module without planning it needs these."""
        self._from_environment = _variables_in(environment)
        self._latest_values = variables
        if self.copy.needs_get:
            self._get_child_modules(environment)
        self.in_force = self._guarding.finish(self.copy, self._given_variables, settings.state)
        """These are the version's assumptions, if it has any."""
        self.stood_in = self._guarding.stood_in
        self.old_sources = self._guarding.old_sources
        try:
            self._wire(scratch, environment, cleanup, assumer.surroundings if assumer else None)
        except (SetupError, CheckFailed) as error:
            self._guarding.refuse_with(error, self.copy, self._given_variables)
        self._standby = cleanup.enter_context(closing(Standby()))
        # Nothing real may hang on a held command, and a program that tofu runs would inherit the setting that holds it.
        is_sealed = not (settings.target.real or settings.allow_provisioners or settings.allow_providers)
        self._starts_ahead = settings.start_ahead and is_sealed and can_be_held(settings.tool, environment)

    def _wire(
        self, scratch: Path, environment: Mapping[str, str], cleanup: ExitStack, surroundings: "Surroundings | None"
    ) -> None:
        settings = self._settings
        # What this version drops must still be destroyed by its provider.
        needed = self.copy.requirements(also=settings.state.providers())
        requirements = {source: each for source, each in needed.items() if source not in self.stood_in}
        choice = provider_to_serve(
            self.copy.modules.values(),
            requirements,
            settings.provider,
            settings.tool,
            settings.state.databricks_types(),
        )
        providers = providers_for(requirements, choice.provider, installer=settings.tool)
        wants_logs = any(name.startswith("TF_LOG") for name in environment)
        relay = not settings.target.real and not wants_logs
        blocks = self._guarding.provider_blocks
        mounts = settings.target.may_be_azure and not AZURE_MOUNT_TYPES.isdisjoint(self.copy.databricks_types())
        routing = None
        if surroundings:
            from tofu_harness.assume.watcher import Watcher

            routing = Routing(
                blocks, settings.router, partial(Watcher, surroundings=surroundings), mounts_azure_storage=mounts
            )
        # The guards do not edit a test file's provider blocks, but routing drops all that those say.
        elif not settings.target.real and (blocks.need_routing or self.copy.has_test_files or mounts):
            routing = Routing(blocks, settings.router, mounts_azure_storage=mounts)
        self.wiring = Wiring(
            providers, self.copy, settings.state, scratch / "mirror", environment, cleanup, relay=relay, routing=routing
        )
        if self.stood_in:
            self.wiring.stand_in_for(self.stood_in, self.in_force.objects if self.in_force else None, cleanup)
        notices = [choice.notice] if choice.notice else []
        self.warnings = [*notices, *self._guarding.warnings, *self.wiring.warnings]
        self._environment = {**environment, **self.wiring.environment}

    def _make_copy(self, source: Contract | Path, scratch: Path) -> WorkingCopy:
        settings = self._settings
        shown = None
        if isinstance(source, Contract):
            shown = source.path
            source = write_module(source, scratch.with_suffix(".module"))
        may_write_files = settings.allow_provisioners or bool(settings.allow_providers)
        shadow = Shadow(scratch / "tree", copies_all_data=may_write_files)
        reads_tofu_files = capabilities.reads_tofu_files(settings.tool)
        return WorkingCopy(source, shadow, self._guarding.begin, shown=shown, reads_tofu_files=reads_tofu_files)

    def variable_flags(self, values: Variables) -> list[str]:
        self._latest_values = values
        files = self._settings.variable_files
        assumed = []
        if self.in_force:
            invented = {name: each.value for name, each in self.in_force.variables.items()}
            written = self.in_force.written.variables_file
            assumed = files.for_assumptions(self.copy.root, written, invented, self._from_environment)
        return files.flags(self.copy.root, values, assumed)

    def _given_variables(self) -> set[str]:
        """Returns the names that have a value in the latest command."""
        return {*self._from_environment, *self._settings.variable_files.given_names(), *self._latest_values}

    def refuse_if_lacking(self) -> None:
        """Raises one SetupError for all the variables and provider blocks that nobody has given."""
        self._guarding.refuse_if_lacking(self.copy, self._given_variables)

    def _variable_flags_to_load(self, variables: Variables) -> list[str]:
        if not self.copy.needs_get or not capabilities.takes_variables_to_load(self._settings.tool):
            return []
        declared = self.copy.root.variables()
        values = {name: value for name, value in variables.items() if name in declared}
        written = self._guarding.written_variables_file
        return self._settings.variable_files.flags(self.copy.root, values, [written.absolute()] if written else [])

    def _get_child_modules(self, own_environment: Mapping[str, str]) -> None:
        """Only this step has the user's environment, since Git and registries need their credentials."""
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(_CHANGES_WHAT_GET_LOADS) and name not in SET_FOR_A_GIT_HOOK
        }
        environment |= {name: value for name, value in own_environment.items() if name.startswith("TF_VAR_")}
        self._load(["get"], environment | process.QUIET)
        self.copy.add_what_get_found()

    def _load(self, arguments: list[str], environment: Mapping[str, str]) -> str:
        tool = self._settings.tool
        command: list[str | Path] = [tool.path, *arguments, *self.flags_to_load, "-no-color"]
        done = process.run(command, cwd=self.copy.folder, env=self._at_stable_path(environment), timeout=self._timeout)
        if done.returncode:
            masker = Masker()  # Tofu quotes the lines of the module that it cannot read.
            masker.hide(*sensitive.texts_of_variables(self.copy, (), environment), in_names=True)
            reason = masker.mask(quoted_values.remove_from_text(done.stderr).strip())
            error = SetupError(f"{self.copy.root.shown}: {tool} cannot load this module:\n{reason}")
            self._guarding.refuse_with(error, self.copy, self._given_variables)
        return done.stdout

    def _at_stable_path(self, environment: Mapping[str, str]) -> dict[str, str]:
        return {**environment, "PWD": self._settings.stable_path.point_at(self._view)}

    @property
    def needs_init(self) -> bool:
        return self.wiring.installs or bool(self.copy.root.child_sources()) or (self.copy.folder / LOCK_FILE).exists()

    def init(self) -> None:
        """Raises SetupError if tofu cannot load the module."""
        if self._is_initialised:
            return
        self.copy.add_local_backend(self._settings.state.path)
        arguments = ["init", f"-plugin-dir={self.wiring.mirror}"]
        if self.copy.needs_get:
            arguments.append("-get=false")  # A module that was fetched now would not be guarded.
        self.init_warnings = warnings_in_text(self._load(arguments, self._environment))
        self._is_initialised = True

    def settle_hosts(self, variable_flags: list[str], timeout: float, watch: process.Watch) -> None:
        """Decides which host gets the first workspace. Call it before a command that works hosts out afresh."""
        router = self._settings.router
        if self._settings.target.real or not self._guarding.provider_blocks.may_name_several_workspaces:
            router.vacate_first()
        elif variable_flags != self._surveyed_with:
            # This plan fails, since the survey refuses every block. Any other error shows again in the next command.
            with router.survey():
                self.run(["plan", "-refresh=false", "-lock=false", *variable_flags], timeout, watch, any_type=False)
            self._surveyed_with = variable_flags

    def run(
        self,
        arguments: Sequence[str],
        timeout: float,
        watch: process.Watch,
        *,
        any_type: bool,
        likely_next: Sequence[str] = (),
    ) -> CompletedProcess[str]:
        """`any_type` is for a command of the user's own, which is run as given and may name any type of resource.

        A wrong guess in `likely_next` costs a little time, and has no other effect.
        """
        # A plan that was saved before `init` knows nothing of our backend, whenever it is applied.
        if not self._is_initialised:
            self._has_run_before_init = True
        command = [str(self._settings.tool.path), *arguments] if any_type else self._own_command(arguments)
        environment = self._at_stable_path(self._environment)
        # We cannot read which types an encrypted state holds.
        is_encrypted = "TF_ENCRYPTION" in environment
        with self.wiring.one_command(any_type=any_type or is_encrypted):
            held = self._standby.take(command)
            if likely_next and self._starts_ahead:
                self._standby.hold(self._own_command(likely_next), self.copy.folder, environment)
            return process.run(
                command,
                cwd=self.copy.folder,
                env=environment,
                timeout=timeout,
                watch=watch,
                grace=_REAL_GRACE_SECONDS if self._settings.target.real else process.GRACE_SECONDS,
                held=held,
            )

    def _own_command(self, arguments: Sequence[str]) -> list[str]:
        subcommand, *rest = arguments
        if self._has_run_before_init and subcommand != "show":
            rest.insert(0, f"-state={self._settings.state.path}")
        return [str(self._settings.tool.path), subcommand, *rest]


def _variables_in(environment: Mapping[str, str]) -> dict[str, str]:
    return {name.removeprefix("TF_VAR_"): value for name, value in environment.items() if name.startswith("TF_VAR_")}
