"""This module notes what a change takes away from a deployment, as findings that have their places."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from fake_databricks import FakeDatabricks
from fake_databricks.core.rules import Finding, Rule, Subject
from tofu_harness import rules
from tofu_harness.check.leftovers import InventoryItem
from tofu_harness.check.recorder import StepRecorder
from tofu_harness.check.removals import still_named
from tofu_harness.check.report import Step
from tofu_harness.check.versions import Base
from tofu_harness.module.places import Place, Places, without_keys
from tofu_harness.tofu.losses import TABLE_TYPES, Loss, losses_in
from tofu_harness.tofu.plan import Change, Plan
from tofu_harness.tofu.state import Resource


class Review:
    """A review follows a deployment through its versions."""

    def __init__(
        self, fake: FakeDatabricks, base: Base | None, recorder: StepRecorder, *, allows_data_loss: bool
    ) -> None:
        self._account = fake.account
        self._base = base
        self._recorder = recorder
        self._allows_data_loss = allows_data_loss
        self._versions: list[Places] = []
        self._losses: list[Loss] = []
        self._of_the_base: list[Finding] = []

    def begin(self, version: Places) -> None:
        self._versions.append(version)
        self._losses = []

    def note_plan(self, plan: Plan, step: Step) -> None:
        if self._of_the_base:
            self._withdraw_outdated(plan)
        self._note_losses(plan, step)

    def _note_losses(self, plan: Plan, step: Step) -> None:
        """The step gets each loss too, so that one which is allowed is still in the report."""
        new_losses = [loss for loss in losses_in(plan) if loss not in self._losses]
        self._losses += new_losses
        step.data["losses"] = [loss._asdict() for loss in new_losses]
        for loss in new_losses:
            if self._allows_data_loss:
                step.details.append(f"Allowed by --allow-data-loss: {loss.message}")
            else:
                rule = rules.JOB_IS_KEPT if loss.kind == "job" else rules.NO_DATA_IS_LOST
                self._note(rule, loss.message, loss.address)

    def note_applied(self, plan: Plan, state: Mapping[str, Resource], removed: set[InventoryItem], step: Step) -> None:
        """A plan may not know a table's columns yet, so the state is compared too."""
        tables = {
            change.address: replace(change, after=state[change.address].values)
            for change in plan.changes
            if change.action == "update" and change.type in TABLE_TYPES and change.address in state
        }
        self._note_losses(Plan(tables, drift={}), step)
        for address, (kind, name) in still_named(removed, state.values()):
            self._note(rules.REMOVED_IS_NOT_NAMED, f"It names the {kind} '{name}', which this change removes.", address)

    def _note(self, rule: Rule, problem: str, address: str) -> None:
        found = (rule, self._recorder.mask(problem), Subject("resource", address))
        with self._account.lock:
            self._account.judge.note(*found)
            self._recorder.places.setdefault(self._account.judge.finding(*found), self._place_of(address))

    def _place_of(self, address: str) -> Place:
        """A block that is gone has the place where it stood in the version before."""
        for version in reversed(self._versions):
            place = version.of_diagnostic(address, None, None)
            if place.file:
                return place._replace(file=self._base.in_users_terms(place.file)) if self._base else place
        return Place(address)

    def inherit_findings(self) -> None:
        """Call this when the base is applied."""
        with self._account.lock:
            self._of_the_base = self._account.judge.noted()

    def _withdraw_outdated(self, plan: Plan) -> None:
        """The fake judges a resource when it is sent. So the base's findings on untouched resources still stand."""
        origins = self._recorder.origins()
        sent_again = {change.address for change in plan.changes if change.action != "no-op"}
        sent_again |= set(map(without_keys, sent_again))
        with self._account.lock:
            for finding in self._of_the_base:
                if origins.of_subject(finding.about, finding.problem).address in sent_again:
                    self._account.judge.withdraw(finding)
        self._of_the_base = []


def plan_that_destroys(state: Iterable[Resource], provider: str) -> Plan:
    """A deleted module has no files to plan. Its change is that all goes which its state holds."""
    changes = (Change(each.address, each.type, "delete", attributes={}, before=each.values) for each in state)
    return Plan({change.address: change for change in changes}, drift={}, provider=provider)
