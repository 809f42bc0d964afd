"""This module lets code that holds the workspace's lock wait for slow work without blocking other calls."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")


def run_unlocked(lock: threading.RLock, work: Callable[[], Result]) -> Future[Result]:
    """Waits for work that is slow, or that may call the workspace, and releases the lock meanwhile.

    The future that it gives is finished, and holds the work's result or its error.
    """
    future: Future[Result] = Future()
    # Only a condition releases a lock that this thread holds several times over.
    done = threading.Condition(lock)

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:  # A script's `sys.exit` and `pytest.fail` are its own failures too.
            future.set_exception(error)
        with done:
            done.notify()

    worker = threading.Thread(target=run, name="fake-databricks-work", daemon=True)
    with done:
        worker.start()
        done.wait()
    return future
