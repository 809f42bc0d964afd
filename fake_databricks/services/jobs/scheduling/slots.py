"""This module limits how many tasks of the workspace run at once. The rest wait their turn."""

from functools import partial

from fake_databricks.core.clock import Clock
from fake_databricks.services.jobs.scheduling.model import Attempt, AttemptAction


class Slots:
    """This is a fixed number of slots, which attempts get in the order in which they ask.

    `description` says what is limited, in the words of the service's queue message.
    """

    def __init__(self, clock: Clock, limit: int, description: str) -> None:
        self._clock = clock
        self._limit = limit
        self._holders: set[Attempt] = set()
        self._waiting: dict[Attempt, AttemptAction] = {}
        self.queue_reason = f"Queued due to reaching maximum number of allowed {description} ({limit})"

    @property
    def is_full(self) -> bool:
        return len(self._holders) + len(self._waiting) >= self._limit

    def acquire(self, attempt: Attempt, when_free: AttemptAction) -> bool:
        """Says whether the attempt got a slot at once. If it did not, `when_free` is called as it gets one.

        The slot is given back when the attempt ends.
        """
        attempt.cleanups.append(partial(self._release, attempt))
        if self.is_full:
            self._waiting[attempt] = when_free
            return False
        self._holders.add(attempt)
        return True

    def _release(self, attempt: Attempt) -> None:
        self._waiting.pop(attempt, None)
        self._holders.discard(attempt)
        if self._waiting:
            # This is put off, because the next in line may be a task of the run that is just being cancelled.
            self._clock.after(0, self._hand_out)

    def _hand_out(self) -> None:
        while self._waiting and len(self._holders) < self._limit:
            attempt = next(iter(self._waiting))
            when_free = self._waiting.pop(attempt)
            self._holders.add(attempt)
            when_free(attempt)
