"""This module is the one source of time in a workspace. Everything that happens later is a timer on its clock."""

import heapq
import itertools
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Literal, get_args

ClockMode = Literal["polls", "manual", "wall"]
"""What moves time on, beside `advance`: a client that polls a run, nothing, or real time."""
MODES: tuple[ClockMode, ...] = get_args(ClockMode)
START = int(datetime(2026, 1, 1, tzinfo=UTC).timestamp() * 1000)
END = int(datetime(2200, 1, 1, tzinfo=UTC).timestamp() * 1000)


class Timer:
    """A timer is an action that waits for its time on the clock. It can be cancelled until then."""

    def __init__(self, action: Callable[[], None]) -> None:
        self.action: Callable[[], None] | None = action

    def cancel(self) -> None:
        self.action = None


class Clock:
    """A clock holds a workspace's time, and fires each timer when that time reaches it.

    The caller holds the workspace's lock.
    """

    def __init__(self, mode: ClockMode, speed: int, start: int | None = None) -> None:
        self.mode = mode
        """What moves time on: `polls`, `manual` or `wall`."""
        self.now = start or _default_start(mode)
        """The time, in milliseconds since the epoch."""
        self.skipped = 0
        """How many milliseconds went by only because somebody polled a run."""
        self._speed = speed
        self._last_real_time = _monotonic_milliseconds()
        # This is a heap of (due time, sequence number, timer), so timers that are due together fire as they were set.
        self._timers: list[tuple[int, int, Timer]] = []
        self._sequence_numbers = itertools.count()

    def after(self, milliseconds: int, action: Callable[[], None]) -> Timer:
        """Sets a timer. Even one that is due now fires only when the clock next settles or moves."""
        timer = Timer(action)
        due = self.now + max(milliseconds, 0)
        heapq.heappush(self._timers, (due, next(self._sequence_numbers), timer))
        return timer

    def settle(self) -> None:
        """Fires every timer that is due. On the wall clock, time first catches up with real time."""
        target = self.now
        if self.mode == "wall":
            real_time = _monotonic_milliseconds()
            target += (real_time - self._last_real_time) * self._speed
            self._last_real_time = real_time
        self._run_to(min(target, END))

    def step(self) -> bool:
        """Moves to the time of the next timer, and says whether there was one."""
        due = self._next_due()
        if due is None or due > END:
            return False
        self.skipped += due - self.now
        self._run_to(due)
        return True

    def replay_to(self, now: int, skipped: int) -> None:
        """Moves to a time that a store recorded. The real time that the replay took does not count."""
        self._run_to(now)
        self.skipped = skipped
        self._last_real_time = _monotonic_milliseconds()

    def timestamp(self) -> str:
        """Gives the time as text in UTC, such as `2026-01-01T00:00:00Z`."""
        return datetime.fromtimestamp(self.now // 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def _next_due(self) -> int | None:
        """Gives the time of the next timer, and discards the cancelled ones before it."""
        while self._timers:
            due, _, timer = self._timers[0]
            if timer.action is not None:
                return due
            heapq.heappop(self._timers)
        return None

    def _run_to(self, target: int) -> None:
        """Fires the timers up to `target` in order, each at its own time."""
        while self._timers:
            due, _, timer = self._timers[0]
            if due > target:
                break
            heapq.heappop(self._timers)
            self.now = due
            if timer.action:
                timer.action()
        self.now = max(self.now, target)


def _default_start(mode: ClockMode) -> int:
    return int(time.time() * 1000) if mode == "wall" else START


def _monotonic_milliseconds() -> int:
    return time.monotonic_ns() // 1_000_000
