"""This module leads one version's copy through the guards, and gives it its assumptions on the way."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from fake_databricks.core.errors import SetupError
from tofu_harness.errors import CheckFailed
from tofu_harness.module import guards, obstacles, overrides
from tofu_harness.module.block import Block
from tofu_harness.module.configuration import DATABRICKS, NO_SOURCE, OLD_SOURCE, Configuration
from tofu_harness.module.provider_blocks import ProviderBlocks
from tofu_harness.module.variable_values import automatic_files, values_in
from tofu_harness.module.working_copy import WorkingCopy
from tofu_harness.provider.constraints import allows
from tofu_harness.tofu.state_file import StateFile
from tofu_harness.tofu.toolchain import Tool

if TYPE_CHECKING:
    from tofu_harness.assume.assumer import Assumer, InForce

GivenVariables = Callable[[], Collection[str]]
"""This names the variables that have a value. It reads files, which a plain check that passes has no need of."""


class Guarding:
    """Each module is given to `begin` as it is copied. That makes it safe to load, and only `finish` safe to plan.

    `could_assume` says whether `--assume` is of any use here, and `is_state_hidden` that only tofu can read the state.
    """

    def __init__(
        self,
        allow_providers: Collection[str],
        allow_provisioners: bool,
        tool: Tool,
        *,
        is_real: bool,
        could_assume: bool,
        is_state_hidden: bool,
        assumer: "Assumer | None",
    ) -> None:
        self._allow_providers = allow_providers
        self._allow_provisioners = allow_provisioners
        self._tool = tool
        self.warnings: list[str] = []
        self._is_real = is_real
        self._could_assume = could_assume
        self._is_state_hidden = is_state_hidden
        self._assumer = assumer
        self._is_finished = False
        self.written_variables_file = assumer.written.variables_file if assumer else None
        self.provider_blocks = ProviderBlocks()
        self.stood_in: set[str] = set()
        """These providers are served by the stand-in: the assumed ones, and those that nothing uses."""
        self.old_sources: list[overrides.OldSource] = []

    def begin(self, module: Configuration) -> None:
        if self._is_real:
            guards.refuse_own_destination(module)
        else:
            guards.remove_state_settings(module)
        if self._assumer:
            self._drop_unmet_tool_version(module)
            self.old_sources += overrides.adopt_old_sources(module)

    def _drop_unmet_tool_version(self, module: Configuration) -> None:
        """Most modules mean Terraform's versions, which are not OpenTofu's."""
        for settings, wanted in self._unmet_tool_versions(module):
            settings.remove("required_version")
            self.warnings.append(f"{module.shown} asks for the version {wanted}; {self._tool} runs instead")

    def _unmet_tool_versions(self, module: Configuration) -> Iterator[tuple[Block, str]]:
        for settings in module.blocks("terraform"):
            wanted = settings.value("required_version")
            with suppress(SetupError):  # Tofu names the line of a constraint that is none.
                if isinstance(wanted, str) and not allows([wanted], self._tool.version):
                    yield settings, wanted

    def finish(self, copy: WorkingCopy, given_variables: GivenVariables, state: StateFile) -> "InForce | None":
        """Raises one SetupError for all the obstacles, if any of them could touch something real."""
        in_force = self._assumer.put_in_force(copy, given_variables(), state.providers()) if self._assumer else None
        self.stood_in = self._unused_providers(copy) - state.providers()
        if in_force:
            catalog = in_force.objects.catalog
            catalog.keep(state.types_of(catalog.sources))
            self.stood_in.update(catalog.sources)
        if self.stood_in:
            from tofu_harness.provider.stand_in.edits import hand_to_stand_in

            hand_to_stand_in(copy, self.stood_in)
        if dangers := self._dangers(copy, self.stood_in):
            self._refuse([*dangers, *self._lacks(copy, given_variables)], copy)
        if made_up := sorted(state.stood_in_providers() - self.stood_in):
            raise SetupError(
                f"{copy.root.shown}: the state has what a stand-in made up for {', '.join(made_up)}, and the real "
                "provider would take that for real. Destroy it first, with the version and the assumptions that made it"
            )
        for module in copy.modules.values():
            if not self._is_real:
                guards.remove_own_destination(module, self.provider_blocks)
            module.save()
        self._is_finished = True
        return in_force

    def refuse_if_lacking(self, copy: WorkingCopy, given_variables: GivenVariables) -> None:
        if lacks := self._lacks(copy, given_variables):
            self._refuse(lacks, copy)

    def refuse_with(
        self, error: SetupError | CheckFailed, copy: WorkingCopy, given_variables: GivenVariables
    ) -> NoReturn:
        """This is for a copy that cannot be fetched, wired or loaded. What else is in the way is named too."""
        if self._assumer and not self._is_finished:
            raise error  # What the assumptions would have cleared away is not known yet.
        dangers = [] if self._is_finished else self._dangers(copy, self._unused_providers(copy))
        others = [*dangers, *self._lacks(copy, given_variables)]
        if not others:
            raise error
        kind = SetupError if isinstance(error, SetupError) else CheckFailed
        raise kind(self._message([*others, str(error)], copy)) from None

    def _unused_providers(self, copy: WorkingCopy) -> set[str]:
        """A test file or a hidden state may use one unseen, so the harmless ones are then kept."""
        modules = copy.modules.values()
        kept = {DATABRICKS, OLD_SOURCE, NO_SOURCE}
        if copy.has_test_files or self._is_state_hidden:
            kept.update(guards.HARMLESS_PROVIDERS)
        declared = {source for module in modules for source in module.providers()} - kept
        if declared:
            declared -= {source for module in modules for source in module.providers_in_use()}
        return {source for source in declared if not obstacles.is_allowed(source, self._allow_providers)}

    def _dangers(self, copy: WorkingCopy, stood_in: Collection[str]) -> list[str]:
        return obstacles.dangers_in(copy, stood_in, self._allow_providers, self._allow_provisioners)

    def _lacks(self, copy: WorkingCopy, given_variables: GivenVariables) -> list[str]:
        if self._assumer and self._assumer.invents:
            return []
        files = [*automatic_files(copy.folder), *filter(None, [self.written_variables_file])]
        return obstacles.lacks_in(copy, {*given_variables(), *values_in(files)})

    def _refuse(self, found: list[str], copy: WorkingCopy) -> NoReturn:
        versions = [
            f"{module.shown}: required_version is {wanted}, which {self._tool} does not meet"
            for module in copy.modules.values()
            for _, wanted in self._unmet_tool_versions(module)
        ]
        raise SetupError(self._message([*found, *versions], copy))

    def _message(self, found: list[str], copy: WorkingCopy) -> str:
        message = obstacles.describe(found, copy.root.shown)
        if not self._could_assume or (self._assumer and self._assumer.invents):
            return message
        folder = self._assumer.written.folder if self._assumer else None
        return f"{message}\n{obstacles.offer_to_assume(copy.root.shown, folder)}"
