"""This module runs the steps of a check. The first that fails ends it, though what was applied is still destroyed."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fake_databricks import FakeDatabricks, SetupError, UnmetExpectation
from fake_databricks.core.rules import Finding
from tofu_harness.assume.listing import Assumption, masked
from tofu_harness.check.deployer import deployer_on
from tofu_harness.check.findings import PlacedFindings
from tofu_harness.check.inventory import Inventory
from tofu_harness.check.leftovers import InventoryItem
from tofu_harness.check.options import CheckOptions, pages_folder
from tofu_harness.check.origins import Origins
from tofu_harness.check.privileges import PrivilegeWatch, describe_privileges
from tofu_harness.check.refusals import Failure, RecentRefusals, Refused, failures_in, first_place_in
from tofu_harness.check.remarks import Remark, in_reading_order
from tofu_harness.check.report import Report, Step, StepName
from tofu_harness.check.review import Review, plan_that_destroys
from tofu_harness.check.setting import cloud_of, fake_with_assumptions
from tofu_harness.check.teardown import destroy
from tofu_harness.check.versions import Base, Version
from tofu_harness.driver.findings import UNTIL_EXPECTED
from tofu_harness.driver.progress import Progress
from tofu_harness.driver.tofu import Tofu
from tofu_harness.errors import CheckFailed, NamesRefused, TofuError
from tofu_harness.module.places import Place
from tofu_harness.provider.choice import HOW_TO_GET_OFFICIAL
from tofu_harness.runs.jobs import DeployedJob, jobs_in
from tofu_harness.runs.selection import select_builds
from tofu_harness.runs.wait_clock import FakeWaitClock
from tofu_harness.tofu import events
from tofu_harness.tofu.plan import Plan

if TYPE_CHECKING:
    from tofu_harness.assume.assumer import Assumer

OnStep = Callable[[Step], None]

_DATA_WITH_USERS_TEXTS = ("job", "leftovers", "losses", "privileges")


class Checked(NamedTuple):
    """This is what `init` writes down of a check."""

    assumer: "Assumer | None" = None
    counts: str | None = None
    """These are the counts of the first plan."""
    mask: Callable[[str], str] = str
    """This hides what the plans have marked as sensitive."""


class _OtherCloud(Exception):
    """A remote child module has shown that the wrong cloud was assumed."""


class _BaseFailed(Exception):
    """The base did not apply, and may have left a part of itself in the fake."""


def run_check(
    options: CheckOptions,
    versions: Sequence[Version],
    report: Report,
    on_step: OnStep,
    progress_prefix: str = "",
    on_end: Callable[[Checked], None] = lambda checked: None,
) -> None:
    """Checks one deployment on a fresh fake. Each step is added to `report` and given to `on_step` as it ends."""
    base = versions[0].base
    is_deleted = bool(base and base.is_deleted)
    # The workspace is as it is today, so the base meets the working tree's workspace file.
    present = [base.version] if is_deleted and base and base.version else versions
    cloud = cloud_of(present, assume=options.assume)
    is_cloud_final = False
    while True:
        # With a cloud, a workspace also has the objects that a real one starts with.
        fake = fake_with_assumptions(options, [version.path for version in present], cloud)
        try:
            check = _Check(fake.start(), options, base, report, on_step, Progress(progress_prefix), is_cloud_final)
            check.run(versions, on_end)
            return
        except _OtherCloud as other:
            cloud = str(other)
            is_cloud_final = True
        except _BaseFailed:
            if is_deleted:
                return
            base = None
        finally:
            fake.stop()


class _Check:
    def __init__(
        self,
        fake: FakeDatabricks,
        options: CheckOptions,
        base: Base | None,
        report: Report,
        on_step: OnStep,
        progress: Progress,
        is_cloud_final: bool,
    ) -> None:
        self._is_cloud_final = is_cloud_final or "cloud" in fake.account.settings.stated_keys
        self._first_counts: str | None = None
        self._fake = fake
        self._options = options
        self._base = base
        self._report = report
        self._on_step = on_step
        self._progress = progress
        self._inventory = Inventory(fake)
        self._made_by_builds: set[InventoryItem] = set()
        self._deployer = deployer_on(fake, options.principal)
        self._findings = PlacedFindings(fake)
        self._review = Review(fake, base, self._mask, allows_data_loss=options.allow_data_loss)
        self._recent_refusals = RecentRefusals(fake)
        self._module: Tofu | None = None
        self._applied_module: Tofu | None = None
        self._plan: Plan | None = None
        self._path = ""

    def run(self, versions: Sequence[Version], on_end: Callable[[Checked], None]) -> None:
        self._report.deployed_as = self._deployer.name
        with ExitStack() as cleanup:
            try:
                self._deploy_all(versions, cleanup)
            except UnmetExpectation:
                pass  # The step that failed is in the report.
            except SetupError:
                self._end(versions[0], on_end)
                raise
            self._end(versions[0], on_end)
        if self._report.ok and self._fake.problems():
            with suppress(UnmetExpectation), self._step("faults"):
                self._fake.verify()
        self._report.findings = self._findings.remarks(self._path, self._mask)
        self._keep_pages_if_failed()

    def _end(self, first: Version, on_end: Callable[[Checked], None]) -> None:
        self._keep_pages_if_failed()  # After the destroy they would show little.
        self._destroy()
        if self._module and (assumptions := self._module.assumptions):
            self._report.assumptions[str(first.path)] = list(dict.fromkeys(map(self._shown, assumptions)))
        on_end(Checked(self._module.assuming.assumer if self._module else None, self._first_counts, self._mask))

    def _shown(self, assumption: Assumption) -> Assumption:
        if self._base:
            assumption = replace(assumption, subject=self._base.in_users_terms(assumption.subject))
        return masked(assumption, self._mask)

    def _keep_pages_if_failed(self) -> None:
        if not self._options.pages or any(step.name == "pages" for step in self._report.steps):
            return
        if self._report.failed_steps or (self._options.strict and self._fake.findings):
            with self._step("pages") as step:
                index = self._fake.save_pages(pages_folder(self._options, self._path))
                step.summary = f"kept in {index}"
                step.data = {"index": str(index)}

    def _deploy_all(self, versions: Sequence[Version], cleanup: ExitStack) -> None:
        self._path = str(versions[0].path)
        if self._base:
            self._deploy_base(self._base, cleanup)
            if self._base.is_deleted:
                self._review_deletion()
                return
        for version in versions:
            self._path = str(version.path)
            with self._step("init") as step:
                module = self._move_to(version, cleanup)
                step.summary = str(module.provider)
                self._warn(step, module)
            self._deploy(module, version)
            if self._options.build:
                self._build(module)
        if not self._report.has_started_a_run:
            self._note_that_nothing_ran(module, versions[-1].path)

    def _move_to(self, version: Version, cleanup: ExitStack) -> Tofu:
        if self._module:
            self._module.use(version.path, variables=version.variables)
        else:
            self._module = cleanup.enter_context(self._open(version))
            self._require_likeliest_cloud(self._module)
        self._plan = None
        self._report.provider = str(self._module.provider)
        self._review.begin(self._module.places)
        return self._module

    def _deploy_base(self, base: Base, cleanup: ExitStack) -> None:
        """The base is only the starting point. So it is not planned again, and nothing of it is built."""
        with self._step("base") as step:
            step.data = {"is_new": not base.version, "is_deleted": base.is_deleted}
            if not base.version:
                step.summary = f"{base} has no such module, so it is new"
                return
            module = self._move_to(base.version, cleanup)
            plan = self._plan = module.plan()
            self._inventory.note_new_workspaces()
            self._applied_module = module
            module.apply(plan, verify=False)
            step.summary = f"{plan.counts}, applied as it is at {base}"
            if base.moved_from:
                step.summary += f", before it moved from {base.moved_from}"
                step.data["moved_from"] = str(base.moved_from)
            module.notes.withdraw_all()
            self._review.inherit_findings()
        if step.skipped:
            if self._applied_module and (self._options.allow_providers or self._options.allow_provisioners):
                with suppress(UnmetExpectation, SetupError):  # It may have made something outside the fake.
                    self._applied_module.destroy(refresh=False)
            raise _BaseFailed

    def _review_deletion(self) -> None:
        module = self._module
        assert module
        with self._step("plan") as step:
            state = module.state_file.resources(but_not=module.assuming.stood_in)
            plan = self._plan = plan_that_destroys(state.values(), str(module.provider))
            step.summary = f"{plan.counts}, since the module is deleted"
            step.data = plan.to_json()
            self._review_plan(module, plan, step)
            step.details += [change.describe() for change in plan.changes]

    def _review_plan(self, module: Tofu, plan: Plan, step: Step) -> None:
        if self._base:
            self._review.withdraw_outdated(plan, self._origins(module))
        self._review.note_losses(plan, step)

    def _require_likeliest_cloud(self, module: Tofu) -> None:
        assumer = module.assuming.assumer
        if assumer and not self._is_cloud_final and assumer.versions[0].cloud != assumer.world.cloud:
            raise _OtherCloud(assumer.versions[0].cloud)

    def _note_that_nothing_ran(self, module: Tofu, path: Path) -> None:
        if self._options.build:
            module.notes.note_nothing_built(path)
        elif self._options.execute:
            module.notes.note_nothing_executed(path)
        self._place_findings()

    def _open(self, version: Version) -> Tofu:
        options = self._options
        users_variables = {name: value for name, value in os.environ.items() if name.startswith("TF_VAR_")}
        return Tofu(
            version.path,
            self._deployer.target,
            variables=version.variables,
            var_files=options.var_files,
            provider=options.provider,
            tofu=options.tofu,
            allow_providers=options.allow_providers,
            allow_provisioners=options.allow_provisioners,
            parallelism=options.parallelism,
            environment={**(users_variables if options.takes_environment else {}), **options.tofu_environment},
            progress=self._progress,
            defer_init=True,
            start_ahead=not options.each,
            assume=options.assume,
        )

    @contextmanager
    def _step(self, name: StepName) -> Iterator[Step]:
        """A call that the fake does not serve fails the step that made it, even if the provider shrugged it off."""
        step = Step(self._path, name)
        started = time.monotonic()
        problems = self._fake.journal.problems
        problems_before = len(problems)
        self._recent_refusals = RecentRefusals(self._fake)
        try:
            yield step
        except NamesRefused as error:
            step.fail(CheckFailed(error.HEADLINE))
            self._add_refusals(step, [Refused(*each) for each in error.refused])
        except SetupError as error:
            if name != "base":
                raise
            step.fail(error)
        except UnmetExpectation as error:
            step.fail(error)
            if isinstance(error, TofuError) and error.summaries and self._module:
                errors = events.errors_in(self._module.events)
                self._explain(step, failures_in(errors))
                _, step.file, step.line = first_place_in(errors, self._module.places)
            elif name == "re-plan" and self._module:
                step.details += self._module.assuming.causes(Place(), str(error))
        if name not in ("base", "faults", "pages"):
            self._place_findings()
        if new_problems := problems[problems_before:]:
            shown_already = "\n".join(step.details)
            step.details += [problem for problem in new_problems if problem not in shown_already]
            if step.ok:
                step.ok = False
                step.summary = "a call was not served"
        if name == "base" and not step.ok:
            step.skip(f"{self._base} does not apply, so the change from it is not checked")
        self._mask_users_texts(step)
        step.seconds = round(time.monotonic() - started, 3)
        self._report.steps.append(step)
        self._on_step(step)
        if not step.ok:
            raise CheckFailed(step.summary)

    def _mask_users_texts(self, step: Step) -> None:
        """Counts and our own words stay, even if a sensitive value is `1` or `update`. A plan comes masked."""
        step.details = list(map(self._mask, step.details))
        if not step.ok or step.name == "build":
            step.summary = self._mask(step.summary)
        for key in _DATA_WITH_USERS_TEXTS:
            if key in step.data and self._module:
                step.data[key] = self._module.notes.mask(step.data[key])

    def _mask(self, text: str) -> str:
        if self._base:
            text = self._base.in_users_terms(text)
        return self._module.notes.mask(text) if self._module else text

    def _origins(self, module: Tofu) -> Origins:
        return Origins(module.places, self._plan, module.state_file.resources().values(), module.notes.masker.mask)

    def _place_findings(self) -> None:
        if module := self._module:
            known = module.notes.places | self._review.places
            self._findings.place_new(self._path, known, lambda: self._origins(module))

    def _explain(self, step: Step, failures: Sequence[Failure], of_a_run: Iterable[Finding] = ()) -> None:
        """Gives a failed step the refusals that are behind its failures, and those that failed its run."""
        assert self._module
        origins = self._origins(self._module)
        refused = [Refused(finding, None) for finding in of_a_run]
        refused = refused or list(self._recent_refusals.behind(failures, origins))
        self._add_refusals(step, refused)
        if step.name == "destroy":  # The apply has shown that the assumed values will do.
            return
        # An error that no rule has raised has no line of its own.
        explained = {each.address for each in refused}
        problems = [(Place(None, each.file, each.line), each.message) for each in step.refusals]
        problems += [(Place(), failure.text) for failure in failures if failure.address not in explained]
        hints = (hint for problem in problems for hint in self._module.assuming.causes(*problem))
        step.details += [hint for hint in dict.fromkeys(hints) if hint not in "\n".join(step.details)]

    def _add_refusals(self, step: Step, refused: Iterable[Refused]) -> None:
        assert self._module
        origins = self._origins(self._module)
        for finding, address in dict.fromkeys(refused):
            if address:
                place = origins.of_address(address, finding.problem)
            else:
                place = origins.of_subject(finding.about, finding.problem)
            step.refusals.append(Remark.of(finding, place, self._path, self._mask))
        step.refusals.sort(key=in_reading_order)

    def _warn(self, step: Step, module: Tofu) -> None:
        warnings = module.new_warnings()
        step.details += [f"Warning: {warning}" for warning in warnings]
        self._report.warnings += warnings

    def _deploy(self, module: Tofu, version: Version) -> None:
        with self._step("plan") as step:
            plan = self._plan = module.plan()
            self._inventory.note_new_workspaces()
            self._warn(step, module)
            step.summary = plan.summary
            step.data = plan.to_json() | {"expected": version.expect, "stood_in": list(plan.stood_in)}
            self._review_plan(module, plan, step)
            if self._base and not plan.resources:
                module.notes.note_empty_first_plan(version.path)
            if version.expect:
                plan.expect(version.expect)
                module.notes.withdraw(UNTIL_EXPECTED)
                step.summary += ", as expected"
            if plan.stood_in:
                step.summary += f"; {len(plan.stood_in)} more stood in for, and not checked"
            self._first_counts = self._first_counts or plan.counts
            step.details += [change.describe() for change in plan.changes if change.action != "create"]
        with self._step("apply") as step:
            is_a_change = self._applied_module is not None
            held_before = self._inventory.now() if is_a_change else set()
            privileges = PrivilegeWatch(self._fake, self._deployer.name)
            self._applied_module = module
            step.summary = module.apply(plan, verify=False).counts
            self._warn(step, module)
            privilege_changes = privileges.changes()
            step.data = {"privileges": list(map(asdict, privilege_changes))}
            if is_a_change:
                step.details += describe_privileges(privilege_changes)
                removed = held_before - self._inventory.now()
                self._review.note_applied(plan, module.state_file.resources(), removed, step)
        with self._step("re-plan") as step:
            module.verify()
            step.summary = "no changes"

    def _build(self, module: Tofu) -> None:
        state = module.state_file.resources()
        if self._options.each and not module.contract and not jobs_in(state):
            # One command line serves a whole repository, in which only some modules have jobs.
            with self._step("build") as step:
                step.summary = "nothing to run: this module has no job"
            return

        from tofu_harness.driver.builds import Builds

        runner = Builds(
            module.target, FakeWaitClock(self._fake), {**os.environ, **module.target.environment}, module.notes
        )
        inventory_before = self._inventory.now()
        try:
            for build in select_builds(state, module.contract):
                with suppress(CheckFailed), self._step("build") as step:
                    outcome = runner.run(build, step.details.append)
                    step.ok = outcome.ok
                    step.summary = f"{outcome.name}: {outcome.result}"
                    step.data = {"job": outcome.name, "result": outcome.result, "run_id": outcome.run_id}
                    if caveat := runner.caveat(build, outcome):
                        step.summary += f", {caveat}"
                    if not outcome.ok and isinstance(build.job, DeployedJob):
                        failure = Failure("\n".join(outcome.lines), build.job.address)
                        self._explain(step, [failure], runner.refusals_of(build, outcome))
        finally:
            self._made_by_builds |= self._inventory.now() - inventory_before
        if not self._report.ok:
            raise CheckFailed("a build failed")

    def _destroy(self) -> None:
        module = self._applied_module
        if not module:
            return
        # A re-plan that has just passed has read everything, and found it as the state has it.
        last_step = next(step for step in reversed(self._report.steps) if step.name != "pages")
        is_the_change = bool(self._base and self._base.is_deleted)
        is_state_fresh = self._report.ok and last_step.name == "re-plan"
        # A refresh plans the module again, and would fail again on a refused argument or on an assumed value.
        would_fail_again = any(HOW_TO_GET_OFFICIAL in detail for detail in last_step.details)
        would_fail_again |= last_step.name == "apply" and not last_step.ok and bool(module.assuming.assumer)
        with suppress(CheckFailed), self._step("destroy") as step:
            privileges = PrivilegeWatch(self._fake, self._deployer.name) if is_the_change else None
            refresh = not (is_state_fresh or would_fail_again)
            destroy(step, module, self._fake, self._inventory, self._made_by_builds, refresh=refresh)
            if privileges:
                privilege_changes = privileges.changes()
                step.data["privileges"] = list(map(asdict, privilege_changes))
                step.details += describe_privileges(privilege_changes)
