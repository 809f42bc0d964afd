"""A limit on how many tasks of the workspace hold something at once. The rest wait their turn."""

from collections.abc import Callable
from functools import partial

from fake_databricks.core.clock import Clock
from fake_databricks.services.jobs.scheduling.model import Attempt


class Pool:
    def __init__(self, clock: Clock, limit: int, what: str) -> None:
        self._clock = clock
        self._limit = limit
        self._holding: set[Attempt] = set()
        self._waiting: dict[Attempt, Callable[[Attempt], None]] = {}
        self.queue_reason = f"Queued due to reaching maximum number of allowed {what} ({limit})"

    @property
    def is_full(self) -> bool:
        return len(self._holding) + len(self._waiting) >= self._limit

    def request(self, attempt: Attempt, begin: Callable[[Attempt], None]) -> bool:
        """Whether it could begin at once. Its place is given back when it ends."""
        attempt.cleanups.append(partial(self._release, attempt))
        if self.is_full:
            self._waiting[attempt] = begin
            return False
        self._holding.add(attempt)
        begin(attempt)
        return True

    def _release(self, attempt: Attempt) -> None:
        self._waiting.pop(attempt, None)
        self._holding.discard(attempt)
        if self._waiting:
            # Not at once: the next in line may be a task of the run that is just being cancelled.
            self._clock.after(0, self._hand_out)

    def _hand_out(self) -> None:
        while self._waiting and len(self._holding) < self._limit:
            attempt = next(iter(self._waiting))
            self._holding.add(attempt)
            self._waiting.pop(attempt)(attempt)
