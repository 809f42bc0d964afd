"""This module holds what a check found, and writes it as text and as JSON."""

import os
import re
import textwrap
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Literal

from fake_databricks.core.json_objects import Json
from fake_databricks.core.masking import escape_unprintable
from tofu_harness.assume.listing import Assumption, describe_assumptions
from tofu_harness.check.remarks import Remark, counted, describe_refusals
from tofu_harness.rules import JOB_IS_KEPT, NO_DATA_IS_LOST

StepName = Literal["input", "base", "init", "plan", "apply", "re-plan", "build", "destroy", "faults", "pages"]

RULES_OF_LOSSES = (NO_DATA_IS_LOST.id, JOB_IS_KEPT.id)
_DETAIL_INDENT = " " * 11
_FILE_AND_LINE = re.compile(r"(?P<file>[^:]+):(?P<line>[0-9]{1,9}):")


@dataclass
class Step:
    """A step is one thing that a check did to one PATH, and how it went."""

    path: str
    name: StepName
    ok: bool = True
    summary: str = ""
    details: list[str] = field(default_factory=list)
    seconds: float = 0
    data: Json = field(default_factory=dict)
    """These are further keys for the JSON report."""
    refusals: list[Remark] = field(default_factory=list)
    """These made the step fail."""
    file: str | None = None
    line: int | None = None
    """This is the place of the step's first error, if that has one."""
    skipped: bool = False
    """The step could not be done, and the check went on without it."""

    @classmethod
    def for_wrong_input(cls, path: str, message: str) -> "Step":
        headline, *rest = message.split("\n")
        step = cls(path, "input", False, headline.removesuffix(":"), rest)
        if (place := _FILE_AND_LINE.match(headline)) and os.path.isfile(place["file"]):
            step.file = place["file"]
            step.line = int(place["line"])
        return step

    @property
    def lines(self) -> list[str]:
        return [*self.details, *describe_refusals(self.refusals)]

    def fail(self, error: Exception) -> None:
        """The error's first line becomes the summary."""
        headline, _, rest = str(error).partition("\n")
        self.ok = False
        self.summary = headline.removesuffix(":")
        if rest:
            self.details.append(rest)

    def skip(self, summary: str) -> None:
        """Turns a failure into the reason for going on without this step."""
        self.details = [f"{self.summary}:" if self.lines else self.summary, *self.lines]
        self.refusals = []
        self.summary = summary
        self.ok = True
        self.skipped = True

    @property
    def verdict(self) -> str:
        if self.skipped:
            return "skip"
        return "ok" if self.ok else "FAILED"

    def __str__(self) -> str:
        headline = f"  {self.verdict:6} {self.name:8} {escape_unprintable(self.summary)} ({self.seconds:.1f}s)"
        return "\n".join([headline, *(textwrap.indent(detail, _DETAIL_INDENT) for detail in self.lines)])


@dataclass
class Report:
    """A report is all the steps of a check, with the tofu and the provider that ran them."""

    tofu: str
    provider: str
    steps: list[Step] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    findings: list[Remark] = field(default_factory=list)
    strict: bool = False
    """Whether a finding fails the check."""
    deployed_as: str | None = None
    assumptions: dict[str, list[Assumption]] = field(default_factory=dict)
    """These go by the first PATH of each deployment."""
    base: str | None = None
    """This is the revision that `--base` names."""
    not_reached: list[str] = field(default_factory=list)
    """These modules are not checked, since the change from the base does not reach them."""

    @property
    def failed_steps(self) -> list[Step]:
        return [step for step in self.steps if not step.ok]

    @property
    def ok(self) -> bool:
        return not self.failed_steps and not (self.strict and self.findings)

    @property
    def has_started_a_run(self) -> bool:
        return any(step.data.get("run_id") for step in self.steps)

    @property
    def loses_data(self) -> bool:
        return any(finding.rule == NO_DATA_IS_LOST.id for finding in self.findings)

    @property
    def findings_by_weight(self) -> list[Remark]:
        """Where only the first few are shown, those must be the losses."""
        return sorted(self.findings, key=lambda finding: finding.rule not in RULES_OF_LOSSES)

    @property
    def failed_bases(self) -> list[Step]:
        return [step for step in self.steps if step.name == "base" and step.skipped]

    def describe_assumptions(self) -> Iterator[str]:
        for path, assumptions in self.assumptions.items():
            yield f"Assumed for {escape_unprintable(path)}:"
            yield from describe_assumptions(assumptions)

    def _caveats(self) -> Iterator[str]:
        if self.loses_data:
            yield "The change loses data."
        if paths := [step.path for step in self.failed_bases]:
            yield f"The base does not apply for {escape_unprintable(', '.join(paths))}, so that change is not checked."
        if self.not_reached:
            yield f"Skipped {counted(len(self.not_reached), 'module')} that the change does not reach."
        assumptions = [each for listed in self.assumptions.values() for each in listed]
        if sources := sorted({each.subject for each in assumptions if each.kind == "stand-in"}):
            yield f"A stand-in ran for {escape_unprintable(', '.join(sources))}, so that is not checked."
        if invented := [each for each in assumptions if each.kind not in ("file", "stand-in")]:
            yield f"{counted(len(invented), 'assumption')}."

    def verdict(self, *, names_the_deployer: bool) -> str:
        if not self.steps:
            return f"Nothing to check: the change reaches no module, of {len(self.not_reached)} that were found."
        findings = counted(len(self.findings), "finding")
        if self.failed_steps:
            outcome = f"FAILED: {len(self.failed_steps)} of {len(self.steps)} steps"
        elif self.ok:
            outcome = f"Passed: {len(self.steps)} steps"
        else:
            outcome = f"FAILED: {findings} under --strict, after {len(self.steps)} steps"
        sentences = [f"{outcome}, with {self.tofu} and {self.provider}.", *self._caveats()]
        if names_the_deployer and self.deployed_as:
            sentences.append(f"Deployed as {escape_unprintable(self.deployed_as)}.")
        if self.findings and (self.ok or self.failed_steps):
            sentences.append(f"{findings}.")
        return " ".join(sentences)

    def to_json(self) -> Json:
        document = asdict(self)
        for step in document["steps"]:
            step.update(step.pop("data"))
        refusals = [refusal for step in document["steps"] for refusal in step["refusals"]]
        assumptions = [each | {"path": path} for path, listed in document["assumptions"].items() for each in listed]
        return {"ok": self.ok} | document | {"refusals": refusals, "assumptions": assumptions}
