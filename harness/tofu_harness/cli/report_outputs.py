"""This module prints a check, and sees to it that its JSON and its JUnit file are written however it ends."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from fake_databricks import SetupError
from fake_databricks.core import masking
from fake_databricks.host.commands import ExitCode
from tofu_harness.check.junit import to_junit
from tofu_harness.check.report import Report, Step

_UNFINISHED = "the check did not come to its end"
_SUFFIXES_OF_INPUTS = (".yaml", ".yml", ".json", ".tf", ".tofu", ".tfvars")


class StepPrinter:
    """This prints each step, and its PATH before the first step of a version."""

    def __init__(self, *, to_stderr: bool) -> None:
        self._to_stderr = to_stderr
        self._paths_printed: set[str] = set()

    def print(self, step: Step) -> None:
        if step.name == "init" or step.path not in self._paths_printed:
            click.echo(step.path, err=self._to_stderr)
        self._paths_printed.add(step.path)
        click.echo(str(step), err=self._to_stderr)


def exit_code(report: Report) -> ExitCode:
    if any(step.name == "input" for step in report.steps):
        return ExitCode.WRONG_CALL
    return ExitCode.ALL_HELD if report.ok else ExitCode.CHECK_FAILED


class ReportOutputs:
    """These are the reports for programs that a command line has asked for."""

    def __init__(self, junit: Path | None, *, as_json: bool) -> None:
        self._junit = junit
        self._as_json = as_json

    def write_junit(self, report: Report) -> None:
        if self._junit:
            self._junit.write_bytes(to_junit(report))

    def print_json(self, report: Report) -> None:
        if self._as_json:
            click.echo(json.dumps(report.to_json(), indent=2))

    @contextmanager
    def reporting_errors(self, report: Report, path: str) -> Iterator[None]:
        """An earlier JUnit file is replaced at once, so that not even a check that is killed leaves it standing."""
        try:
            if self._junit and self._junit.is_file() and not self._junit.is_relative_to("/dev"):
                self.write_junit(Report("", "", [Step.for_wrong_input(path, _UNFINISHED)]))
            yield
        except (SetupError, OSError) as error:
            self.report_error(report, report.steps[-1].path if report.steps else path, str(error))
            raise

    def report_error(self, report: Report, path: str, message: str) -> None:
        report.steps.append(Step.for_wrong_input(path, masking.clean(message, os.environ)))
        with suppress(OSError):  # That the file cannot be written may be the very error.
            self.write_junit(report)
        self.print_json(report)


class ReportingCommand(click.Command):
    """This command also reports a command line that click refuses."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = list(args)
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            outputs = ReportOutputs(_junit_among(given), as_json="--json" in given)
            outputs.report_error(Report("", ""), "command line", error.format_message())
            raise


def _junit_among(arguments: list[str]) -> Path | None:
    """Click gives no option once it has met an error. As in click, the last one counts."""
    path = None
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        if argument.startswith("--junit="):
            path = Path(argument.removeprefix("--junit="))
        elif previous == "--junit" and not argument.startswith("-"):
            path = Path(argument)
    # In `check --junit contract.fluid.yaml`, the report's own name was left out. That file must not be overwritten.
    return None if path and path.suffix in _SUFFIXES_OF_INPUTS else path
