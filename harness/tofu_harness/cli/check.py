"""The `check` command."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import click

from fake_databricks import SetupError
from fake_databricks.host.commands import execute_option, workspace_option
from tofu_harness.check.options import Order
from tofu_harness.check.report import Report, Step
from tofu_harness.check.versions import read_versions
from tofu_harness.cli.options import module_options, tool_options
from tofu_harness.driver.fake_launcher import fake_for
from tofu_harness.provider.choice import choose
from tofu_harness.tofu.toolchain import find_tofu


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="PATH...")
@click.option(
    "--expect", multiple=True, metavar="'+2 ~0 -0'", help="The counts of a plan: one for each PATH, in order."
)
@click.option("--each", is_flag=True, help="Take each PATH as a deployment of its own, and check them side by side.")
@click.option(
    "--jobs", type=click.IntRange(1, 256), metavar="N", help="With --each: how many at once. By default, one a core."
)
@click.option("--build", is_flag=True, help="After each apply, run the jobs and wait for them.")
@module_options
@workspace_option
@execute_option
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON; the steps go to standard error.")
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write the report as JUnit XML.")
@tool_options
def check(
    paths: tuple[Path, ...],
    expect: tuple[str, ...],
    each: bool,
    jobs: int | None,
    build: bool,
    variables: dict[str, str],
    workspace: Path | None,
    execute: bool,
    as_json: bool,
    junit: Path | None,
    **options: Any,
) -> None:
    """Take one deployment through its versions on a fresh fake, then destroy it.

    Each PATH in turn is planned, compared with its --expect, applied, and planned again, which must show no change.
    """
    versions = read_versions(paths, expect, variables)
    if jobs and not each:
        raise SetupError("--jobs needs --each")
    fake_for(workspace, execute)  # A wrong workspace file is refused before anything starts.
    if junit and not os.access(junit.parent, os.W_OK):
        raise SetupError(f"{junit}: its folder does not exist, or cannot be written to")
    tool = find_tofu(options["tofu"])
    report = Report(str(tool), str(choose(options["provider"], None)))

    def show(step: Step) -> None:
        starts = step.name == "init" or (step.name == "input" and step.path not in shown)
        shown.add(step.path)
        click.echo(f"{step.path}\n" * starts + str(step), err=as_json)

    order, shown, all_read = Order(workspace, execute, build, options), set[str](), True
    if each:
        from tofu_harness.check.each import check_each

        all_read = check_each(order, versions, jobs, report, show)
    else:
        order.carry_out(versions, report, show)
    if junit:
        junit.write_bytes(report.to_junit())
    click.echo(report.verdict, err=as_json)
    if as_json:
        click.echo(json.dumps(report.to_json(), indent=2))
    sys.exit(0 if report.ok else 1 if all_read else 2)
