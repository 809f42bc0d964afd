"""This module writes a report as JUnit XML."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tofu_harness.check.remarks import Remark, describe_findings
from tofu_harness.check.report import Report

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_junit(report: Report) -> bytes:
    """Each step is a test case. So is each finding that fails the check; any other is in the suite's output."""
    failing_findings = report.findings if report.strict else []
    root = Element("testsuites")
    suite = _add_element(
        root,
        "testsuite",
        name="tofu-harness check",
        tests=len(report.steps) + len(failing_findings),
        failures=len(report.failed_steps) + len(failing_findings),
        errors=0,
        skipped=sum(step.skipped for step in report.steps),
    )
    properties = _add_element(suite, "properties")
    _add_element(properties, "property", name="tofu", value=report.tofu)
    _add_element(properties, "property", name="provider", value=report.provider)
    if report.deployed_as:
        _add_element(properties, "property", name="deployed_as", value=report.deployed_as)
    for step in report.steps:
        place = _place(step.refusals[0]) if step.refusals else {}
        case = _add_element(suite, "testcase", classname=step.path, name=step.name, time=step.seconds, **place)
        if step.skipped:
            _add_element(case, "skipped", "\n".join(step.lines), message=step.summary)
        elif step.ok:
            _add_element(case, "system-out", "\n".join([step.summary, *step.lines]))
        else:
            _add_element(case, "failure", "\n".join(step.lines), message=step.summary)
    for finding in failing_findings:
        name = f"{finding.rule}: {finding.address or finding.subject}"
        case = _add_element(suite, "testcase", classname=finding.path, name=name, time=0, **_place(finding))
        text = "\n".join(describe_findings([finding]))
        _add_element(case, "failure", text, message=finding.message, type=finding.rule)
    other_findings = [] if report.strict else report.findings
    if lines := [*report.describe_assumptions(), *describe_findings(other_findings, most=None)]:
        _add_element(suite, "system-out", "\n".join(lines))
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True))


def _place(remark: Remark) -> dict[str, object]:
    return {name: value for name, value in (("file", remark.file), ("line", remark.line)) if value}


def _add_element(parent: Element, tag: str, text: str = "", /, **attributes: object) -> Element:
    child = SubElement(parent, tag, {key: _NOT_XML.sub("?", str(value)) for key, value in attributes.items()})
    child.text = _NOT_XML.sub("?", text)
    return child
