"""This module is the `Tofu` class, which drives one deployment through real tofu."""

import itertools
import json
import logging
import os
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any, NamedTuple, Self

from fake_databricks import FakeDatabricks
from fake_databricks.core.errors import SetupError
from fake_databricks.core.json_objects import Json
from tofu_harness.assume.listing import Assumption
from tofu_harness.contract.model import Contract
from tofu_harness.driver import command_lines, folder_race, wrong_host
from tofu_harness.driver.assuming import Assuming
from tofu_harness.driver.findings import UNTIL_APPLIED, HarnessFindings
from tofu_harness.driver.prepared import PreparedVersion, SharedSettings
from tofu_harness.driver.source import Source, read_source
from tofu_harness.driver.target import Target
from tofu_harness.driver.unsettled import hints_for
from tofu_harness.driver.variables import VariableFiles, Variables, flags_among, require_as_planned
from tofu_harness.errors import CheckFailed, TofuError
from tofu_harness.module import guards
from tofu_harness.module.places import Places
from tofu_harness.module.stable_path import StablePath
from tofu_harness.provider.routing.router import Router
from tofu_harness.runs.outcome import Outcome
from tofu_harness.runs.selection import select_builds
from tofu_harness.runs.wait_clock import FakeWaitClock, WaitClock
from tofu_harness.tofu import events, process, quoted_values
from tofu_harness.tofu.plan import Change, Plan
from tofu_harness.tofu.state import Resource, read_state
from tofu_harness.tofu.state_file import StateFile
from tofu_harness.tofu.toolchain import find_tofu
from tofu_harness.tofu.warnings import warnings_in_events

StrPath = str | os.PathLike[str]

DEFAULT_PARALLELISM = 10
_EXIT_CODE_FOR_CHANGES = 2
_TOFUS_VARIABLE_FLAGS = "-var or -var-file"
"""Tofu advises these flags, which our commands spell with two dashes."""

logger = logging.getLogger(__name__)


class _SavedPlan(NamedTuple):
    file: Path
    has_changes: bool
    """A change to an output alone counts too."""
    variables: Variables
    """These were given for this plan alone."""
    variable_flags: list[str]


def _works_out_hosts(arguments: Sequence[str]) -> bool:
    """Whether a command plans afresh. An apply of a saved plan does not, and it needs no approval."""
    if arguments[0] == "apply":
        return "-auto-approve" in arguments
    return arguments[0] in ("plan", "destroy", "import", "refresh")


class Tofu:
    """A `Tofu` runs real tofu on a copy of a module, or on a contract, against `workspace`.

    Use it in a `with` block, or call `close`. Tofu gets none of this process's environment but PATH, and `environment`
    adds to it. With `defer_init`, a module that has nothing to install gets no `tofu init`, and one that tofu cannot
    load is refused by its first command instead. With `start_ahead`, the command that `check` would run next loads on
    another core while the present one runs.

    On a fake in this process, the variables and the providers in the module's `.tofu-harness` folder are used. With
    `assume`, whatever is still missing is invented, as by `check --assume`.
    """

    def __init__(
        self,
        module: Source,
        workspace: FakeDatabricks | Target,
        *,
        variables: Variables | None = None,
        var_files: Sequence[StrPath] = (),
        provider: StrPath | None = None,
        tofu: StrPath | None = None,
        allow_providers: Collection[str] = (),
        allow_provisioners: bool = False,
        timeout: float = process.DEFAULT_TIMEOUT,
        parallelism: int = DEFAULT_PARALLELISM,
        environment: Mapping[str, str] | None = None,
        state_file: StrPath | None = None,
        progress: Callable[[str, float], None] = lambda command, seconds: None,
        defer_init: bool = False,
        assume: bool = False,
        start_ahead: bool = False,
    ) -> None:
        self.target = Target.of(workspace)
        """This is the workspace that tofu runs against."""
        self.variables = dict(variables or {})
        """These values are given to every command. They win over variable files."""
        self.timeout = timeout
        """One tofu command may take this many seconds."""
        self.events: list[Json] = []
        """These are the events that the last command reported."""
        self._defer_init = defer_init
        self._parallelism = parallelism
        self._progress = progress
        self._version_numbers = itertools.count()
        self._plans_begun = 0
        self._hidden_changes: list[Change] = []
        """A second apply has made these changes, which the plan after the first should not have had."""
        self._latest_plan: _SavedPlan | None = None
        users_files = [Path(path).resolve(strict=True) for path in var_files]
        self._planned_variables: Variables = {}
        self.notes = HarnessFindings(self.target, users_files)
        """This keeps the harness's own findings for its commands. A test reads them from the fake's `findings`."""
        source = read_source(module)  # A wrong path is refused before tofu is installed.
        self.tool = find_tofu(tofu)
        """This is the tofu or terraform that runs."""
        with ExitStack() as cleanup:
            self._scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="tofu-harness-")))
            self.state_file = StateFile(Path(state_file or self._scratch / "terraform.tfstate").absolute())
            """This reads the state without running tofu."""
            self._settings = SharedSettings(
                tool=self.tool,
                target=self.target,
                router=Router(self.target.hosts(), Path(f"{self.state_file.path}.first-host")),
                state=self.state_file,
                stable_path=cleanup.enter_context(closing(StablePath(self.state_file.path))),
                variable_files=VariableFiles(self._scratch, users_files, self.target.warehouse_id),
                provider=provider,
                allow_providers=allow_providers,
                allow_provisioners=allow_provisioners,
                environment=dict(environment or {}),
                start_ahead=start_ahead,
            )
            self.assuming = Assuming(self._settings, self.notes, invents=assume)
            """This has the assumptions, for the harness's own commands."""
            self._version_cleanup = cleanup.enter_context(ExitStack())
            self._use(module, source, self.variables)
            self._cleanup = cleanup.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stops the provider and deletes the copy. It destroys nothing in the workspace."""
        self._cleanup.close()

    def use(self, module: Source, *, variables: Variables | None = None) -> Self:
        """Moves on to another version of the deployment, and keeps the state.

        `variables`, if given, replace all the present ones.
        """
        self._use(module, read_source(module), self.variables if variables is None else variables)
        return self

    def _use(self, module: Source, source: Contract | Path, variables: Variables) -> None:
        assumer = None
        if not isinstance(module, Contract) and not isinstance(source, Contract):
            assumer = self.assuming.assumer_for(Path(module))  # Messages name the folder as the caller has.
        scratch = self._scratch / f"version-{next(self._version_numbers)}"
        with ExitStack() as cleanup:
            version = PreparedVersion(source, self._settings, variables, scratch, cleanup, self.timeout, assumer)
            if version.needs_init or not self._defer_init:
                version.init()
            self._version_cleanup.close()
            self._version_cleanup.push(cleanup.pop_all())
        self._version = version
        self.variables = dict(variables)
        self.contract = source if isinstance(source, Contract) else None
        """This is the contract in use, or None for a module."""
        self.provider = version.wiring.provider
        """This is the Databricks provider that runs."""
        self.warnings = list(version.warnings)
        """These say what the harness has worked around in this version, and which given values tofu has ignored."""
        self._reported_warnings = 0
        self.assuming.begin(version)
        self._note_warnings([])

    @property
    def assumptions(self) -> list[Assumption]:
        """These are all that has been taken for granted so far."""
        return self.assuming.assumer.listing() if self.assuming.assumer else []

    def new_warnings(self) -> list[str]:
        """Returns the `warnings` of this version that no earlier call has returned."""
        new = self.warnings[self._reported_warnings :]
        self._reported_warnings = len(self.warnings)
        return new

    @property
    def declared_variables(self) -> set[str]:
        """These are the names of the root module's variables."""
        return self._version.copy.root.variables()

    @property
    def places(self) -> Places:
        """This finds the file and the line of an address in this version, for the harness's reports."""
        return self._version.places

    def run(self, *arguments: str) -> str:
        """Runs any tofu command in the copy, and returns what it printed."""
        self._version.copy.shadow.copy_all_data()  # The command may write to any file, as `-out=NAME` does.
        return self._run_as_given(*arguments)

    def _run_as_given(self, *arguments: str) -> str:
        self._version.init()
        return self._run(*arguments, any_type=True).stdout

    def plan(self, *, variables: Variables | None = None, destroy: bool = False) -> Plan:
        """Makes a plan and returns it. `variables` hold for this plan alone."""
        is_first = self._latest_plan is None
        saved = self._save_plan_reconsidering(variables, destroy=destroy)
        plan = self._show(saved)
        self._note_warnings(self.events, is_before_apply=saved.has_changes)
        if not destroy:
            self.assuming.judge_plan()
        if is_first and not destroy and not plan.resources:
            self.notes.note_empty_first_plan(self._version.copy.root.shown)
        return plan

    def apply(self, plan: Plan | None = None, *, variables: Variables | None = None, verify: bool = True) -> Plan:
        """Applies the latest plan, or a new one, and returns it. The plan's variables hold from then on.

        `variables` are for a new plan: with `plan`, any value that differs from the plan's own is a `SetupError`.
        Raises `CheckFailed` unless the next plan is empty, or `verify` is off.
        """
        plan = plan or self.plan(variables=variables)
        saved = self._latest_plan
        if not saved or plan.file != saved.file:
            raise SetupError("only the latest plan can be applied")
        require_as_planned(variables or {}, self.variables | dict(saved.variables), self._planned_variables)
        self.variables |= saved.variables
        self._hidden_changes = []
        try:
            self._apply_saved(saved, self._parallelism)
        except TofuError as error:
            self.assuming.judge_apply(events.errors_in(self.events))
            folders = folder_race.folders_raced_for(plan, self.events) if error.summaries else []
            if self.target.real or not (folders or self.assuming.has_lost_a_race(self.events)):
                raise
            self._finish_after_race(plan, folders)
        self.assuming.judge_apply(events.errors_in(self.events))
        self.assuming.note_missing_dependencies(plan)
        if verify:
            self.verify()
        return plan

    def verify(self) -> None:
        """Plans again, and raises `CheckFailed` unless that plan is empty."""
        not_empty = f"the plan after the apply is not empty on {self.provider}"
        if self._hidden_changes:
            changes = "\n".join(change.describe() for change in self._hidden_changes)
            raise CheckFailed(f"{not_empty}:\n{changes}")
        saved = self._save_plan(expects_changes=False)
        self._note_warnings(self.events)
        if saved.has_changes:
            plan = self._show(saved)
            if not plan.empty:
                raise CheckFailed("\n".join([f"{not_empty}, {plan.summary}:", plan.describe(), *hints_for(plan)]))

    def import_resource(self, address: str, resource_id: str) -> None:
        """Takes an object that exists already into the state."""
        self._run_as_given("import", "-no-color", *self._variable_flags(), address, resource_id)

    def destroy(self, *, refresh: bool = True) -> None:
        """Destroys all that the state holds. `prevent_destroy` does not stop it."""
        self._version.copy.edit(guards.allow_destroy)
        variable_flags = self._variable_flags()
        try:
            self._run(*command_lines.destroy(variable_flags, self._parallelism, refresh=refresh))
        except TofuError:
            if not self.assuming.has_lost_a_race(self.events):
                raise
            self._run(*command_lines.destroy(variable_flags, self._parallelism, refresh=True))

    def state(self) -> dict[str, Resource]:
        """Returns the managed resources, by address."""
        self._version.init()
        return read_state(json.loads(self._run("show", "-json", *self._version.flags_to_load).stdout))

    def build(self, *, full_refresh: bool = False) -> list[Outcome]:
        """Runs each build to its end. On a fake in this process, the wait takes no real time."""
        from tofu_harness.driver.builds import Builds

        clock = FakeWaitClock(self.target.fake) if self.target.fake else WaitClock()
        runner = Builds(self.target, clock, {**os.environ, **self.target.environment}, self.notes)
        # Tofu is asked for the state: `environment` may have encrypted it, or chosen another of tofu's workspaces.
        builds = select_builds(self.state(), self.contract)
        outcomes = [runner.run(each, full_refresh=full_refresh) for each in builds]
        if all(outcome.result == "CONTINUOUS" for outcome in outcomes):
            self.notes.note_nothing_built(self._version.copy.root.shown)
        return outcomes

    def url_of(self, host: str) -> str:
        """Returns the fake's URL for a host that a provider block names, such as `https://dev.example.com`.

        A block with only a profile has the host `profile:NAME`, and one with neither has `DATABRICKS_HOST`. A host has
        its workspace from the first plan on.
        """
        if self.target.real:
            raise SetupError("on a real workspace, a module has no host but that of the environment")
        return self._settings.router.url_of(host)

    def outputs(self) -> dict[str, Any]:
        """Returns the values of the root module's outputs, by name."""
        outputs = json.loads(self._run_as_given("output", "-json"))
        return {name: output["value"] for name, output in outputs.items()}

    def _variable_flags(self, variables: Variables | None = None) -> list[str]:
        root = self._version.copy.root
        values = self.variables | dict(variables or {})
        if undeclared := values.keys() - self.declared_variables:
            raise SetupError(f"{root.shown} declares no variable '{min(undeclared)}'")
        flags = self._version.variable_flags(values)
        self.notes.hide_variables(self._version.copy, flags, self._settings.environment)
        return flags

    @property
    def _next_plan_file(self) -> Path:
        return self._scratch / f"{self._plans_begun}.tfplan"

    def _save_plan(
        self, variables: Variables | None = None, *, destroy: bool = False, expects_changes: bool = True
    ) -> _SavedPlan:
        file = self._next_plan_file
        self._plans_begun += 1
        variable_flags = self._variable_flags(variables)
        if expects_changes:
            likely_next = self._show_command(file, variable_flags)
        else:
            likely_next = command_lines.destroy(variable_flags, self._parallelism, refresh=False)
        command = command_lines.plan(file, variable_flags, self._parallelism, destroy=destroy)
        done = self._run(*command, likely_next=likely_next)
        # A misspelt name in a variables file leaves the module on its default, and tofu only warns of that.
        self.warnings += [text for text in events.ignored_variables_in(self.events) if text not in self.warnings]
        has_changes = done.returncode == _EXIT_CODE_FOR_CHANGES
        self._latest_plan = _SavedPlan(file, has_changes, dict(variables or {}), variable_flags)
        return self._latest_plan

    def _save_plan_reconsidering(self, variables: Variables | None, *, destroy: bool) -> _SavedPlan:
        while True:
            try:
                return self._save_plan(variables, destroy=destroy)
            except (TofuError, SetupError):
                if not self.assuming.reconsider(events.errors_in(self.events)):
                    raise

    def _show_command(self, file: Path, variable_flags: list[str]) -> list[str]:
        return command_lines.show(file, variable_flags if self._version.flags_to_load else [])

    def _show(self, saved: _SavedPlan) -> Plan:
        apply = command_lines.apply(saved.file, saved.variable_flags, self._parallelism, self.tool)
        done = self._run(*self._show_command(saved.file, saved.variable_flags), likely_next=apply)
        document = json.loads(done.stdout)
        self.notes.hide_planned(document)
        self._planned_variables = {name: entry.get("value") for name, entry in document.get("variables", {}).items()}
        self.assuming.note_plan(document)
        return Plan.from_json(document, str(self.provider), saved.file, self._version.stood_in, self.notes.masker)

    def _note_warnings(self, reported: list[Json], *, is_before_apply: bool = False) -> None:
        version = self._version
        warnings = [*version.init_warnings, *warnings_in_events(reported)]
        self.notes.note_warnings(
            warnings, version.copy.root, version.places, self.assuming.causes, is_before_apply=is_before_apply
        )

    def _apply_saved(self, saved: _SavedPlan, parallelism: int) -> None:
        re_plan = command_lines.plan(self._next_plan_file, saved.variable_flags, self._parallelism)
        self._run(*command_lines.apply(saved.file, saved.variable_flags, parallelism, self.tool), likely_next=re_plan)
        self._note_warnings(self.events)
        if saved.has_changes:
            self.notes.withdraw(UNTIL_APPLIED)

    def _finish_after_race(self, first: Plan, folders: list[str]) -> None:
        """Applies what is left, one resource at a time, so that it cannot race again."""
        apply_events = self.events
        saved = self._save_plan()
        second = self._show(saved)
        self._hidden_changes = folder_race.changes_beyond(first, apply_events, second)
        self._apply_saved(saved, parallelism=1)
        if folders:
            self.warnings.append(folder_race.warning_for(folders))
            logger.info(self.warnings[-1])

    def _run(self, *arguments: str, any_type: bool = False, likely_next: Sequence[str] = ()) -> CompletedProcess[str]:
        name = process.label([self.tool.path, *arguments])
        subcommand = arguments[0]
        calls_before = self.target.fake.journal.recorded if self.target.fake else 0
        stopped_message = f"the fake at {self.target.url} has stopped"

        def watch(seconds: float) -> str | None:
            self._progress(name, seconds)
            return stopped_message if self.target.has_died() else None

        if _works_out_hosts(arguments):
            self._version.settle_hosts(flags_among(arguments), self.timeout, watch)
        done = self._version.run(arguments, self.timeout, watch, any_type=any_type, likely_next=likely_next)
        errors = []
        if subcommand != "show":
            self.events = events.read_events(done.stdout)
            quoted_values.remove_from_events(self.events)
            errors = events.errors_in(self.events)
        is_own_plan = subcommand == "plan" and not any_type
        if done.returncode == 0 or (is_own_plan and self._found_changes(done)):
            return done

        if not any_type and any(map(events.is_about_a_lack, errors)):
            self._version.refuse_if_lacking()
        self._version.init()  # If tofu cannot load the module at all, this raises the clearer error.
        printed = quoted_values.remove_from_text(done.stderr.strip() or done.stdout.strip())
        messages = [self.assuming.describe(error) for error in errors] or [printed]
        output = "\n".join(wrong_host.with_hints(message) for message in messages)
        if any(map(events.is_variable_error, errors)):
            output = output.replace(_TOFUS_VARIABLE_FLAGS, "--var or --var-file")
            raise SetupError(f"{self._version.copy.root.shown}: {output}")
        output = "\n".join([output, *self.target.explanations(calls_before)])
        if self.target.has_died():  # It stopped in the middle of a call, so tofu failed before `watch` saw it.
            output += f"\n{stopped_message}"
        raise TofuError(name, done.returncode, output, [error["summary"] for error in errors])

    def _found_changes(self, done: CompletedProcess[str]) -> bool:
        """A crash has the same exit code as a plan with changes, but reports no summary."""
        has_summary = any(event.get("type") == "change_summary" for event in self.events)
        return done.returncode == _EXIT_CODE_FOR_CHANGES and has_summary
