"""This module notes what a change takes away from a deployment, as findings that have their places."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from fake_databricks import FakeDatabricks
from fake_databricks.core.rules import Finding, Rule, Subject
from tofu_harness import rules
from tofu_harness.check.inventory import Items
from tofu_harness.check.leftovers import held_by
from tofu_harness.check.recorder import StepRecorder
from tofu_harness.check.remarks import Remark
from tofu_harness.check.removals import still_named
from tofu_harness.check.report import Step
from tofu_harness.module.places import Place, Places
from tofu_harness.tofu.losses import TABLE_TYPES, Loss, losses_in
from tofu_harness.tofu.plan import Change, Plan
from tofu_harness.tofu.state import Resource

_WARNINGS_OF_FORGETTING = ("Resource going to be removed from the state", "Some objects will no longer be managed")
"""These are OpenTofu's and Terraform's."""
_STORED_FOR_GOOD = ("databricks_catalog", "databricks_schema", "databricks_volume", *TABLE_TYPES)
_RULES_OF_STORAGE = ("storage-", "table-credential-exists")
"""An update of those types does not send their storage again, so the fake judges it only when they are made."""


class Review:
    """A review follows a deployment through its versions."""

    def __init__(self, fake: FakeDatabricks, recorder: StepRecorder, *, allows_data_loss: bool) -> None:
        self._account = fake.account
        self._recorder = recorder
        self._allows_data_loss = allows_data_loss
        self._versions: list[Places] = []
        self._losses: list[Loss] = []
        self._inherited: dict[Finding, list[str]] = {}
        """These are the base's findings, each with the addresses that it may be about."""
        self.forgotten: Items = set()
        """A `removed` block has taken these objects out of the state."""

    def begin(self, version: Places) -> None:
        self._versions.append(version)
        self._losses = []

    def note_plan(self, plan: Plan, step: Step) -> None:
        self._withdraw_outdated(plan)
        self._note_losses(plan, step)
        if plan.forgotten:
            self._note_forgotten(plan)

    def _note_forgotten(self, plan: Plan) -> None:
        """Tofu warns of each `removed` block, though that is the way to keep data. The plan lists them anyway."""
        for address in plan.forgotten:
            self.forgotten.update(held_by(Resource(address, plan[address].type, plan[address].before, ())))
        with self._account.lock:
            for finding in self._account.judge.noted():
                if finding.rule == rules.NO_OTHER_WARNING.id and finding.problem.startswith(_WARNINGS_OF_FORGETTING):
                    self._account.judge.withdraw(finding)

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

    def note_applied(self, plan: Plan, state: Mapping[str, Resource], held_before: Items, step: Step) -> None:
        """A plan may not know a table's columns or a job's name yet, so the state is compared too."""
        as_applied = {
            address: replace(change, after=state[address].values) if address in state else change
            for address, change in plan.resources.items()
        }
        self._note_losses(Plan(as_applied, drift={}), step)
        for address, (kind, name) in still_named(held_before, self._account.inventory(), state.values()):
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
                return place
        return Place(address)

    def inherit_findings(self) -> None:
        """Call this when the base is applied."""
        with self._account.lock:
            findings = self._account.judge.noted()
        if findings:
            origins = self._recorder.origins()
            self._inherited = {finding: origins.likeliest(finding.about, finding.problem) for finding in findings}

    def _withdraw_outdated(self, plan: Plan) -> None:
        """The fake judges a resource when it is sent. So the base's findings on untouched resources still stand."""
        by_old_address = {change.moved_from or change.address: change for change in plan.resources.values()}
        with self._account.lock:
            for finding, addresses in self._inherited.items():
                changes = [by_old_address[address] for address in addresses if address in by_old_address]
                if changes and all(_outdates(change, finding) for change in changes):
                    self._account.judge.withdraw(finding)
        self._inherited = {}


def _outdates(change: Change, finding: Finding) -> bool:
    if change.action == "update" and change.type in _STORED_FOR_GOOD:
        return not finding.rule.startswith(_RULES_OF_STORAGE)
    return change.action != "no-op"


def change_not_checked(fake: FakeDatabricks, path: str) -> list[Remark]:
    """Gives the finding for a base that does not apply, unless its rule is ignored. That fake is then thrown away."""
    judge = fake.account.judge
    if not judge.applies(rules.BASE_APPLIES):
        return []
    problem = "The base does not apply, so nobody knows what this change would lose."
    finding = judge.finding(rules.BASE_APPLIES, problem, Subject("module", path))
    return [Remark.of(finding, Place(), path, mask=str)]


def plan_that_destroys(state: Iterable[Resource], provider: str) -> Plan:
    """A deleted module has no files to plan. Its change is that all goes which its state holds."""
    changes = (Change(each.address, each.type, "delete", attributes={}, before=each.values) for each in state)
    return Plan({change.address: change for change in changes}, drift={}, provider=provider)
