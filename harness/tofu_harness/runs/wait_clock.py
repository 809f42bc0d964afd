"""The time that a wait runs on: real time, or a fake's clock."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from fake_databricks import FakeDatabricks
from fake_databricks.host.commands import handling_signals

_REAL_POLL_SECONDS = 0.2


class WaitClock:
    """`step` is the first pause between two reads, in seconds; the others are multiples of it."""

    def __init__(self, step: float = 1) -> None:
        self.step = step
        self.signal: int | None = None
        self._stop = threading.Event()

    def now(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        self._stop.wait(seconds)

    def interrupt(self, number: int, frame: object = None) -> None:
        self.signal = number
        self._stop.set()

    @contextmanager
    def hearing_signals(self) -> Iterator[None]:
        """A signal only ends the pause, so it can never land between starting a run and learning its id."""
        with handling_signals(self.interrupt):
            yield


class FakeWaitClock(WaitClock):
    """A scripted hour takes no real time, and the cap still counts it. Real work is really waited for."""

    def __init__(self, fake: FakeDatabricks) -> None:
        super().__init__()
        self._clock = fake.clock
        self._workspace = fake.workspace
        self._seen = fake.clock.now
        self._waited = 0.0

    def now(self) -> float:
        return self._clock.now / 1000 + self._waited

    def sleep(self, seconds: float) -> None:
        if self._clock.mode == "wall":
            super().sleep(_REAL_POLL_SECONDS)
        elif self._workspace.is_working:
            super().sleep(_REAL_POLL_SECONDS)
            self._waited += _REAL_POLL_SECONDS
        elif self._clock.now == self._seen:
            self._clock.advance(f"{seconds:.3f}s")
        self._seen = self._clock.now
