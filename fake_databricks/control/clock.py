"""This module lets a test move a workspace's clock."""

import threading
from typing import Protocol

from fake_databricks.core import clock
from fake_databricks.core.clock import END, Timeline
from fake_databricks.core.documents import Field
from fake_databricks.core.state import State


class AdvanceCheck(Protocol):
    """An advance check may refuse to let the clock be advanced."""

    def __call__(self, target: int) -> str | None:
        """Returns why the clock must not be moved to the time `target`, or None if it may."""


class ControlledClock(clock.Clock):
    """This is the clock that a test sees. It may be advanced from any thread."""

    def __init__(
        self, timeline: Timeline, state: State, lock: threading.RLock, check: AdvanceCheck, scope: str = ""
    ) -> None:
        super().__init__(timeline, scope)
        self._state = state
        self._lock = lock
        self._check = check

    def within(self, scope: str) -> "ControlledClock":
        return ControlledClock(self.timeline, self._state, self._lock, self._check, scope)

    def advance(self, duration: str) -> None:
        """Moves time on by a duration such as `"90s"`. All that falls due on the way happens at its own time.

        It raises `SetupError`, and changes nothing, if the advance would start too many runs or pass the year 2200.
        """
        field = Field(duration, "advance")
        with self._lock:
            target = self.now + field.milliseconds()
            if target > END:
                field.fail("would pass the year 2200")
            if problem := self._check(target):
                field.fail(problem)
            self.timeline.move_to(target)
            self._state.commit()


Clock = ControlledClock  # This is the name that it was released under.
