"""This module holds what a check found, and writes it as text and as JSON."""

import textwrap
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Literal

from fake_databricks.core.json_objects import Json
from fake_databricks.core.masking import escape_unprintable
from tofu_harness.assume.listing import Assumption, describe_assumptions
from tofu_harness.check.remarks import Remark, counted, describe_refusals

StepName = Literal["input", "init", "plan", "apply", "re-plan", "build", "destroy", "faults"]

_DETAIL_INDENT = " " * 11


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

    @classmethod
    def for_wrong_input(cls, path: str, message: str) -> "Step":
        headline, *rest = message.split("\n")
        return cls(path, "input", False, headline.removesuffix(":"), rest)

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

    def __str__(self) -> str:
        verdict = "ok" if self.ok else "FAILED"
        headline = f"  {verdict:6} {self.name:8} {escape_unprintable(self.summary)} ({self.seconds:.1f}s)"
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

    @property
    def failed_steps(self) -> list[Step]:
        return [step for step in self.steps if not step.ok]

    @property
    def ok(self) -> bool:
        return not self.failed_steps and not (self.strict and self.findings)

    @property
    def has_started_a_run(self) -> bool:
        return any(step.data.get("run_id") for step in self.steps)

    def describe_assumptions(self) -> Iterator[str]:
        for path, assumptions in self.assumptions.items():
            yield f"Assumed for {escape_unprintable(path)}:"
            yield from describe_assumptions(assumptions)

    def _caveats(self) -> Iterator[str]:
        assumptions = [each for listed in self.assumptions.values() for each in listed]
        if sources := sorted({each.subject for each in assumptions if each.kind == "stand-in"}):
            yield f"A stand-in ran for {escape_unprintable(', '.join(sources))}, so that is not checked."
        if invented := [each for each in assumptions if each.kind not in ("file", "stand-in")]:
            yield f"{counted(len(invented), 'assumption')}."

    def verdict(self, *, names_the_deployer: bool) -> str:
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
