"""This module holds the clocks on which the harness waits for a run: real time, or the time of a fake."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from fake_databricks import FakeDatabricks
from fake_databricks.host.commands import handling_signals

_REAL_POLL_SECONDS = 0.2
_SIGNAL_CHECK_SECONDS = 0.05


class WaitClock:
    """A wait clock tells the time and pauses between two reads of a run. A signal cuts a pause short."""

    def __init__(self, poll_interval: float = 1) -> None:
        self.poll_interval = poll_interval
        """The first pause between two reads, in seconds. The later ones are multiples of it."""
        self.stop_signal: int | None = None
        """The number of the signal that asked us to stop, if one has come."""

    def now(self) -> float:
        """Returns a time in seconds. Only the difference between two of them has a meaning."""
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self.stop_signal:
            seconds_left = deadline - time.monotonic()
            if seconds_left <= 0:
                return
            time.sleep(min(seconds_left, _SIGNAL_CHECK_SECONDS))

    def interrupt(self, number: int, frame: FrameType | None = None) -> None:
        """Notes a signal, and ends this pause and every later one.

        This is a signal handler, so it cannot set a `threading.Event`: the interrupted thread may hold its lock.
        """
        self.stop_signal = number

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """Within the block a signal raises nothing, so it cannot come between starting a run and learning its id."""
        with handling_signals(self.interrupt):
            yield


class FakeWaitClock(WaitClock):
    """A fake wait clock pauses by advancing a fake's clock.

    So a scripted hour takes no real time, and still counts towards the time limit. A task that really runs is waited
    for in real time.
    """

    def __init__(self, fake: FakeDatabricks) -> None:
        super().__init__()
        self._clock = fake.clock
        self._account = fake.account
        self._last_pause_ended_ms = fake.clock.now
        self._real_seconds_waited = 0.0

    def now(self) -> float:
        return self._clock.now / 1000 + self._real_seconds_waited

    def sleep(self, seconds: float) -> None:
        if self._clock.mode == "wall":
            super().sleep(_REAL_POLL_SECONDS)
        elif self._account.is_working:
            super().sleep(_REAL_POLL_SECONDS)
            self._real_seconds_waited += _REAL_POLL_SECONDS
        elif self._clock.now == self._last_pause_ended_ms:  # Otherwise the read itself has moved the clock.
            self._clock.advance(f"{seconds:.3f}s")
        self._last_pause_ended_ms = self._clock.now
