"""This module runs work in processes that clean up and end with their parent, however that ends."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection, Pipe
from types import FrameType
from typing import TypeVar

from fake_databricks import SetupError
from fake_databricks.host import verbose
from fake_databricks.host.commands import STOP_SIGNALS, Interrupted, interruption_behind, stoppable

Item = TypeVar("Item")
Result = TypeVar("Result")

_SECONDS_BETWEEN_SIGNALS = 0.5


@contextmanager
def side_by_side(work: Callable[[Item], Result], items: Sequence[Item], count: int) -> Iterator[Iterator[Result]]:
    """Yields the results in the order of `items`. No worker outlives the block.

    The workers watch a pipe that only the parent holds open. It closes even if the parent is killed.
    """
    watched_end, parents_end = Pipe(duplex=False)
    pool = ProcessPoolExecutor(count, initializer=_start_worker, initargs=(watched_end, parents_end, verbose.is_on()))
    with stoppable(_interrupt_unless_stopping), watched_end, parents_end, pool:
        try:
            with _signals_held_back():
                # `pool.map` would cancel what is left, and a pool that then loses a worker prints a traceback.
                futures = [pool.submit(_work_until_stopped, work, item) for item in items]
            yield (future.result() for future in futures)
        except BrokenExecutor:
            raise SetupError("a process of --each was killed") from None
        except BaseException:
            parents_end.close()
            raise


@contextmanager
def _signals_held_back() -> Iterator[None]:
    """A new worker inherits this, and so hears no signal until it is ready for one."""
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


def _start_worker(watched_end: Connection, parents_end: Connection, is_verbose: bool) -> None:
    parents_end.close()
    if is_verbose:
        verbose.switch_on()
    threading.Thread(target=_stop_when_closed, args=(watched_end,), daemon=True).start()
    # Between two items there is nothing to clean up, so a signal may simply end the worker.
    for number in STOP_SIGNALS:
        if number == signal.SIGTERM or signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)


def _stop_when_closed(watched_end: Connection) -> None:
    watched_end.poll(timeout=None)
    while True:  # A library may swallow one interrupt.
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(_SECONDS_BETWEEN_SIGNALS)


def _interrupt_unless_stopping(number: int, frame: FrameType | None) -> None:
    """A second signal must not cut the cleaning up short."""
    if not interruption_behind(sys.exception()):
        raise Interrupted(number)


def _work_until_stopped(work: Callable[[Item], Result], item: Item) -> Result:
    try:
        with stoppable(_interrupt_unless_stopping):
            return work(item)
    except Interrupted as stop:
        os._exit(stop.exit_code)  # Otherwise the pool would hand this worker its next item.
