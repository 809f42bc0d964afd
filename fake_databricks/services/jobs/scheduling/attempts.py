"""This module takes an attempt through the steps that every type of task shares.

An attempt waits for a slot, resolves its parameters, is handed to the code for its type, ends, and may be retried.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from fake_databricks.control import endings
from fake_databricks.control.endings import ActiveState, Ending
from fake_databricks.core.clock import Clock
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json
from fake_databricks.services.jobs.scheduling import retries
from fake_databricks.services.jobs.scheduling.history import History
from fake_databricks.services.jobs.scheduling.model import Attempt, AttemptAction, AttemptState, ProgressObserver, Run
from fake_databricks.services.jobs.scheduling.resolution import UnresolvedReference, resolve
from fake_databricks.services.jobs.scheduling.slots import Slots

_EARLY_STATES: tuple[ActiveState, ...] = ("QUEUED", "PENDING", "RUNNING")
"""A run with several tasks passes through these states, in this order."""


class TaskHandler(NamedTuple):
    """A task handler says how the attempts of one type of task are run."""

    begin: AttemptAction
    """This starts the attempt's work, and sees to it that `Attempts.end` is called, at once or later."""
    slots: Slots | None = None
    """The attempt must hold one of these while it runs."""


class Attempts:
    """This class creates attempts, and makes every change to their states.

    `handler_for` gives the handler of an attempt's type of task. `on_final` is called for each attempt that has ended
    through `end` and is not retried.
    """

    def __init__(
        self,
        clock: Clock,
        ids: Ids,
        history: History,
        observer: ProgressObserver,
        *,
        workspace_url: Callable[[], str],
        serverless_retries: bool,
        handler_for: Callable[[Attempt], TaskHandler],
        on_final: AttemptAction,
    ) -> None:
        self._clock = clock
        self._ids = ids
        self._history = history
        self._observer = observer
        self._workspace_url = workspace_url
        self._serverless_retries = serverless_retries
        self._handler_for = handler_for
        self._on_final = on_final

    def create(
        self, run: Run, task: Json, series: list[Attempt], loop: Attempt | None = None, loop_input: object = None
    ) -> Attempt:
        """Adds an attempt to `series`, the attempts of one task or iteration. It is BLOCKED until it is started."""
        attempt = Attempt(
            run=run,
            run_id=self._ids.derived("task", run.run_id, len(run.repair_ids), len(run.pass_attempts)),
            task=task,
            series=series,
            number=len(series),
            loop=loop,
            loop_input=loop_input,
            state_since=self._clock.now,
            start_time=self._clock.now,
        )
        series.append(attempt)
        run.pass_attempts.append(attempt)
        self._history.add_attempt(attempt)
        return attempt

    def schedule(self, attempt: Attempt, milliseconds: int, action: AttemptAction) -> None:
        """Calls `action` with the attempt after some time, unless the attempt has ended by then."""
        timer = self._clock.after(milliseconds, partial(action, attempt))
        attempt.cleanups.append(timer.cancel)

    def start(self, attempt: Attempt) -> None:
        """Begins an attempt, or queues it until a slot is free."""
        slots = self._handler_for(attempt).slots
        if slots is None or slots.acquire(attempt, when_free=self._begin):
            self._begin(attempt)
        else:
            self.enter(attempt, "QUEUED")
            attempt.run.queue_reason = slots.queue_reason

    def _begin(self, attempt: Attempt) -> None:
        attempt.started = True
        attempt.start_time = self._clock.now
        attempt.run.queue_reason = None
        try:
            attempt.resolved = resolve(attempt, self._workspace_url())
        except UnresolvedReference as error:
            self.fail_to_start(attempt, str(error))
            return
        self._observer.started(attempt)
        self._handler_for(attempt).begin(attempt)
        timeout_seconds = attempt.task["timeout_seconds"]
        if timeout_seconds and not attempt.ending:
            self.schedule(attempt, timeout_seconds * 1000, partial(self.end, ending=endings.TIMEDOUT))

    def enter(self, attempt: Attempt, state: ActiveState, message: str | None = None) -> None:
        """Moves an attempt to a state, and its run to the state that follows from that."""
        self._set_state(attempt, state, message)
        run = attempt.run
        if _is_mirrored_by_run(attempt):
            run.mirrored_attempt = attempt
            self._set_run_state(run, state)
        else:
            run.mirrored_attempt = None
            self._set_run_state(run, _later_early_state(run.state, state))

    def _set_state(self, attempt: Attempt, state: AttemptState, message: str | None = None) -> None:
        spent = attempt.milliseconds_by_state
        spent[attempt.state] = spent.get(attempt.state, 0) + self._clock.now - attempt.state_since
        attempt.state = state
        attempt.state_since = self._clock.now
        attempt.state_message = message
        if attempt.scripted:
            attempt.run.visible_changes += 1

    def _set_run_state(self, run: Run, state: ActiveState) -> None:
        if state == run.state:
            return
        if run.state == "QUEUED":
            run.queue_duration = self._clock.now - run.pass_start
        run.state = state
        run.visible_changes += 1

    def close(self, attempt: Attempt, ending: Ending) -> None:
        """Ends an attempt and no more: it is not retried, and no other task follows from it."""
        self._set_state(attempt, "TERMINATED")
        attempt.ending = ending
        attempt.end_time = self._clock.now
        if not attempt.started:
            attempt.start_time = attempt.end_time
        while attempt.cleanups:
            cleanup = attempt.cleanups.pop()
            cleanup()
        self._observer.attempt_ended(attempt)

    def end(self, attempt: Attempt, ending: Ending) -> None:
        """Ends an attempt. Then it is retried, or its run or loop goes on."""
        self.close(attempt, ending)
        if retries.is_retried(attempt, ending, serverless_retries=self._serverless_retries):
            self._retry(attempt)
        else:
            self._on_final(attempt)

    def fail_to_start(self, attempt: Attempt, reason: str) -> None:
        self.end(attempt, endings.CANNOT_START.with_message(reason))

    def _retry(self, failed: Attempt) -> None:
        retry = self.create(failed.run, failed.task, failed.series, failed.loop, failed.loop_input)
        retry.retries = failed.retries + 1
        retry.scripted = failed.scripted
        self.enter(retry, "WAITING_FOR_RETRY")
        due = failed.start_time + retries.retry_interval(retry)
        self.schedule(retry, due - self._clock.now, self.start)


def _is_mirrored_by_run(attempt: Attempt) -> bool:
    """A run shows every state of its only task. Of several tasks, it shows just the late states of the last one."""
    run = attempt.run
    is_last_task = attempt.play is not None and attempt.loop is None and len(run.unfinished) == 1
    return is_last_task and (len(run.attempts) == 1 or attempt.state not in _EARLY_STATES)


def _later_early_state(first: ActiveState, second: ActiveState) -> ActiveState:
    """Returns the state that is further on the way to RUNNING. Any state that is not on that way counts as RUNNING."""
    if first not in _EARLY_STATES or second not in _EARLY_STATES:
        return "RUNNING"
    return max(first, second, key=_EARLY_STATES.index)
