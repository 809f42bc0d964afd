"""The life that every kind of task shares: it resolves its parameters, waits its turn, ends, and may be retried."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from fake_databricks.control import endings
from fake_databricks.control.endings import Ending
from fake_databricks.core.clock import Clock
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json
from fake_databricks.services.jobs.definition.defaults import is_serverless
from fake_databricks.services.jobs.definition.parameters import kind_of
from fake_databricks.services.jobs.scheduling.history import History
from fake_databricks.services.jobs.scheduling.model import Attempt, Run
from fake_databricks.services.jobs.scheduling.resolution import Unresolved, resolve
from fake_databricks.services.jobs.scheduling.slots import Pool

MAX_RETRIES = 10_000
"""Where `max_retries: -1` gives up, so that a long advance ends."""
_EARLY_STATES = ("QUEUED", "PENDING", "RUNNING")
_INSTANT_RETRIES = 10
_CONTINUOUS_RETRIES = 3

Listener = Callable[[Attempt], None]


class TaskType(NamedTuple):
    begin: Listener
    pool: Pool | None = None


class Attempts:
    def __init__(
        self, clock: Clock, ids: Ids, history: History, url: Callable[[], str], serverless_retries: bool
    ) -> None:
        self.clock = clock
        self._ids = ids
        self._history = history
        self._url = url
        self._serverless_retries = serverless_retries
        self.kinds: dict[str | None, TaskType] = {}
        """By the name of a task's block. `None` stands for all the others."""
        self.on_start: list[Listener] = []
        self.on_close: list[Listener] = []
        self.on_final: list[Listener] = []
        """Called for an attempt that has ended by itself, and is not retried."""

    def new(
        self, run: Run, task: Json, series: list[Attempt], loop: Attempt | None = None, item: object = None
    ) -> Attempt:
        run_id, now = self._ids.derived("task", run.run_id, len(run.repairs), len(run.created)), self.clock.now
        attempt = Attempt(run, run_id, task, series, len(series), now, now, loop, item)
        series.append(attempt)
        run.created.append(attempt)
        self._history.add_attempt(attempt)
        return attempt

    def later(self, attempt: Attempt, milliseconds: int, action: Listener) -> None:
        """Unless the attempt has ended by then."""
        attempt.cleanups.append(self.clock.after(milliseconds, partial(action, attempt)).cancel)

    def start(self, attempt: Attempt) -> None:
        kind = self.kinds.get(kind_of(attempt.task)) or self.kinds[None]
        begin = partial(self._begin, kind)
        if not kind.pool:
            begin(attempt)
        elif not kind.pool.request(attempt, begin):
            self.enter(attempt, "QUEUED")
            attempt.run.queue_reason = kind.pool.queue_reason

    def _begin(self, kind: TaskType, attempt: Attempt) -> None:
        attempt.started, attempt.start_time, attempt.run.queue_reason = True, self.clock.now, None
        try:
            attempt.resolved = resolve(attempt, self._url())
        except Unresolved as error:
            return self.end(attempt, endings.CANNOT_START.saying(str(error)))
        for listener in self.on_start:
            listener(attempt)
        kind.begin(attempt)
        if (seconds := attempt.task["timeout_seconds"]) and not attempt.ending:
            self.later(attempt, seconds * 1000, partial(self.end, ending=endings.TIMEDOUT))

    def enter(self, attempt: Attempt, state: str, message: str | None = None) -> None:
        run, now = attempt.run, self.clock.now
        attempt.spent[attempt.state] = attempt.spent.get(attempt.state, 0) + now - attempt.entered
        attempt.state, attempt.entered, attempt.message = state, now, message
        run.changes += attempt.scripted
        if state == "TERMINATED":
            return
        # A run shows the state of its last task; while several are left, it only moves forward to RUNNING.
        is_last = attempt.play and not attempt.loop and len(run.unfinished) == 1
        run.shows = attempt if is_last and (len(run.attempts) == 1 or state not in _EARLY_STATES) else None
        if not run.shows:
            state = _furthest(run.state, state)
        if state != run.state:
            if run.state == "QUEUED":
                run.queue_duration = now - run.pass_start
            run.state = state
            run.changes += 1

    def close(self, attempt: Attempt, ending: Ending) -> None:
        """Ends it from outside: it is not retried, and nothing follows it."""
        self.enter(attempt, "TERMINATED")
        attempt.ending, attempt.end_time = ending, self.clock.now
        if not attempt.started:
            attempt.start_time = attempt.end_time
        while attempt.cleanups:
            attempt.cleanups.pop()()
        for listener in self.on_close:
            listener(attempt)

    def end(self, attempt: Attempt, ending: Ending) -> None:
        self.close(attempt, ending)
        if not self._is_retried(attempt, ending):
            for listener in self.on_final:
                listener(attempt)
            return
        retry = self.new(attempt.run, attempt.task, attempt.series, attempt.loop, attempt.input)
        retry.retries, retry.scripted = attempt.retries + 1, attempt.scripted
        self.enter(retry, "WAITING_FOR_RETRY")
        # Endless instant retries would otherwise all happen in one moment.
        interval = max(attempt.task.get("min_retry_interval_millis", 0), 1000 * (retry.retries > _INSTANT_RETRIES))
        self.later(retry, attempt.start_time + interval - self.clock.now, self.start)

    def _is_retried(self, attempt: Attempt, ending: Ending) -> bool:
        task, run = attempt.task, attempt.run
        allowed = task.get("max_retries", 0)
        if "continuous" in run.settings:
            allowed = _CONTINUOUS_RETRIES * (run.settings["continuous"].get("task_retry_mode") == "ON_FAILURE")
        elif (
            self._serverless_retries
            and run.job.saved
            and is_serverless(task)
            and not task.get("disable_auto_optimization")
        ):
            allowed = allowed or 1
        failed = ending.result == "FAILED" or ending.life_cycle == "INTERNAL_ERROR"
        retriable = failed or (ending.result == "TIMEDOUT" and task.get("retry_on_timeout"))
        controls = "condition_task" in task or "for_each_task" in task
        return bool(
            retriable
            and not controls
            and attempt.retries < (MAX_RETRIES if allowed == -1 else min(allowed, MAX_RETRIES))
        )


def _furthest(*states: str) -> str:
    return max((state if state in _EARLY_STATES else "RUNNING" for state in states), key=_EARLY_STATES.index)
