"""This module plans, provisions and builds one contract or module in one workspace."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from fake_databricks.core.errors import SetupError
from fake_databricks.host.commands import Interrupted
from tofu_harness.contract import residency
from tofu_harness.contract.model import BUILD_TAG, Contract
from tofu_harness.deploy import gates
from tofu_harness.deploy.options import ApplyMode, DeployOptions
from tofu_harness.deploy.output import print_masked
from tofu_harness.deploy.state_dir import StateDir, StateOwner, default_folder
from tofu_harness.driver.findings import HarnessFindings
from tofu_harness.driver.progress import Progress
from tofu_harness.driver.tofu import Tofu
from tofu_harness.errors import CheckFailed
from tofu_harness.provider.choice import provider_setting
from tofu_harness.rules import VARIABLE_IS_DECLARED
from tofu_harness.runs.outcome import Outcome
from tofu_harness.runs.selection import MissingJob, SelectedBuild, select_builds
from tofu_harness.tofu import process
from tofu_harness.tofu.plan import Change, Plan

_REAL_WORKSPACE_TIMEOUT_SECONDS = 3600


class Provisioned(NamedTuple):
    """This is what provisioning gives: the plan that was applied, and the builds that can now run."""

    plan: Plan
    builds: Sequence[SelectedBuild]


class Deployment:
    """A deployment is one contract or module in one workspace, with a state that lasts from command to command.

    `prefix` starts each line that it prints.
    """

    def __init__(
        self, source: Contract | Path, options: DeployOptions, state_dir: Path | None, prefix: str = ""
    ) -> None:
        self._source = source
        self._contract = source if isinstance(source, Contract) else None
        self._name = self._contract.id if self._contract else str(source)
        self._options = options
        self._prefix = prefix
        self._state_dir = StateDir(state_dir or default_folder(self._name, options.env, options.target.url))
        self._progress = Progress(prefix)
        self._mask: Callable[[str], str] = str
        """Once the module is open, this hides its sensitive values."""

    def print(self, text: str) -> None:
        print_masked(text, self._prefix)

    def plan(self) -> Plan:
        """Plans, and prints the plan. Nothing in the workspace changes."""
        with self._open_module() as module:
            return self._plan_and_print(module)

    def provision(self) -> Provisioned:
        """Plans, and applies the plan unless a gate refuses it or this is a dry run."""
        options = self._options
        if self._contract:
            residency.enforce(self._contract)
        with self._open_module() as module:
            plan = self._plan_and_print(module)
            if options.mode is ApplyMode.CREATE_ONLY:
                gates.refuse_changes(plan)
            if not options.allow_data_loss:
                gates.refuse_data_loss(plan)
            if options.dry_run:
                return Provisioned(plan, _planned_builds(plan, options.build_id))
            self._on_progress("tofu apply", 0)  # A signal that came during the plan stops us before any change.
            self._state_dir.write_owner(self._state_owner(module))
            module.apply(plan, verify=False)
            self._print_new_warnings(module)
            self.print(f"Applied: {plan.counts}")
            if not options.mode.runs_builds:
                return Provisioned(plan, [])
            return Provisioned(plan, select_builds(module.state_file.resources(), self._contract, options.build_id))

    def run_builds(self, builds: Sequence[SelectedBuild], *, full_refresh: bool) -> list[Outcome]:
        """Runs the builds in turn, and then raises `CheckFailed` if any has failed. A dry run only names them."""
        refresh_note = " with --full-refresh" if full_refresh else ""
        if self._options.dry_run:
            if not builds:
                self.print("Would start no run")
            for build in builds:
                self.print(f"Would start one run of '{build.name}'{refresh_note}")
            return []

        from tofu_harness.driver.builds import Builds  # It imports the SDK, which takes a second.

        notes = HarnessFindings(self._options.target, ())
        runner = Builds(self._options.target, self._options.clock, os.environ, notes)
        if not builds:
            self.print("The contract has no build to run")
        outcomes = []
        for build in builds:
            self.print(f"Building '{build.name}'{refresh_note}")
            outcome = runner.run(build, lambda line: self.print(f"  {self._mask(line)}"), full_refresh=full_refresh)
            outcomes.append(outcome)
            if caveat := runner.caveat(build, outcome):
                self.print(f"  {caveat}")
            self._print_new_findings(notes)
        failures = [f"'{outcome.name}' ended {outcome.result}" for outcome in outcomes if not outcome.ok]
        if failures:
            raise CheckFailed(f"the build {'; '.join(failures)}")
        return outcomes

    @contextmanager
    def _open_module(self) -> Iterator[Tofu]:
        """Locks the state, and opens the module on it if the state is this deployment's own."""
        target = self._options.target
        if self._contract and not target.warehouse_id:
            raise SetupError("DATABRICKS_WAREHOUSE_ID is not set: a contract's tables are made on that warehouse")
        waiting_since = time.monotonic()

        def while_waiting_for_lock() -> None:
            self._on_progress(f"another command on {self._state_dir.folder}", time.monotonic() - waiting_since)

        with (
            self._state_dir.locked(while_waiting_for_lock),
            Tofu(
                self._source,
                target,
                timeout=_REAL_WORKSPACE_TIMEOUT_SECONDS if target.real else process.DEFAULT_TIMEOUT,
                state_file=self._state_dir.state_file,
                progress=self._on_progress,
                **self._options.tofu_options,
            ) as module,
        ):
            is_auto = provider_setting(self._options.tofu_options.get("provider")) == "auto"
            self._state_dir.check_owner(self._state_owner(module), may_outgrow_builtin=is_auto)
            self._mask = module.notes.mask
            try:
                yield module
            except (CheckFailed, SetupError) as error:
                error.args = (self._mask(str(error)),)  # Tofu or the workspace may quote a sensitive value.
                raise

    def _state_owner(self, module: Tofu) -> StateOwner:
        return StateOwner(
            workspace=self._options.target.url,
            provider=module.provider.kind,
            product=self._contract.id if self._contract else "",
            environment=self._options.env,
        )

    def _plan_and_print(self, module: Tofu) -> Plan:
        self.print(f"Planning {self._name} on {self._options.target.url}, with {module.tool} and {module.provider}")
        self.print(f"State: {self._state_dir.folder}")
        self._print_new_warnings(module)
        plan = module.plan()
        self._print_new_warnings(module)
        self.print(f"{plan.describe()}\nPlan: {plan.summary}")
        return plan

    def _print_new_warnings(self, module: Tofu) -> None:
        for warning in module.new_warnings():
            self.print(f"Warning: {warning}")
        self._print_new_findings(module.notes)

    def _print_new_findings(self, notes: HarnessFindings) -> None:
        for finding in notes.new():
            if finding.rule != VARIABLE_IS_DECLARED.id:  # That is among the warnings.
                self.print(f"Finding: {finding}")

    def _on_progress(self, command: str, seconds: float) -> None:
        """The clock only notes a signal. Outside a build, this is where the signal stops the command."""
        if stop_signal := self._options.clock.stop_signal:
            raise Interrupted(stop_signal)
        self._progress(command, seconds)


def _planned_builds(plan: Plan, build_id: str | None) -> list[SelectedBuild]:
    """Returns the builds that would start. A dry run has no deployed jobs, so they are chosen from the planned ones."""
    jobs = [change for change in plan.resources.values() if change.type == "databricks_job" and change.after]
    if build_id:
        jobs = [job for job in jobs if build_id in (_build_tag(job), job.address)]
    elif any(_build_tag(job) for job in jobs):
        jobs = [job for job in jobs if _build_tag(job)]
    names = [job.after.get("name", job.address) for job in jobs if not job.after.get("continuous")]
    return [SelectedBuild(name, MissingJob("a dry run deploys no job")) for name in names]


def _build_tag(job: Change) -> str | None:
    tags: dict[str, str] = job.after.get("tags") or {}
    return tags.get(BUILD_TAG)
