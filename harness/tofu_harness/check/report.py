"""This module holds what a check found, and writes it as text, JSON and JUnit XML."""

import re
import textwrap
from dataclasses import asdict, dataclass, field
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from fake_databricks.core.json_objects import Json

StepName = Literal["input", "init", "plan", "apply", "re-plan", "build", "destroy", "faults"]

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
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

    def fail(self, error: Exception) -> None:
        """The error's first line becomes the summary."""
        headline, _, rest = str(error).partition("\n")
        self.ok = False
        self.summary = headline.removesuffix(":")
        if rest:
            self.details.append(rest)

    def __str__(self) -> str:
        verdict = "ok" if self.ok else "FAILED"
        headline = f"  {verdict:6} {self.name:8} {self.summary} ({self.seconds:.1f}s)"
        return "\n".join([headline, *(textwrap.indent(detail, _DETAIL_INDENT) for detail in self.details)])


@dataclass
class Report:
    """A report is all the steps of a check, with the tofu and the provider that ran them."""

    tofu: str
    provider: str
    steps: list[Step] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def failed_steps(self) -> list[Step]:
        return [step for step in self.steps if not step.ok]

    @property
    def ok(self) -> bool:
        return not self.failed_steps

    @property
    def verdict(self) -> str:
        if self.ok:
            outcome = f"Passed: {len(self.steps)} steps"
        else:
            outcome = f"FAILED: {len(self.failed_steps)} of {len(self.steps)} steps"
        return f"{outcome}, with {self.tofu} and {self.provider}."

    def to_json(self) -> Json:
        document = asdict(self)
        for step in document["steps"]:
            step.update(step.pop("data"))
        return {"ok": self.ok} | document

    def to_junit(self) -> bytes:
        root = Element("testsuites")
        counts = {"tests": len(self.steps), "failures": len(self.failed_steps), "errors": 0}
        suite = _add_element(root, "testsuite", name="tofu-harness check", **counts)
        properties = _add_element(suite, "properties")
        _add_element(properties, "property", name="tofu", value=self.tofu)
        _add_element(properties, "property", name="provider", value=self.provider)
        for step in self.steps:
            case = _add_element(suite, "testcase", classname=step.path, name=step.name, time=step.seconds)
            if step.ok:
                _add_element(case, "system-out", "\n".join([step.summary, *step.details]))
            else:
                _add_element(case, "failure", "\n".join(step.details), message=step.summary)
        indent(root)
        return bytes(tostring(root, encoding="utf-8", xml_declaration=True))


def _add_element(parent: Element, tag: str, text: str = "", /, **attributes: object) -> Element:
    child = SubElement(parent, tag, {key: _NOT_XML.sub("?", str(value)) for key, value in attributes.items()})
    child.text = _NOT_XML.sub("?", text)
    return child
