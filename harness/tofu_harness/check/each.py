"""This module is `check --each`, which checks independent deployments side by side.

Each worker is a process, since a fake keeps one core busy.
"""

import dataclasses
import multiprocessing
import os
import signal
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial
from types import FrameType

from fake_databricks import SetupError
from fake_databricks.host import verbose
from fake_databricks.host.commands import STOP_SIGNALS, Interrupted, handling_signals
from tofu_harness.check.options import CheckOptions
from tofu_harness.check.remarks import Remark
from tofu_harness.check.report import Report, Step
from tofu_harness.check.steps import OnStep, run_check
from tofu_harness.check.versions import Version
from tofu_harness.rules import SOMETHING_IS_BUILT

_SCRIPT_PLAYS = "script-plays"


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
    with ProcessPoolExecutor(worker_count, initializer=_start_worker, initargs=(verbose.is_on(),)) as workers:
        try:
            for one_report in workers.map(partial(_check_one, options, report.tofu), deployments):
                report.steps += one_report.steps
                report.warnings += one_report.warnings
                report.assumptions |= one_report.assumptions
                report.deployed_as = report.deployed_as or one_report.deployed_as
                reports.append(one_report)
                if one_report.provider and one_report.provider not in providers:
                    providers.append(one_report.provider)
                for step in one_report.steps:
                    on_step(step)
        except BrokenExecutor:
            raise SetupError("a process of --each was killed") from None
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.terminate()
            raise
    if providers:
        report.provider = " and ".join(providers)
    report.findings = _findings_of_all(reports)


def _findings_of_all(reports: Sequence[Report]) -> list[Remark]:
    """One command line and one workspace file serve a whole repository.

    So it is enough that one deployment has built something, or has played a script.
    """
    findings = [finding for report in reports for finding in report.findings]
    if any(report.has_started_a_run for report in reports):
        findings = [finding for finding in findings if finding.rule != SOMETHING_IS_BUILT.id]
    unplayed = [{each.subject for each in report.findings if each.rule == _SCRIPT_PLAYS} for report in reports]
    never_played = set.intersection(*unplayed)
    return [finding for finding in findings if finding.rule != _SCRIPT_PLAYS or finding.subject in never_played]


def _start_worker(is_verbose: bool) -> None:
    if is_verbose:
        verbose.switch_on()
    # Between checks there is nothing to clean up, so a signal may simply end the worker.
    for number in STOP_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


def _interrupt_once(number: int, frame: FrameType | None) -> None:
    """A terminal's Ctrl-C is followed by the parent's own signal, which must not cut the cleaning up short."""
    for each in STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    raise Interrupted(number)


def _check_one(options: CheckOptions, tofu: str, deployment: Version) -> Report:
    report = Report(tofu, provider="")
    with handling_signals(_interrupt_once):
        try:
            run_check(options, [deployment], report, lambda step: None, progress_prefix=f"[{deployment.path}]")
        except SetupError as error:
            report.steps.append(Step.for_wrong_input(str(deployment.path), str(error)))
        except Interrupted as stop:
            os._exit(stop.exit_code)  # Otherwise the pool would hand this worker its next check.
    return report
