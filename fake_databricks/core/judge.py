"""This module decides what comes of a broken rule: Databricks' error, a finding, or nothing."""

import logging
from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager

from fake_databricks.core.errors import Refusal
from fake_databricks.core.masking import Masker
from fake_databricks.core.rules import OUR_OWN, THE_WORKSPACE, Check, Finding, Judged, Problem, Rule, Subject

findings_logger = logging.getLogger("fake_databricks.findings")
"""A fake logs its findings here, at INFO, when it stops and before a reset forgets them."""

MAX_FINDINGS = 10_000
_MAX_REFUSALS = 1000
_MAX_TEXT_LENGTH = 2000

FINDINGS_FIT = Rule(
    "findings-fit",
    f"A fake keeps at most {MAX_FINDINGS:,} findings, and says so when it drops more.",
    OUR_OWN,
    "Mend or ignore the findings that are listed, and run again.",
    "finding",
)


def log_findings(findings: Iterable[Finding]) -> None:
    """Each record has one as its attribute `finding`."""
    for finding in findings:
        findings_logger.info("%s", finding, extra={"finding": finding})


class Judge:
    """An account's judge applies its `strict` and `ignore`, and keeps its findings. The caller holds the lock.

    `masker` takes the secrets out of a text. With `only_original`, no rule that came after the first release holds.
    """

    def __init__(self, *, strict: bool, ignored: Collection[str], masker: Masker, only_original: bool = False) -> None:
        self.is_strict = strict
        self.refusals: deque[Finding] = deque(maxlen=_MAX_REFUSALS)
        """These are the latest errors that rules have raised. Some of them failed a run, and no request."""
        self._ignored = frozenset(ignored)
        self._masker = masker
        self._only_original = only_original
        self._findings: dict[Finding, None] = {}
        self._awaiting: dict[Hashable, set[Finding]] = {}
        self._awaited_by: dict[Finding, Hashable] = {}
        self._audits: list[tuple[Rule, Callable[[], Iterable[tuple[Subject, str]]]]] = []

    def applies(self, rule: Rule) -> bool:
        return rule.id not in self._ignored and (rule.is_original or not self._only_original)

    def refuses(self, rule: Rule) -> bool:
        """Says whether breaking the rule is an error here. A listing asks this before it hides something."""
        return self.applies(rule) and (rule.effect == "refusal" or (rule.effect == "strict" and self.is_strict))

    def hold(
        self, subject: Subject, checks: Iterable[Check[Judged]], /, *args: Judged.args, **kwargs: Judged.kwargs
    ) -> None:
        """Gives the arguments to each check in turn, and deals with what they find as `broken` does."""
        for check in checks:
            if self.applies(check.rule) and (problem := check.find_problem(*args, **kwargs)):
                self.broken(check.rule, problem, subject)

    def broken(self, rule: Rule, problem: Problem, subject: Subject = THE_WORKSPACE) -> None:
        """Raises the rule's error, or notes a finding, or does nothing. So the caller must be able to go on."""
        if not self.refuses(rule):
            self.note(rule, str(problem), subject)
            return
        error = problem if isinstance(problem, Refusal) else rule.error(problem)
        error.rule = rule.id
        self.refusals.append(self.finding(rule, str(error), subject))
        raise error

    def note(self, rule: Rule, problem: str, subject: Subject, *, until: Hashable = None) -> None:
        """Notes a finding, even in a strict workspace. This is for what Databricks accepts now and fails on later.

        If `until` names something that is missing, the finding is withdrawn when that has `arrived`.
        """
        if not self.applies(rule):
            return
        if len(self._findings) >= MAX_FINDINGS:
            if self.applies(FINDINGS_FIT):
                self._findings[self.finding(FINDINGS_FIT, "Further findings were dropped.", THE_WORKSPACE)] = None
            return
        finding = self.finding(rule, problem, subject)
        if until is None:
            self._findings[finding] = None
            self._stop_awaiting(finding)
        elif finding not in self._findings:
            self._findings[finding] = None
            self._awaiting.setdefault(until, set()).add(finding)
            self._awaited_by[finding] = until

    def _stop_awaiting(self, finding: Finding) -> None:
        """What has now been needed while it was missing is no longer mended by its arrival."""
        if (awaited := self._awaited_by.pop(finding, None)) is not None:
            self._awaiting[awaited].discard(finding)

    def arrived(self, awaited: Hashable) -> None:
        """Withdraws the findings that were noted `until` this. A module may create a job before its notebook."""
        for finding in self._awaiting.pop(awaited, ()):
            del self._findings[finding]
            del self._awaited_by[finding]

    def withdraw(self, finding: Finding) -> None:
        """Forgets a finding whose subject is about to change. If the rule is still broken then, it is noted again."""
        self._findings.pop(finding, None)
        self._stop_awaiting(finding)

    def audit(self, rule: Rule, find_problems: Callable[[], Iterable[tuple[Subject, str]]]) -> None:
        """Has a rule tested whenever the findings are read. This is for something that has not happened so far."""
        self._audits.append((rule, find_problems))

    def noted(self) -> list[Finding]:
        """Lists the findings without those of the audits."""
        return list(self._findings)

    def findings(self) -> list[Finding]:
        """Lists each finding once, the oldest first, and then those of the audits."""
        audited = [
            self.finding(rule, problem, subject)
            for rule, find_problems in self._audits
            if self.applies(rule)
            for subject, problem in find_problems()
        ]
        return list(dict.fromkeys([*self._findings, *audited]))

    @contextmanager
    def only_original_rules(self) -> Iterator[None]:
        """This is for making what exists already. Databricks has accepted that, and so has an earlier release."""
        before = self._only_original
        self._only_original = True
        try:
            yield
        finally:
            self._only_original = before

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """If the block raises, the findings and the refusals are as they were before it."""
        refusals = self.refusals.copy()
        findings = dict(self._findings)
        awaiting = {awaited: set(waiting) for awaited, waiting in self._awaiting.items()}
        awaited_by = dict(self._awaited_by)
        try:
            yield
        except BaseException:
            self.refusals = refusals
            self._findings = findings
            self._awaiting = awaiting
            self._awaited_by = awaited_by
            raise

    def finding(self, rule: Rule, problem: str, subject: Subject) -> Finding:
        """Gives the finding that `note` would keep."""
        about = Subject(subject.kind, self._masker.mask_name(subject.name)[:_MAX_TEXT_LENGTH])
        return Finding(rule.id, self._masker.mask(problem)[:_MAX_TEXT_LENGTH], rule.mend, about)
