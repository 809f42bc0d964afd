"""`check --each`: independent deployments, side by side. Each worker is a process, since a fake keeps one core busy."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial
from types import FrameType

from fake_databricks import SetupError
from fake_databricks.host.commands import STOP_SIGNALS, Interrupted, handling_signals
from tofu_harness.check.options import Order
from tofu_harness.check.report import Report, Step
from tofu_harness.check.versions import Version


def check_each(
    order: Order, deployments: Sequence[Version], jobs: int | None, report: Report, on_step: Callable[[Step], None]
) -> bool:
    """Steps are reported in the order of `deployments`. Returns whether all of them could be read."""
    providers, all_read = dict[str, None](), True
    cores = os.cpu_count() or 1
    count = min(jobs or cores, len(deployments))
    if count >= cores:
        # Go's idle threads spin, which would take time from the other checks.
        order = order._replace(tofu_environment={"GOMAXPROCS": "1"})
    with ProcessPoolExecutor(count, initializer=_start_worker) as workers:
        try:
            for own, was_read in workers.map(partial(_check_one, order, report.tofu), deployments):
                report.steps += own.steps
                report.warnings += own.warnings
                providers[own.provider] = None
                all_read &= was_read
                for step in own.steps:
                    on_step(step)
        except BrokenExecutor:
            raise SetupError("a process of --each was killed") from None
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.terminate()
            raise
    report.provider = " and ".join(filter(None, providers)) or report.provider
    return all_read


def _start_worker() -> None:
    """Between checks, there is nothing to clean up."""
    for number in STOP_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


def _interrupt_once(number: int, frame: FrameType | None) -> None:
    """A terminal's Ctrl-C is followed by the parent's own signal, which must not cut the cleaning up short."""
    for each in STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    raise Interrupted(number)


def _check_one(order: Order, tofu: str, deployment: Version) -> tuple[Report, bool]:
    report = Report(tofu, "")
    with handling_signals(_interrupt_once):
        try:
            order.carry_out([deployment], report, lambda step: None, f"[{deployment.path}]")
        except SetupError as error:
            headline, *rest = str(error).split("\n")
            report.steps.append(Step(str(deployment.path), "input", False, headline.removesuffix(":"), rest))
            return report, False
        except Interrupted as stop:
            os._exit(128 + stop.number)  # Else the pool would hand this worker its next check.
    return report, True
