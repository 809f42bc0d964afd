"""This module is the one source of time in an account. Everything that happens later is a timer on its clock."""

import heapq
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from functools import partial
from typing import Any, Generic, Literal, NamedTuple, TypeVarTuple, get_args

from fake_databricks.core.state import State

ClockMode = Literal["polls", "manual", "wall"]
"""What moves time on, beside `advance`: a client that polls a run, nothing, or real time."""
MODES: tuple[ClockMode, ...] = get_args(ClockMode)
START = int(datetime(2026, 1, 1, tzinfo=UTC).timestamp() * 1000)
END = int(datetime(2200, 1, 1, tzinfo=UTC).timestamp() * 1000)

Subject = TypeVarTuple("Subject")
TimerId = int
"""A timer that was set later has a higher id, so timers that are due together fire as they were set."""

SCOPE_SEPARATOR = ": "
_READING = "reading"
_MAX_UNSAVED_REAL_MS = 10_000
"""After a kill, the wall clock goes on from at most this much real time earlier."""


class _Timer(NamedTuple):
    due: int
    kind: str
    subject: tuple[Any, ...]


class _Reading(NamedTuple):
    now: int
    skipped: int
    next_timer_id: TimerId


class TimerKind(Generic[*Subject]):
    """A kind of timer stands for one handler. `Clock.timer_kind` makes it."""

    def __init__(self, timeline: "Timeline", name: str) -> None:
        self._timeline = timeline
        self._name = name

    def after(self, milliseconds: int, *subject: *Subject) -> TimerId:
        """Sets a timer that gives `subject` to the handler. It is stored, so it holds only ids and other JSON values.

        Even a timer that is due now fires only when the clock next settles or moves.
        """
        return self._timeline.set_timer(milliseconds, self._name, subject)


class Clock:
    """A clock is how one workspace, metastore or account uses the time that they all share.

    Each has a `scope`, which keeps its kinds of timer apart from those of the others. The caller holds the lock, and
    commits afterwards.
    """

    def __init__(self, timeline: "Timeline", scope: str = "") -> None:
        self.timeline = timeline
        self._prefix = f"{scope}{SCOPE_SEPARATOR}" if scope else ""

    def within(self, scope: str) -> "Clock":
        """Gives the clock of another scope."""
        return Clock(self.timeline, scope)

    @property
    def now(self) -> int:
        """The time, in milliseconds since the epoch."""
        return self.timeline.now

    @now.setter
    def now(self, now: int) -> None:
        self.timeline.now = now

    @property
    def mode(self) -> ClockMode:
        """What moves time on: `polls`, `manual` or `wall`."""
        return self.timeline.mode

    @mode.setter
    def mode(self, mode: ClockMode) -> None:
        self.timeline.mode = mode

    @property
    def skipped(self) -> int:
        """How many milliseconds went by only because somebody polled a run."""
        return self.timeline.skipped

    def timestamp(self) -> str:
        """Gives the time as text in UTC, such as `2026-01-01T00:00:00Z`."""
        return timestamp_of(self.now)

    def timer_kind(self, name: str, handler: Callable[[*Subject], object]) -> TimerKind[*Subject]:
        """Registers a handler. A service does so in its constructor. Stores hold the name, so it must never change.

        The handler has no caller. If it needs one, the timer's subject or the record that it names must say who.
        """
        kind = self._prefix + name
        assert kind not in self.timeline.handlers, kind
        self.timeline.handlers[kind] = handler
        return TimerKind(self.timeline, kind)

    def cancel(self, timer_id: TimerId | None) -> None:
        """Cancels a timer, unless there is none or it has fired already."""
        if timer_id is not None:
            self.timeline.timers.pop(timer_id, None)

    def cancel_all(self) -> None:
        """Cancels every timer of this scope, whose owner is being deleted."""
        for timer_id, timer in list(self.timeline.timers.items()):
            if timer.kind.startswith(self._prefix):
                self.cancel(timer_id)

    def forget_timer_kinds(self) -> None:
        """Lets go of the handlers of this scope, whose owner is gone."""
        for kind in list(self.timeline.handlers):
            if kind.startswith(self._prefix):
                del self.timeline.handlers[kind]

    def settle(self) -> None:
        """Fires every timer that is due, in any scope."""
        self.timeline.settle()

    def step(self) -> bool:
        """Moves to the time of the next timer, and says whether there was one."""
        return self.timeline.step()


class Timeline:
    """A timeline holds an account's time, and fires each timer when that time reaches it, inside `around_timer`."""

    def __init__(
        self,
        state: State,
        mode: ClockMode,
        speed: int,
        start: int | None,
        around_timer: Callable[[], AbstractContextManager[object]],
    ) -> None:
        self._around_timer = around_timer
        self.mode = mode
        """What moves time on: `polls`, `manual` or `wall`."""
        self.now = start or _default_start(mode)
        """The time, in milliseconds since the epoch."""
        self.skipped = 0
        """How many milliseconds went by only because somebody polled a run."""
        self._state = state
        self._speed = speed
        self._next_timer_id = 0
        self.handlers: dict[str, Callable[..., object]] = {}
        """The handler of each kind of timer."""
        self.timers = state.table("timers", TimerId, _Timer)
        self._readings = state.table("clock", str, _Reading)
        state.once("clock", self.save_reading)
        self._wall_lead = self._readings[_READING].now - self._real_time()
        """How far the wall clock is ahead of real time. Only an advance that was stored adds to this."""
        state.on_load(self._load)
        # The wall clock moves with every call, and a read is not worth a write.
        state.before_each_commit(self.save_reading)

    def _load(self) -> None:
        time_before = self.now
        self.now, self.skipped, self._next_timer_id = self._readings[_READING]
        # This is a heap. A timer that is cancelled stays in it until its turn.
        self._queue = sorted((timer.due, timer_id) for timer_id, timer in self.timers.items())
        if self.mode == "wall":
            self._catch_up_after_undo(time_before)

    def _catch_up_after_undo(self, time_before: int) -> None:
        """Keeps the real time that has passed since the reading was stored, but not an advance that was refused."""
        # The part of a refused advance that came before a webhook is stored, and so counts.
        self._raise_wall_lead(self.now - self._real_time())
        next_due = self._next_due() or END  # No timer fires here, so none may be passed.
        reached = min(time_before, self._wall_time(), next_due)
        self.now = max(self.now, reached)

    def _real_time(self) -> int:
        return _monotonic_milliseconds() * self._speed

    def _wall_time(self) -> int:
        return self._real_time() + self._wall_lead

    def _raise_wall_lead(self, least: int) -> None:
        self._wall_lead = max(self._wall_lead, least)

    def save_reading(self) -> None:
        reading = _Reading(self.now, self.skipped, self._next_timer_id)
        if reading != self._readings.get(_READING):
            self._readings[_READING] = reading

    def unknown_timer_kinds(self) -> set[str]:
        return {timer.kind for timer in self.timers.values()} - self.handlers.keys()

    def set_timer(self, milliseconds: int, kind: str, subject: tuple[Any, ...]) -> TimerId:
        """Services call this through a `TimerKind`, which has the types of its subject checked."""
        timer_id = self._next_timer_id
        self._next_timer_id += 1
        due = self.now + max(milliseconds, 0)
        self.timers[timer_id] = _Timer(due, kind, subject)
        heapq.heappush(self._queue, (due, timer_id))
        return timer_id

    def settle(self) -> None:
        """Fires every timer that is due. On the wall clock, time first catches up with real time."""
        target = self.now
        if self.mode == "wall":
            target = max(target, self._wall_time())
            if target - self._readings[_READING].now > _MAX_UNSAVED_REAL_MS * self._speed:
                self.save_reading()
        self._run_to(min(target, END))

    def step(self) -> bool:
        """Moves to the time of the next timer, and says whether there was one."""
        due = self._next_due()
        if due is None or due > END:
            return False
        self.skipped += due - self.now
        self._run_to(due)
        return True

    def move_to(self, target: int) -> None:
        """Moves on to a time, which is stored even if no timer fires on the way."""
        wall_lead = self._wall_lead + target - self.now
        self._run_to(target)
        self.save_reading()
        self._state.after_commit(partial(self._raise_wall_lead, wall_lead))

    def _next_due(self) -> int | None:
        """Gives the time of the next timer, and discards the cancelled ones before it."""
        while self._queue:
            due, timer_id = self._queue[0]
            if timer_id in self.timers:
                return due
            heapq.heappop(self._queue)
        return None

    def _run_to(self, target: int) -> None:
        """Fires the timers up to `target` in order, each at its own time."""
        while self._queue:
            due, timer_id = self._queue[0]
            if due > target:
                break
            heapq.heappop(self._queue)
            self.now = due
            if timer := self.timers.pop(timer_id, None):
                with self._around_timer():
                    self.handlers[timer.kind](*timer.subject)
        self.now = max(self.now, target)


def timestamp_of(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds // 1000, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def behind_real_time(milliseconds: int) -> int:
    """Says by how many milliseconds a time of the fake's lies before the real time."""
    return max(int(time.time() * 1000) - milliseconds, 0)


def _default_start(mode: ClockMode) -> int:
    return int(time.time() * 1000) if mode == "wall" else START


def _monotonic_milliseconds() -> int:
    return time.monotonic_ns() // 1_000_000
