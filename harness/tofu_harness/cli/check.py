"""This module is the command line of `tofu-harness check`."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from fake_databricks import SetupError
from fake_databricks.host.commands import execute_option, workspace_option
from tofu_harness.assume.folder import FOLDER, VARIABLES_FILE, workspace_file_of
from tofu_harness.check.deployer import token_of
from tofu_harness.check.findings import without_shared_variables
from tofu_harness.check.options import CheckOptions
from tofu_harness.check.remarks import describe_findings
from tofu_harness.check.report import Report
from tofu_harness.check.setting import fake_with_assumptions
from tofu_harness.check.steps import run_check
from tofu_harness.check.versions import read_versions
from tofu_harness.cli.options import module_options, tool_options
from tofu_harness.cli.report_outputs import ReportingCommand, ReportOutputs, StepPrinter, exit_code
from tofu_harness.provider.choice import choose_provider
from tofu_harness.tofu.toolchain import find_tofu


@click.command(cls=ReportingCommand)
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="PATH...")
@click.option(
    "--expect", multiple=True, metavar="'+2 ~0 -0'", help="The counts of a plan: one for each PATH, in order."
)
@click.option("--each", is_flag=True, help="Take each PATH as a deployment of its own, and check them side by side.")
@click.option(
    "--jobs", type=click.IntRange(1, 256), metavar="N", help="With --each: how many at once. By default, one a core."
)
@click.option(
    "--build",
    is_flag=True,
    help="After each apply, run the jobs and wait for them. With --each, a module may have none.",
)
@click.option(
    "--assume",
    is_flag=True,
    help="Invent missing variables and surroundings, stand in for other providers, and list all that was assumed.",
)
@click.option("--strict", is_flag=True, help="Take the workspace file as complete, and fail on any finding.")
@click.option(
    "--as", "principal", metavar="PRINCIPAL", help="Deploy as this user or service principal of the workspace file."
)
@module_options
@workspace_option
@execute_option
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON; the steps go to standard error.")
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write the report as JUnit XML.")
@tool_options
def check(
    paths: tuple[Path, ...],
    expect: tuple[str, ...],
    jobs: int | None,
    variables: dict[str, str],
    as_json: bool,
    junit: Path | None,
    **other_options: Any,
) -> None:
    """Take one deployment through its versions on a fresh fake, then destroy it.

    Each PATH in turn is planned, compared with its --expect, applied, and planned again, which must show no change.
    """
    options = CheckOptions(**other_options)
    report = Report(tofu="", provider="", strict=options.strict)
    outputs = ReportOutputs(junit, as_json=as_json)
    with outputs.reporting_errors(report, str(paths[0])):
        if jobs and not options.each:
            raise SetupError("--jobs needs --each")
        if junit and not os.access(junit.parent, os.W_OK):
            raise SetupError(f"{junit}: its folder does not exist, or cannot be written to")
        tool = find_tofu(options.tofu)
        report.tofu = str(tool)
        versions = read_versions(paths, expect, variables, tool, each=options.each)
        # A wrong workspace file or principal is refused before anything starts.
        if not options.each or not workspace_file_of(paths):
            fake = fake_with_assumptions(options, paths, None)
            if options.principal is not None:
                token_of(fake, options.principal)
        report.provider = str(choose_provider(options.provider, None))
        printer = StepPrinter(to_stderr=as_json)
        if options.each:
            from tofu_harness.check.each import check_each

            check_each(options, versions, jobs, report, printer.print)
        else:
            run_check(options, versions, report, printer.print)
        shared_files = [*options.var_files, *(path / FOLDER / VARIABLES_FILE for path in paths if not options.each)]
        report.findings = without_shared_variables(report.findings, shared_files, versions)
        outputs.write_junit(report)
    for line in (*report.describe_assumptions(), *describe_findings(report.findings)):
        click.echo(line, err=as_json)
    click.echo(report.verdict(names_the_deployer=options.principal is not None), err=as_json)
    outputs.print_json(report)
    sys.exit(exit_code(report))
