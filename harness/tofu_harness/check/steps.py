"""The steps of a check. The first that fails ends it, though what was applied is still destroyed."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from fake_databricks import FakeDatabricks, SetupError, UnmetExpectation
from tofu_harness.check.leftovers import Item, held_by
from tofu_harness.check.report import Report, Step
from tofu_harness.check.versions import Version
from tofu_harness.driver.tofu import Tofu
from tofu_harness.errors import CheckFailed
from tofu_harness.runs.selection import select_builds
from tofu_harness.runs.wait_clock import FakeWaitClock


class Check:
    """`open_module` makes the driver from the first version's folder. `on_step` is given each step as it ends."""

    def __init__(
        self,
        fake: FakeDatabricks,
        open_module: Callable[[Path], Tofu],
        report: Report,
        on_step: Callable[[Step], None],
        environment: dict[str, str],
    ) -> None:
        self._fake = fake
        self._open_module = open_module
        self._report = report
        self._on_step = on_step
        self._environment = environment | fake.env
        self._at_start = fake.workspace.inventory()
        self._applied = False
        self._made_by_builds: set[Item] = set()
        self._path = ""

    def run(self, versions: Sequence[Version], *, build: bool) -> None:
        with ExitStack() as cleanup:
            try:
                for version in versions:
                    self._load(version, cleanup, first=version is versions[0])
                    self._deploy(version)
                    if build:
                        with self._noting_what_is_made():
                            self._build_all()
            except UnmetExpectation:
                pass
            except SetupError:
                self._destroy()
                raise
            self._destroy()
        if self._report.ok and self._fake.problems():
            with suppress(UnmetExpectation), self._step("faults"):
                self._fake.verify()

    @contextmanager
    def _step(self, name: str) -> Iterator[Step]:
        """A call that the fake does not serve fails the step that made it, even if the provider shrugged it off."""
        step, started = Step(self._path, name), time.monotonic()
        problems = self._fake.journal.problems
        known = len(problems)
        try:
            yield step
        except UnmetExpectation as error:
            headline, _, rest = str(error).partition("\n")
            step.ok, step.summary = False, headline.removesuffix(":")
            step.details += [rest] if rest else []
        if unserved := problems[known:]:
            step.details += [text for text in unserved if text not in "\n".join(step.details)]
            step.ok, step.summary = False, "a call was not served" if step.ok else step.summary
        step.seconds = round(time.monotonic() - started, 3)
        self._report.steps.append(step)
        self._on_step(step)
        if not step.ok:
            raise CheckFailed(step.summary)

    def _load(self, version: Version, cleanup: ExitStack, *, first: bool) -> None:
        self._path = str(version.path)
        with self._step("init") as step:
            self._module: Tofu = (
                cleanup.enter_context(self._open_module(version.path)) if first else self._module.use(version.path)
            )
            self._module.variables = dict(version.variables)
            step.summary = self._report.provider = str(self._module.provider)
            step.details += [f"Warning: {warning}" for warning in self._module.warnings]
            self._report.warnings += self._module.warnings

    def _deploy(self, version: Version) -> None:
        with self._step("plan") as step:
            plan = self._module.plan()
            step.summary, step.data = plan.summary, plan.to_json() | {"expected": version.expect}
            if version.expect:
                plan.expect(version.expect)
                step.summary += ", as expected"
            step.details += [change.describe() for change in plan.changes if change.action != "create"]
        with self._step("apply") as step:
            self._applied = True
            step.summary = self._module.apply(plan, verify=False).counts
        with self._step("re-plan") as step:
            self._module.verify()
            step.summary = "no changes"

    @contextmanager
    def _noting_what_is_made(self) -> Iterator[None]:
        before = self._fake.workspace.inventory()
        try:
            yield
        finally:
            self._made_by_builds |= self._fake.workspace.inventory() - before

    def _build_all(self) -> None:
        from tofu_harness.runs.runner import Builder

        builder = Builder(self._module.target.client().jobs, FakeWaitClock(self._fake), self._environment)
        for build in select_builds(self._module.state_file.resources(), self._module.contract):
            with suppress(CheckFailed), self._step("build") as step:
                outcome = builder.run(build, step.details.append)
                step.ok, step.summary = outcome.ok, f"{outcome.name}: {outcome.result}"
                step.data = {"job": outcome.name, "result": outcome.result, "run_id": outcome.run_id}
        if not self._report.ok:
            raise CheckFailed("a build failed")

    def _destroy(self) -> None:
        if not self._applied:
            return
        with suppress(CheckFailed), self._step("destroy") as step:
            state = self._module.state_file.resources()
            held = {item: address for address, resource in state.items() for item in held_by(resource)}
            # A table that a build made would keep its schema from being destroyed.
            dropped = self._fake.workspace.drop_securables(self._made_by_builds - held.keys())
            step.details += [f"dropped first, as a build made it: {name}" for name in dropped]
            # A re-plan that has just passed has read everything, and found it as the state has it.
            self._module.destroy(refresh=(self._report.steps[-1].name, self._report.ok) != ("re-plan", True))
            remaining = self._fake.workspace.inventory()
            survivors = [
                *self._module.state_file.resources(),
                *(f"{held[item]} ({' '.join(item)})" for item in remaining & held.keys()),
            ]
            if survivors:
                raise CheckFailed("\n".join(["these outlived the destroy:", *sorted(survivors)]))
            others = sorted(map(" ".join, remaining - self._at_start))
            step.summary, step.data = f"-{len(state)}, all gone", {"leftovers": others}
            outermost = [name for name in others if name.rpartition("/")[0] not in others]
            step.details += [f"left behind, and never in the state: {name}" for name in outermost]
