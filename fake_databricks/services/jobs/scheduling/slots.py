"""This module limits how many tasks of the workspace run at once. The rest wait their turn."""

from fake_databricks.core.state import State
from fake_databricks.services.jobs.scheduling.history import History
from fake_databricks.services.jobs.scheduling.model import Attempt, SlotPool


class Slots:
    """This is a fixed number of slots, which attempts get in the order in which they ask.

    Each attempt records whether it holds one or waits. `description` says what is limited, in the words of the
    service's queue message.
    """

    def __init__(self, state: State, history: History, pool: SlotPool, limit: int, description: str) -> None:
        self._history = history
        self._pool = pool
        self._limit = limit
        self._places = state.counter("slot line")
        self.queue_reason = f"Queued due to reaching maximum number of allowed {description} ({limit})"
        state.on_load(self._build_indexes)

    def _build_indexes(self) -> None:
        attempts = [attempt for attempt in self._history.active_attempts() if attempt.pool == self._pool]
        self.holder_ids = {attempt.run_id for attempt in attempts if attempt.place_in_line is None}
        line = sorted((each.place_in_line, each.run_id) for each in attempts if each.place_in_line is not None)
        # A dict stands in for an ordered set.
        self._waiting_ids = dict.fromkeys(attempt_id for _, attempt_id in line)

    @property
    def is_full(self) -> bool:
        return len(self.holder_ids) + len(self._waiting_ids) >= self._limit

    @property
    def has_line(self) -> bool:
        return bool(self._waiting_ids)

    def acquire(self, attempt: Attempt) -> bool:
        """Says whether the attempt got a slot at once. If it did not, it waits in line."""
        attempt.pool = self._pool
        if self.is_full:
            attempt.place_in_line = self._places.take()
            self._waiting_ids[attempt.run_id] = None
        else:
            self.holder_ids.add(attempt.run_id)
        self._history.save(attempt)
        return attempt.place_in_line is None

    def release(self, attempt: Attempt) -> None:
        """Takes the attempt's slot back, or takes it out of the line."""
        self._waiting_ids.pop(attempt.run_id, None)
        self.holder_ids.discard(attempt.run_id)
        attempt.pool = None
        attempt.place_in_line = None
        self._history.save(attempt)

    def hand_out(self) -> Attempt | None:
        """Gives a free slot to the first attempt in line, and returns that attempt."""
        if not self._waiting_ids or len(self.holder_ids) >= self._limit:
            return None
        attempt = self._history.attempt(next(iter(self._waiting_ids)))
        del self._waiting_ids[attempt.run_id]
        self.holder_ids.add(attempt.run_id)
        attempt.place_in_line = None
        self._history.save(attempt)
        return attempt
