"""What a check found, as text, JSON and JUnit XML."""

import re
import textwrap
from dataclasses import asdict, dataclass, field
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from fake_databricks.core.json_objects import Json

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass
class Step:
    path: str
    name: str
    ok: bool = True
    summary: str = ""
    details: list[str] = field(default_factory=list)
    seconds: float = 0
    data: Json = field(default_factory=dict)

    def __str__(self) -> str:
        headline = f"  {'ok' if self.ok else 'FAILED':6} {self.name:8} {self.summary} ({self.seconds:.1f}s)"
        return "\n".join([headline, *(textwrap.indent(detail, " " * 11) for detail in self.details)])


@dataclass
class Report:
    tofu: str
    provider: str
    steps: list[Step] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return all(step.ok for step in self.steps)

    @property
    def verdict(self) -> str:
        failed = sum(not step.ok for step in self.steps)
        outcome = f"FAILED: {failed} of {len(self.steps)} steps" if failed else f"Passed: {len(self.steps)} steps"
        return f"{outcome}, with {self.tofu} and {self.provider}."

    def to_json(self) -> Json:
        document = asdict(self)
        for step in document["steps"]:
            step |= step.pop("data")
        return {"ok": self.ok} | document

    def to_junit(self) -> bytes:
        def add(parent: Element, tag: str, text: str = "", /, **attributes: object) -> Element:
            child = SubElement(parent, tag, {key: _NOT_XML.sub("?", str(value)) for key, value in attributes.items()})
            child.text = _NOT_XML.sub("?", text)
            return child

        root, failures = Element("testsuites"), sum(not step.ok for step in self.steps)
        suite = add(root, "testsuite", name="tofu-harness check", tests=len(self.steps), failures=failures, errors=0)
        properties = add(suite, "properties")
        add(properties, "property", name="tofu", value=self.tofu)
        add(properties, "property", name="provider", value=self.provider)
        for step in self.steps:
            case = add(suite, "testcase", classname=step.path, name=step.name, time=step.seconds)
            if step.ok:
                add(case, "system-out", "\n".join([step.summary, *step.details]))
            else:
                add(case, "failure", "\n".join(step.details), message=step.summary)
        indent(root)
        return bytes(tostring(root, encoding="utf-8", xml_declaration=True))
