"""This module is `check --each`, which checks independent deployments side by side.

Each worker is a process, since a fake keeps one core busy.
"""

import dataclasses
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from fake_databricks import SetupError
from tofu_harness.check.findings import SCRIPT_PLAYS
from tofu_harness.check.options import CheckOptions
from tofu_harness.check.recorder import OnStep
from tofu_harness.check.remarks import Remark
from tofu_harness.check.report import Report, Step
from tofu_harness.check.steps import run_check
from tofu_harness.check.versions import Base, Version
from tofu_harness.check.workers import side_by_side
from tofu_harness.rules import SOMETHING_IS_BUILT

# It waits until its standard input closes. The temporary folder around the base goes only if it is then empty.
_REMOVE_THE_BASE = 'read _; rm -rf "$0"; rmdir "${0%/*}"'


def check_each(
    options: CheckOptions, deployments: Sequence[Version], jobs: int | None, report: Report, on_step: OnStep
) -> None:
    """Steps are reported in the order of `deployments`. One that cannot be read gets a failed `input` step."""
    cores = os.cpu_count() or 1
    worker_count = min(jobs or cores, len(deployments))
    if worker_count >= cores:
        # Go's idle threads spin, which would take time from the other checks.
        options = dataclasses.replace(options, tofu_environment={"GOMAXPROCS": "1"})
    providers = []
    reports = []
    with (
        _base_removed_if_we_are_killed(deployments[0].base),
        side_by_side(partial(_check_one, options, report.tofu), deployments, worker_count) as checked,
    ):
        for one_report in checked:
            report.steps += one_report.steps
            report.warnings += one_report.warnings
            report.assumptions |= one_report.assumptions
            report.deployed_as = report.deployed_as or one_report.deployed_as
            reports.append(one_report)
            if one_report.provider and one_report.provider not in providers:
                providers.append(one_report.provider)
            for step in one_report.steps:
                on_step(step)
    if providers:
        report.provider = " and ".join(providers)
    report.findings = _findings_of_all(reports)


@contextmanager
def _base_removed_if_we_are_killed(base: Base | None) -> Iterator[None]:
    """Each worker removes its own files. The copy of the base serves them all, so it needs a process of its own."""
    if not base:
        yield
        return
    command = ["/bin/sh", "-c", _REMOVE_THE_BASE, str(base.prefix)]
    with subprocess.Popen(command, env={"PATH": os.defpath}, stdin=subprocess.PIPE, start_new_session=True) as remover:
        try:
            yield
        finally:
            remover.kill()


def _findings_of_all(reports: Sequence[Report]) -> list[Remark]:
    """One command line and one workspace file serve a whole repository.

    So it is enough that one deployment has built something, or has played a script.
    """
    findings = [finding for report in reports for finding in report.findings]
    if any(report.has_started_a_run for report in reports):
        findings = [finding for finding in findings if finding.rule != SOMETHING_IS_BUILT.id]
    unplayed = [{each.subject for each in report.findings if each.rule == SCRIPT_PLAYS} for report in reports]
    never_played = set.intersection(*unplayed)
    return [finding for finding in findings if finding.rule != SCRIPT_PLAYS or finding.subject in never_played]


def _check_one(options: CheckOptions, tofu: str, deployment: Version) -> Report:
    report = Report(tofu, provider="")
    try:
        run_check(options, [deployment], report, lambda step: None, progress_prefix=f"[{deployment.path}]")
    except SetupError as error:
        report.steps.append(Step.for_wrong_input(str(deployment.path), str(error)))
    return report
