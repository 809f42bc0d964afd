"""This module gives a check's results to GitHub Actions, if it runs there: as annotations, and in the step summary."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import click

from tofu_harness.check.remarks import Remark
from tofu_harness.check.report import Report

Level = Literal["error", "warning"]

_MAX_SUMMARY_BYTES = 2**20
_MAX_MESSAGE_LENGTH = 4000
_ESCAPES_OF_A_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_ESCAPES_OF_A_PROPERTY = _ESCAPES_OF_A_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def _is_running_there() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


@contextmanager
def log_as_plain_text(*, to_stderr: bool) -> Iterator[None]:
    """The runner takes a line that starts with `::` as a command, and a module's own text could make one."""
    if not _is_running_there():
        yield
        return
    resume = os.urandom(16).hex()
    click.echo(f"::stop-commands::{resume}", err=to_stderr)
    try:
        yield
    finally:
        click.echo(f"::{resume}::", err=to_stderr)


def publish(report: Report, *, to_stderr: bool) -> None:
    if not _is_running_there():
        return
    from tofu_harness.check.markdown.document import to_markdown

    for annotation in _annotations(report):
        click.echo(annotation.encode(errors="replace"), err=to_stderr)
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(path, "ab") as summary:
            room = _MAX_SUMMARY_BYTES - summary.tell()
            text = b"\n" + to_markdown(report, room - 1)
            if len(text) <= room:
                summary.write(text)
            else:  # GitHub would drop the whole summary.
                notice = "The step summary is full, so it lacks this report."
                click.echo(_command("warning", notice, "tofu-harness check"), err=to_stderr)


def _annotations(report: Report) -> Iterator[str]:
    """GitHub shows only the first few of each level, so failures and lost data come first."""
    for step in report.failed_steps:
        yield from (_about_a_remark("error", refusal) for refusal in step.refusals)
        if not step.refusals:
            message = "\n".join([step.summary, *step.lines])
            yield _command("error", message, f"{step.path}: {step.name} failed", step.file, step.line)
    for finding in report.findings_by_weight:
        yield _about_a_remark("error" if report.strict else "warning", finding)
    for step in report.failed_bases:
        yield _command("warning", "\n".join([step.summary, *step.lines]), f"{step.path}: base skipped")


def _about_a_remark(level: Level, remark: Remark) -> str:
    message = f"{remark.address or remark.subject}: {remark.message}\nTo mend it: {remark.mend}"
    return _command(level, message, remark.rule, remark.file, remark.line)


def _command(level: Level, message: str, title: str, file: str | None = None, line: int | None = None) -> str:
    properties = {"title": title}
    if file and (in_repository := _in_repository(file)):
        properties["file"] = in_repository
        if line:
            properties["line"] = str(line)
    written = ",".join(f"{name}={value.translate(_ESCAPES_OF_A_PROPERTY)}" for name, value in properties.items())
    if len(message) > _MAX_MESSAGE_LENGTH:
        message = f"{message[:_MAX_MESSAGE_LENGTH]}\n... The log has the rest."
    return f"::{level} {written}::{message.translate(_ESCAPES_OF_A_MESSAGE)}"


def _in_repository(file: str) -> str | None:
    """GitHub knows a file by its path in the repository, which may be checked out anywhere in the workspace."""
    real = Path(file).resolve()
    checkouts = (folder for folder in real.parents if (folder / ".git").exists())
    top = next(checkouts, Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve())
    return str(real.relative_to(top)) if real.is_relative_to(top) and not real.is_dir() else None
