"""This module is the command line of `tofu-harness init`."""

import shlex
import sys
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from fake_databricks import SetupError
from fake_databricks.host.commands import ExitCode, workspace_option
from fake_databricks.host.files import create_whole
from tofu_harness.assume.folder import FOLDER
from tofu_harness.check.options import CheckOptions
from tofu_harness.check.remarks import describe_findings
from tofu_harness.check.report import Report
from tofu_harness.check.steps import Checked, run_check
from tofu_harness.check.versions import read_versions
from tofu_harness.cli.options import module_options, tool_options
from tofu_harness.cli.report_outputs import StepPrinter, exit_code
from tofu_harness.contract.reader import contract_file
from tofu_harness.module.configuration import Configuration
from tofu_harness.tofu.toolchain import find_tofu


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@module_options
@workspace_option
@tool_options
def init(path: Path, variables: dict[str, str], var_files: tuple[Path, ...], **other_options: Any) -> None:
    """Write what `check --assume` assumes of a module to PATH/.tofu-harness, with a first pytest file.

    Correct the files and commit them. From then on `check` and the `tofu` fixture use them, and invent nothing more.
    A file that is there already is never changed.
    """
    from tofu_harness.assume.given import values_to_keep

    if contract_file(path):
        raise SetupError(f"{path} is a contract, which needs no assumptions")
    tool = find_tofu(other_options["tofu"])
    (version,) = read_versions([path], (), variables, tool, each=False)
    kept = values_to_keep(Configuration(path), variables, var_files)
    version = version._replace(variables=kept.for_tofu)
    fixed: dict[str, Any] = {"execute": False, "build": False, "each": False, "strict": False, "principal": None}
    options = CheckOptions(assume=True, var_files=(), takes_environment=False, **fixed, **other_options)
    report = Report(tofu=str(tool), provider="")

    ends: list[Checked] = []
    try:
        run_check(options, [version], report, StepPrinter(to_stderr=False).print, on_end=ends.append)
        for line in (*describe_findings(report.findings), report.verdict(names_the_deployer=False)):
            click.echo(line)
    finally:
        # The user needs the files most when an assumed value has failed the check.
        for checked in ends:
            _write(path, checked, kept.as_hcl, kept.secret_names, _flags_to_repeat(options))
    if exit_code(report) != ExitCode.ALL_HELD:
        click.echo("The check stopped early, so the module may need more than the files say.")
    sys.exit(exit_code(report))


def _flags_to_repeat(options: CheckOptions) -> list[str]:
    """No file records these. A workspace file may hold credentials, and a guard is lifted for one command only."""
    flags = [f"--allow-provider={source}" for source in options.allow_providers]
    if options.allow_provisioners:
        flags.append("--allow-provisioners")
    if options.workspace:
        flags.append(f"--workspace={options.workspace}")
    return flags


def _write(
    module: Path, checked: Checked, given: Mapping[str, str], secret_names: Sequence[str], flags: Sequence[str]
) -> None:
    from tofu_harness.assume import writing

    if not checked.assumer:
        return
    folder = module / FOLDER
    folder.mkdir(exist_ok=True)
    for name, text in writing.files_for(module, checked.assumer, given, checked.counts, checked.mask).items():
        if create_whole(folder / name, text):
            click.echo(f"Wrote {folder / name}")
        elif lacking := writing.lacking_in(name, checked.assumer):
            click.echo(f"Kept  {folder / name}. The module also needs this:\n{textwrap.indent(lacking, ' ' * 6)}")
        else:
            click.echo(f"Kept  {folder / name}")
    if secret_names:
        click.echo(f"These may be secrets, so the values that you gave are not written: {', '.join(secret_names)}.")
    if flags:
        click.echo(f"The files do not record {shlex.join(flags)}. A check needs that again, and a test the like.")
    check, test = (shlex.quote(str(each)) for each in (module, folder))
    click.echo(f"Correct the files and commit them. Then run `tofu-harness check {check}` or `pytest {test}`.")
