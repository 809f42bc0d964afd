"""This module lays a report out for a reviewer: the verdict first, and then what stands behind it."""

from collections.abc import Iterator

from tofu_harness.assume.listing import by_heading
from tofu_harness.check.markdown import changes
from tofu_harness.check.markdown.fitting import Item, Section, fit, size_of
from tofu_harness.check.markdown.text import block, code
from tofu_harness.check.remarks import counted
from tofu_harness.check.report import RULES_OF_LOSSES, Report, Step
from tofu_harness.rules import JOB_IS_KEPT

MAX_COMMENT_LENGTH = 65_536


def to_markdown(report: Report, limit: int = MAX_COMMENT_LENGTH) -> bytes:
    opening = f"## {_verdict(report)}\n\n{' '.join(_what_ran(report))}\n"
    sections = {
        "Counts": _counts(report),
        "What is lost": _losses(report),
        "What failed": map(_step_item, report.failed_steps),
        "Bases that do not apply": map(_step_item, report.failed_bases),
        "Changes": _changes(report),
        "Privileges": _privileges(report),
        "Findings": _findings(report),
        "Builds": _builds(report),
        "Pages of the fake, for the runs and calls behind a failure": _pages(report),
        "Warnings": (Item(code(warning)) for warning in dict.fromkeys(report.warnings)),
        "Assumed": _assumed(report),
        "Skipped, since the change does not reach them": (Item(code(path)) for path in report.not_reached),
    }
    body = fit([Section(heading, list(items)) for heading, items in sections.items()], limit - size_of(opening))
    return (opening + body).encode()


def _verdict(report: Report) -> str:
    if not report.steps:
        return "Nothing to check: the change reaches no module"
    warnings = []
    if report.loses_data:
        warnings.append("the change loses data")
    if any(finding.rule == JOB_IS_KEPT.id for finding in report.findings):
        warnings.append("a job is replaced")
    if report.failed_bases:
        warnings.append("the base does not apply")
    if report.steps[0].name == "input" and len(report.steps) == 1:
        return "❌ Failed: the check could not run"
    if report.failed_steps:
        return f"❌ Failed: {', and '.join([f'{len(report.failed_steps)} of {len(report.steps)} steps', *warnings])}"
    findings = counted(len(report.findings), "finding")
    if not report.ok:
        return f"❌ Failed: {', and '.join([f'{findings} under `--strict`', *warnings])}"
    if warnings:
        return f"⚠️ Passed, but {', and '.join(warnings)}"
    return f"⚠️ Passed, with {findings}" if report.findings else "✅ Passed"


def _what_ran(report: Report) -> Iterator[str]:
    if any(step.name != "input" for step in report.steps):
        yield f"Checked on a fake workspace, with {report.tofu} and {report.provider}."
    else:
        yield "Nothing was deployed."
    if report.base:
        yield f"The base is {code(report.base)}."
    if report.deployed_as:
        yield f"Deployed as {code(report.deployed_as)}."


def _where(report: Report, path: str) -> str:
    """One module needs no name on every line."""
    return f" in {code(path)}" if any(step.path != path for step in report.steps) else ""


def _counts(report: Report) -> Iterator[Item]:
    bases = {step.path: step for step in report.steps if step.name == "base"}
    for step in report.steps:
        if "counts" not in step.data:
            continue
        to_add, to_change, to_destroy = (count[1:] for count in step.data["counts"].split())
        sentences = [f"{code(step.path)}: **{to_add} to add, {to_change} to change, {to_destroy} to destroy.**"]
        if step.path in bases:
            sentences += _about_the_base(bases[step.path])
        if stood_in := step.data.get("stood_in"):
            sentences.append(f"{len(stood_in)} more stood in for, and not checked.")
        yield Item(" ".join(sentences))


def _about_the_base(base: Step) -> Iterator[str]:
    if base.skipped:
        yield "These are the counts of a first deployment, and not of the change."
    elif base.data["is_new"]:
        yield "The module is new."
    elif base.data["is_deleted"]:
        yield "The module is deleted."
    elif moved_from := base.data.get("moved_from"):
        yield f"The module has moved from {code(moved_from)}, so its state must move too."


def _step_item(step: Step) -> Item:
    return Item(f"**{step.name}** of {code(step.path)}: {code(step.summary)}", block(step.lines) if step.lines else "")


def _changes(report: Report) -> Iterator[Item]:
    for action in changes.VERBS:
        for step in report.steps:
            for change in step.data.get("changes", ()):
                if change["action"] == action:
                    yield changes.item_for(change, _where(report, step.path))


def _privileges(report: Report) -> Iterator[Item]:
    for step in report.steps:
        for each in step.data.get("privileges", ()):
            what = f"{code(', '.join(each['privileges']))} on {code(each['on'])}"
            yield Item(f"{code(each['principal'])} **{each['change']}** {what}{_where(report, step.path)}")


def _findings(report: Report) -> Iterator[Item]:
    for finding in report.findings_by_weight:
        details = block([finding.message, f"To mend it: {finding.mend}"])
        yield Item(f"**{finding.rule}** at {code(finding.where)}", details)


def _losses(report: Report) -> Iterator[Item]:
    """A loss has no finding if `--allow-data-loss` or `ignore` allows it."""
    found = {(finding.path, finding.address) for finding in report.findings if finding.rule in RULES_OF_LOSSES}
    for step in report.steps:
        for loss in step.data.get("losses", ()):
            allowed = "" if (step.path, loss["address"]) in found else ", which is allowed"
            yield Item(f"{code(loss['message'])}{_where(report, step.path)}{allowed}")


def _pages(report: Report) -> Iterator[Item]:
    for step in report.steps:
        if step.name == "pages":
            yield Item(f"{code(step.summary)}{_where(report, step.path)}")


def _builds(report: Report) -> Iterator[Item]:
    for step in report.steps:
        if step.name == "build":
            yield Item(f"**{step.verdict}** {code(step.summary)}{_where(report, step.path)}")


def _assumed(report: Report) -> Iterator[Item]:
    for path, assumptions in report.assumptions.items():
        for heading, of_one_kind in by_heading(assumptions).items():
            yield Item(f"{heading}{_where(report, path)}", block(map(str, of_one_kind)))
