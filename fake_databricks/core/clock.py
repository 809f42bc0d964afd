"""The one source of time in a workspace. Everything that happens later is a timer on it."""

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
    def __init__(self, action: Callable[[], None]) -> None:
        self.action: Callable[[], None] | None = action

    def cancel(self) -> None:
        self.action = None


class Clock:
    def __init__(self, mode: str, speed: int, start: int | None = None) -> None:
        self.mode = mode
        self._speed = speed
        self.now = start or (int(time.time() * 1000) if mode == "wall" else START)
        """Milliseconds since the epoch."""
        self.skipped = 0
        """How many of them went by only because somebody polled a run."""
        self._synced = time.monotonic_ns() // 10**6
        self._timers: list[tuple[int, int, Timer]] = []
        self._order = itertools.count()

    def after(self, milliseconds: int, action: Callable[[], None]) -> Timer:
        timer = Timer(action)
        heapq.heappush(self._timers, (self.now + max(milliseconds, 0), next(self._order), timer))
        return timer

    def settle(self) -> None:
        """Does all that is due. On the wall clock, that includes what fell due since the last call."""
        elapsed = 0
        if self.mode == "wall":
            before, self._synced = self._synced, time.monotonic_ns() // 10**6
            elapsed = (self._synced - before) * self._speed
        self._run_to(min(self.now + elapsed, END))

    def step(self) -> bool:
        """Moves to the next deadline, if there is one."""
        while self._timers and self._timers[0][2].action is None:
            heapq.heappop(self._timers)
        if not self._timers or self._timers[0][0] > END:
            return False
        self.skipped += self._timers[0][0] - self.now
        self._run_to(self._timers[0][0])
        return True

    def replay_to(self, now: int, skipped: int) -> None:
        """For a store, which also holds the wall clock still while it replays."""
        self._run_to(now)
        self.skipped, self._synced = skipped, time.monotonic_ns() // 10**6

    def _run_to(self, target: int) -> None:
        while self._timers and self._timers[0][0] <= target:
            self.now, _, timer = heapq.heappop(self._timers)
            if timer.action:
                timer.action()
        self.now = max(self.now, target)

    def timestamp(self) -> str:
        return datetime.fromtimestamp(self.now // 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
