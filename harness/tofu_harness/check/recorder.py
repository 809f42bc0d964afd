"""This module records the steps of a check: it times each, explains its failure, and hides its secrets."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from fake_databricks import FakeDatabricks, SetupError, UnmetExpectation
from fake_databricks.core import masking
from fake_databricks.core.rules import Finding
from tofu_harness.check.findings import PlacedFindings
from tofu_harness.check.origins import Origins
from tofu_harness.check.refusals import Failure, RecentRefusals, Refused, failures_in, first_place_in
from tofu_harness.check.remarks import Remark, in_reading_order
from tofu_harness.check.report import Report, Step, StepName
from tofu_harness.check.versions import Base
from tofu_harness.driver.tofu import Tofu
from tofu_harness.errors import CheckFailed, NamesRefused, TofuError
from tofu_harness.module.places import Place
from tofu_harness.tofu import events
from tofu_harness.tofu.plan import Plan

OnStep = Callable[[Step], None]

_DATA_WITH_USERS_TEXTS = ("job", "leftovers", "losses", "privileges")
_OPTIONAL_STEPS = ("base", "pages")


class StepRecorder:
    """The check keeps `path`, `module` and `plan` at the version that it is working on."""

    def __init__(self, fake: FakeDatabricks, base: Base | None, report: Report, on_step: OnStep) -> None:
        self._fake = fake
        self._base = base
        self._report = report
        self._on_step = on_step
        self._findings = PlacedFindings(fake)
        self._recent_refusals = RecentRefusals(fake)
        self.path = ""
        self.module: Tofu | None = None
        self.plan: Plan | None = None
        self.places: dict[Finding, Place] = {}
        """These are the places of the findings that the check itself has noted."""

    def findings(self) -> list[Remark]:
        return self._findings.remarks(self.path, self.mask)

    @contextmanager
    def step(self, name: StepName) -> Iterator[Step]:
        """A call that the fake does not serve fails the step that made it, even if the provider shrugged it off."""
        step = Step(self.path, name)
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
            if name not in _OPTIONAL_STEPS:
                raise
            step.fail(error)
        except UnmetExpectation as error:
            step.fail(error)
            if isinstance(error, TofuError) and error.summaries and self.module:
                errors = events.errors_in(self.module.events)
                self.explain(step, failures_in(errors))
                _, step.file, step.line = first_place_in(errors, self.module.places)
            elif name == "re-plan" and self.module:
                step.details += self.module.assuming.causes(Place(), str(error))
        # Only the plan tells which of the new version's blocks a finding of the base belongs to.
        awaits_the_plan = name == "init" and self._base is not None and step.ok
        if name not in ("base", "faults", "pages") and not awaits_the_plan:
            self.place_findings()
        if new_problems := problems[problems_before:]:
            shown_already = "\n".join(step.details)
            step.details += [problem for problem in new_problems if problem not in shown_already]
            if step.ok:
                step.ok = False
                step.summary = "a call was not served"
        if name == "base" and not step.ok:
            step.skip(f"{self._base} does not apply, so the change from it is not checked")
        elif name == "pages" and not step.ok:
            step.skip("they cannot be kept")
        self._mask_users_texts(step)
        step.seconds = round(time.monotonic() - started, 3)
        self._report.steps.append(step)
        self._on_step(step)
        if not step.ok:
            raise CheckFailed(step.summary)

    def _mask_users_texts(self, step: Step) -> None:
        """Counts and our own words stay, even if a sensitive value is `1` or `update`. A plan comes masked."""
        step.details = list(map(self.mask, step.details))
        if not step.ok or step.name == "build":
            step.summary = self.mask(step.summary)
        for key in _DATA_WITH_USERS_TEXTS:
            if key in step.data and self.module:
                step.data[key] = self.module.notes.mask(step.data[key])

    def in_users_terms(self, text: str) -> str:
        return self._base.in_users_terms(text) if self._base else text

    def mask(self, text: str) -> str:
        text = self.in_users_terms(text)
        return self.module.notes.mask(text) if self.module else masking.clean(text, os.environ)

    def origins(self) -> Origins:
        module = self.module
        assert module
        return Origins(module.places, self.plan, module.state_file.resources().values(), module.notes.masker.mask)

    def place_findings(self) -> None:
        if self.module:
            noted = self.module.notes.places | self.places
            known = {finding: self._shown(place) for finding, place in noted.items()}
            self._findings.place_new(self.path, known, self.origins)

    def _shown(self, place: Place) -> Place:
        return place._replace(file=self.in_users_terms(place.file)) if place.file else place

    def explain(self, step: Step, failures: Sequence[Failure], of_a_run: Iterable[Finding] = ()) -> None:
        """Gives a failed step the refusals that are behind its failures, and those that failed its run."""
        assert self.module
        origins = self.origins()
        refused = [Refused(finding, None) for finding in of_a_run]
        refused = refused or list(self._recent_refusals.behind(failures, origins))
        self._add_refusals(step, refused)
        if step.name == "destroy":  # The apply has shown that the assumed values will do.
            return
        # An error that no rule has raised has no line of its own.
        explained = {each.address for each in refused}
        problems = [(Place(None, each.file, each.line), each.message) for each in step.refusals]
        problems += [(Place(), failure.text) for failure in failures if failure.address not in explained]
        hints = (hint for problem in problems for hint in self.module.assuming.causes(*problem))
        step.details += [hint for hint in dict.fromkeys(hints) if hint not in "\n".join(step.details)]

    def _add_refusals(self, step: Step, refused: Iterable[Refused]) -> None:
        origins = self.origins()
        for finding, address in dict.fromkeys(refused):
            if address:
                place = origins.of_address(address, finding.problem)
            else:
                place = origins.of_subject(finding.about, finding.problem)
            step.refusals.append(Remark.of(finding, place, self.path, self.mask))
        step.refusals.sort(key=in_reading_order)
