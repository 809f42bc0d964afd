"""This module notes the findings of the harness's own rules, for one deployment."""

import os
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from pathlib import Path

from fake_databricks.core import masking
from fake_databricks.core.errors import SetupError
from fake_databricks.core.json_objects import Json
from fake_databricks.core.masking import Document
from fake_databricks.core.rules import Finding, Rule, Subject
from tofu_harness import rules
from tofu_harness.driver.target import Target
from tofu_harness.module import hcl
from tofu_harness.module.configuration import DATABRICKS, NO_SOURCE, Configuration
from tofu_harness.module.overrides import OldSource
from tofu_harness.module.places import Place, Places, as_typed, without_keys
from tofu_harness.module.variable_values import automatic_files
from tofu_harness.module.working_copy import WorkingCopy
from tofu_harness.runs.explain_dbt import is_about_an_empty_selection
from tofu_harness.runs.outcome import Outcome
from tofu_harness.tofu import sensitive
from tofu_harness.tofu.events import IGNORED_VARIABLE_WARNINGS
from tofu_harness.tofu.warnings import TofuWarning

UNTIL_APPLIED = "applied"
"""A plan's `check` blocks may need what its apply will make, and the apply tests them again."""
UNTIL_EXPECTED = "expected"
"""An empty plan is no surprise to somebody who has said that it must be empty."""

_CAUSED_BY_OUR_WIRING = ("Incomplete lock file information for providers", "Deprecated flag: -state")
_NOT_JUDGED_YET = "Check block assertion known after apply"
_EMPTY_PROVIDER_BLOCK = "Redundant empty provider block"
_DEPRECATION = re.compile("deprecat", re.IGNORECASE)


class HarnessFindings:
    """Each finding is kept here with its place. A fake in this process gets it too, unless it ignores the rule."""

    def __init__(self, target: Target, users_variable_files: Sequence[Path]) -> None:
        self._target = target
        self._users_variable_files = users_variable_files
        self.assumed_variable_files: list[Path] = []
        self.places: dict[Finding, Place] = {}
        self._credentials = masking.credentials_in({**os.environ, **target.environment})
        self._own_masker = masking.Masker()
        self._of_variables: set[str] = set()
        self._of_plans: set[str] = set()
        self._returned: set[Finding] = set()
        self._provisional: dict[Hashable, set[Finding]] = {}

    def new(self) -> list[Finding]:
        """Returns the findings that no earlier call has returned."""
        new = [finding for finding in self.places if finding not in self._returned]
        self._returned.update(new)
        return new

    @property
    def masker(self) -> masking.Masker:
        """A fake in this process shares its own, so that its journal and its pages hide what the reports hide."""
        fake = self._target.fake
        masker = fake.journal.masker if fake else self._own_masker
        masker.hide(*self._credentials.values())  # A fake that is reset gets a new one.
        return masker

    def hide_variables(self, copy: WorkingCopy, flags: Sequence[str], environment: Mapping[str, str]) -> None:
        """Hides the sensitive variables before tofu runs, since a plan may send them to the fake, or fail on them."""
        files = [Path(flag.removeprefix("-var-file=")) for flag in flags]
        self._of_variables = sensitive.texts_of_variables(copy, files, environment)
        self.masker.hide(*self._of_variables)

    def hide_planned(self, plan: Json) -> None:
        """Hides all that a plan marks as sensitive."""
        texts = sensitive.texts_of_plan(plan)
        self._of_plans |= texts | self._of_variables
        self.masker.hide(*texts)
        self.masker.hide(*sensitive.words_in_names(plan, texts), in_names=True)

    def mask(self, value: Document) -> Document:
        """Makes a text or a JSON document fit for a report: it has neither secrets nor escape sequences."""
        # A plan that has failed cannot tell which names are made of a variable, so any may be.
        self.masker.hide(*(self._of_variables - self._of_plans), in_names=True)
        return masking.map_texts(masking.without_escapes, self.masker.mask(value))

    def _note(self, rule: Rule, problem: str, subject: Subject, place: Place, *, until: str | None = None) -> None:
        """A finding with `until` stands only until `withdraw` is called with that."""
        problem = self.mask(problem)
        subject = Subject(subject.kind, masking.without_escapes(self.masker.mask_name(subject.name)))
        key = (id(self), until) if until else None
        if fake := self._target.fake:
            with fake.account.lock:
                if not fake.account.judge.applies(rule):
                    return
                fake.account.judge.note(rule, problem, subject, until=key)
        finding = Finding(rule.id, problem, rule.mend, subject)
        if not key:
            for findings in self._provisional.values():
                findings.discard(finding)
        elif finding not in self.places:
            self._provisional.setdefault(key, set()).add(finding)
        self.places.setdefault(finding, place)

    def withdraw(self, until: str) -> None:
        key = (id(self), until)
        for finding in self._provisional.pop(key, ()):
            del self.places[finding]
        if fake := self._target.fake:
            with fake.account.lock:
                fake.account.judge.arrived(key)

    def withdraw_all(self) -> None:
        """This is for a version that is only the starting point of a check. The next one is judged anew."""
        if fake := self._target.fake:
            with fake.account.lock:
                for finding in self.places:
                    fake.account.judge.withdraw(finding)
        self.places.clear()
        self._provisional.clear()

    def note_warnings(
        self,
        warnings: Iterable[TofuWarning],
        root: Configuration,
        places: Places,
        assumed_causes: Callable[[Place, str], list[str]],
        *,
        is_before_apply: bool = False,
    ) -> None:
        for warning in warnings:
            place = places.of_diagnostic(warning.address, warning.file, warning.line)
            check_name = places.check_block_at(warning.file, warning.line)
            if warning.summary in IGNORED_VARIABLE_WARNINGS:
                self._note_undeclared_variables(warning, root)
            elif warning.summary == _NOT_JUDGED_YET or _is_our_own_doing(warning, places):
                continue
            elif _DEPRECATION.search(str(warning)) and not warning.summary.startswith("Check block"):
                self._note_warning(rules.NOTHING_IS_DEPRECATED, warning, root, place)
            elif check_name or warning.summary.startswith("Check block"):
                subject = Subject("check block", check_name or "")
                if check_name and not place.address:
                    place = place._replace(address=f"check.{check_name}")
                self._note(
                    rules.CHECK_BLOCK_HOLDS,
                    " ".join([str(warning), *assumed_causes(place, str(warning))]),
                    subject,
                    place,
                    until=UNTIL_APPLIED if is_before_apply else None,
                )
            else:
                self._note_warning(rules.NO_OTHER_WARNING, warning, root, place)

    def _note_warning(self, rule: Rule, warning: TofuWarning, root: Configuration, place: Place) -> None:
        """Tofu repeats a warning for each instance of a block. One for each line is enough."""
        place = place._replace(address=without_keys(place.address) if place.address else None)
        if place.address:
            subject = Subject("resource", place.address)
        elif place.file:
            subject = Subject("file", place.file)
        else:
            subject = Subject("module", str(root.shown))
        problem = f"{str(warning).removesuffix('.')} (line {place.line})" if place.line else str(warning)
        self._note(rule, problem, subject, place)

    def _note_undeclared_variables(self, warning: TofuWarning, root: Configuration) -> None:
        """Tofu names only two of them, and other ones each time. So the files are read here."""
        files = {path: root.shown / path.name for path in automatic_files(root.folder)}
        files |= {path: as_typed(path) for path in (*self._users_variable_files, *self.assumed_variable_files)}
        declared = root.variables()
        undeclared = [
            (name, Place(None, str(shown), line))
            for path, shown in files.items()
            for name, line in _variables_in(path).items()
            if name not in declared
        ]
        for name, place in undeclared:
            problem = f"{place.file} sets the variable '{name}', which the module does not declare, so tofu ignores it."
            self._note(rules.VARIABLE_IS_DECLARED, problem, Subject("variable", name), place)
        if not undeclared:
            self._note(rules.VARIABLE_IS_DECLARED, str(warning), Subject("module", str(root.shown)), Place())

    def note_empty_selections(self, outcome: Outcome) -> None:
        for line in filter(is_about_an_empty_selection, outcome.lines):
            problem = f"{line}, so dbt built nothing for it."
            self._note(rules.DBT_SELECTS_A_MODEL, problem, Subject("job", outcome.name), Place())

    def note_old_source(self, old: OldSource) -> None:
        written = f"uses the source {old.source}"
        if old.source == NO_SOURCE:
            written = "gives the Databricks provider no source"
        problem = f"The module {written}. That was taken for {DATABRICKS}, as tofu itself would not."
        self._note(rules.PROVIDER_HAS_ITS_SOURCE, problem, Subject("module", str(old.module)), old.place)

    def note_failing_default(self, module: Path, name: str, summary: str) -> None:
        problem = f"While var.{name} is left empty, the plan fails with '{summary}'. So a value was assumed for it."
        self._note(rules.DEFAULTS_PLAN, problem, Subject("variable", name), Place(f"var.{name}", str(module)))

    def note_implied_block(self, module: Path, types: Sequence[str]) -> None:
        problem = (
            f"No provider block is written for {', '.join(types)}. Tofu takes that host from the environment, "
            "which may name another workspace than the module's own block does, or none."
        )
        self._note(rules.DEFAULT_BLOCK_IS_MEANT, problem, Subject("module", str(module)), Place(None, str(module)))

    def note_missing_dependency(self, place: Place, needed: str, maker: str) -> None:
        problem = f"It needs what {maker} makes, {needed}, and does not wait for that. So a real apply may fail."
        self._note(rules.NAMED_IS_WAITED_FOR, problem, Subject("resource", place.address or ""), place)

    def note_unused_override(self, file: Path, key: str) -> None:
        problem = f"The module reads no such attribute of a stood-in block, so '{key}' overrides nothing."
        self._note(rules.OVERRIDE_IS_USED, problem, Subject("attribute", key), Place(None, str(file)))

    def note_empty_first_plan(self, path: Path) -> None:
        problem = "The first plan has no resource, so nothing is deployed."
        subject = Subject("module", str(path))
        self._note(rules.FIRST_PLAN_HAS_RESOURCES, problem, subject, Place(None, str(path)), until=UNTIL_EXPECTED)

    def note_nothing_built(self, path: Path) -> None:
        problem = "A build was asked for, but no run was started."
        self._note(rules.SOMETHING_IS_BUILT, problem, Subject("module", str(path)), Place(None, str(path)))

    def note_nothing_executed(self, path: Path) -> None:
        problem = "--execute was given without --build, so no job was started."
        self._note(rules.EXECUTE_HAS_A_BUILD, problem, Subject("module", str(path)), Place(None, str(path)))


def _is_our_own_doing(warning: TofuWarning, places: Places) -> bool:
    if places.is_generated:
        return True
    if warning.summary == _EMPTY_PROVIDER_BLOCK:  # The guards may have emptied it.
        return places.has_settings_at(warning.file, warning.line)
    return warning.summary in _CAUSED_BY_OUR_WIRING


def _variables_in(path: Path) -> dict[str, int]:
    """Gives the line of each name that a variables file sets."""
    try:
        written = hcl.parse(path, path).written()
    except (SetupError, OSError):
        return {}
    return {part.name: part.line for part in written.parts if part.name != "//"} if written else {}
