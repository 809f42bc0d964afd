"""This module lets a test move a workspace's clock."""

import threading
from collections.abc import Callable

from fake_databricks.core.clock import END, Clock
from fake_databricks.core.documents import Field


class ControlledClock(Clock):
    """This is the clock that a test sees. It may be advanced from any thread."""

    def __init__(self, lock: threading.RLock, mode: str, speed: int, start: int | None = None) -> None:
        super().__init__(mode, speed, start)
        self._lock = lock
        self.objections: list[Callable[[int], str | None]] = []
        """Each is given the time that an advance would reach, and may refuse it."""

    def advance(self, duration: str) -> None:
        """Moves time on, such as by `"90s"`, visiting every deadline on the way at its own time."""
        field = Field(duration, "advance")
        with self._lock:
            target = self.now + field.milliseconds()
            if target > END:
                field.fail("would pass the year 2200")
            for objection in self.objections:
                if problem := objection(target):
                    field.fail(problem)
            self._run_to(target)
