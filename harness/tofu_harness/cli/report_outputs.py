"""This module prints a check, and sees to it that its reports are written however it ends."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from fake_databricks import SetupError
from fake_databricks.core import masking
from fake_databricks.host.commands import ExitCode
from tofu_harness.check.junit import to_junit
from tofu_harness.check.report import Report, Step
from tofu_harness.cli import github

_UNFINISHED = "the check did not come to its end"
_SUFFIXES_OF_INPUTS = (".yaml", ".yml", ".json", ".tf", ".tofu", ".tfvars")


class StepPrinter:
    """This prints each step, and its PATH before the first step of a version."""

    def __init__(self, *, to_stderr: bool) -> None:
        self._to_stderr = to_stderr
        self._previous: Step | None = None

    def print(self, step: Step) -> None:
        previous = self._previous
        if not previous or step.path != previous.path or (step.name == "init" and previous.name != "base"):
            click.echo(masking.escape_unprintable(step.path), err=self._to_stderr)
        self._previous = step
        click.echo(str(step), err=self._to_stderr)


def exit_code(report: Report) -> ExitCode:
    if any(step.name == "input" for step in report.steps):
        return ExitCode.WRONG_CALL
    return ExitCode.ALL_HELD if report.ok else ExitCode.CHECK_FAILED


class ReportOutputs:
    """These are the reports for programs and for pull requests that a command line has asked for."""

    def __init__(self, junit: Path | None, markdown: Path | None, *, as_json: bool) -> None:
        self._junit = junit
        self._markdown = markdown
        self._as_json = as_json

    @contextmanager
    def reporting(self, report: Report, path: str) -> Iterator[None]:
        """Writes the reports when the block ends, also if it ends in an error."""
        try:
            with github.log_as_plain_text(to_stderr=self._as_json):
                self._prepare_files(path)
                yield
                self._write_files(report)
        except (SetupError, OSError) as error:
            self.report_error(report, report.steps[-1].path if report.steps else path, str(error))
            raise
        self._publish(report)

    def report_error(self, report: Report, path: str, message: str) -> None:
        report.steps.append(Step.for_wrong_input(path, masking.clean(message, os.environ)))
        with suppress(OSError):  # That a file cannot be written may be the very error.
            self._write_files(report)
        self._publish(report)

    def _prepare_files(self, path: str) -> None:
        """An earlier report is replaced at once, so that not even a check that is killed leaves it standing."""
        unfinished = Report("", "", [Step.for_wrong_input(path, _UNFINISHED)])
        for file, write in self._files():
            if file.is_file() and not file.is_relative_to("/dev"):
                file.write_bytes(write(unfinished))
        for file, _ in self._files():
            if not os.access(file.parent, os.W_OK):
                raise SetupError(f"{file}: its folder does not exist, or cannot be written to")

    def _write_files(self, report: Report) -> None:
        for file, write in self._files():
            file.write_bytes(write(report))

    def _files(self) -> Iterator[tuple[Path, Callable[[Report], bytes]]]:
        if self._junit:
            yield self._junit, to_junit
        if self._markdown:
            from tofu_harness.check.markdown.document import to_markdown

            yield self._markdown, to_markdown

    def _publish(self, report: Report) -> None:
        if self._as_json:
            click.echo(json.dumps(report.to_json(), indent=2))
        github.publish(report, to_stderr=self._as_json)


class ReportingCommand(click.Command):
    """This command also reports a command line that click refuses."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = list(args)
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            files = (_file_among(given, "--junit"), _file_among(given, "--markdown"))
            outputs = ReportOutputs(*files, as_json="--json" in given)
            outputs.report_error(Report("", ""), "command line", error.format_message())
            raise


def _file_among(arguments: list[str], option: str) -> Path | None:
    """Click gives no option once it has met an error. As in click, the last one counts."""
    path = None
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        if argument.startswith(f"{option}="):
            path = Path(argument.removeprefix(f"{option}="))
        elif previous == option and not argument.startswith("-"):
            path = Path(argument)
    # In `check --junit contract.fluid.yaml`, the report's own name was left out. That file must not be overwritten.
    return None if path and path.suffix in _SUFFIXES_OF_INPUTS else path
