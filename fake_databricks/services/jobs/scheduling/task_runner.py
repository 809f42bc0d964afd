"""A task that takes compute plays its script."""

import json
import threading
import traceback
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import NamedTuple

from fake_databricks.control import endings
from fake_databricks.control.scripts import Function, Parameters, Play, Scripts, Subject
from fake_databricks.core.errors import ApiError
from fake_databricks.core.json_objects import Json
from fake_databricks.core.locking import run_unlocked
from fake_databricks.services.jobs.scheduling.attempts import Attempts
from fake_databricks.services.jobs.scheduling.model import Attempt, Run


class Done(NamedTuple):
    """What came of a task that really ran."""

    error: str | None = None
    logs: str | None = None
    rows: tuple[Mapping[str, str], ...] = ()


Work = Callable[[threading.Event], Done]
"""It gives up when the event is set."""


class RealWork(NamedTuple):
    """This is what the scheduler needs from its workspace to run a task for real."""

    lock: "threading.RLock"
    prepare: Callable[[Attempt], Work]
    record_change: Callable[..., None]


class Player:
    def __init__(self, attempts: Attempts, scripts: Scripts, real_work: RealWork) -> None:
        self._attempts = attempts
        self._scripts = scripts
        self._real_work = real_work
        self._is_stopping = False
        self.is_replaying = False
        """Then nothing is really run: a store says what came of it."""
        self.working: dict[Attempt, Callable[[Attempt], None]] = {}
        """Those whose real work is going on now, with what follows it. No clock says when it ends."""
        self._playing: set[Attempt] = set()
        self._workers: dict[threading.Thread, threading.Event] = {}

    def holds_back(self, run: Run) -> bool:
        """Whether moving the clock cannot bring this run on, since it waits for real work."""

        def serves(attempts: Iterable[Attempt]) -> bool:
            return any(run in (attempt.run, *attempt.run.callers) for attempt in attempts)

        return bool(self.working) and (serves(self.working) or not serves(self._playing))

    def begin(self, attempt: Attempt) -> None:
        run, parameters = attempt.run, parameters_of(attempt)
        keys = (attempt.key, attempt.loop.key) if attempt.loop else (attempt.key,)
        subject = Subject(run.job.job_id, run.settings["name"], run.settings.get("tags", {}), keys, parameters)
        script = self._scripts.take(subject, run.scripts)
        attempt.scripted = bool(script)
        attempt.play = (
            script.plays[min(attempt.number, len(script.plays) - 1)]
            if script
            else Play(execute=self._scripts.executes_by_default)
        )
        self._playing.add(attempt)
        attempt.cleanups.append(partial(self._playing.discard, attempt))
        self._attempts.later(attempt, 0, partial(self._stage, 0))

    def _stage(self, index: int, attempt: Attempt) -> None:
        """The work is done before the run is seen TERMINATING, as that state already carries the result."""
        play, left = attempt.played, attempt.played.states[index:]
        is_over = all(stage.state == "TERMINATING" for stage in left)
        if play.execute and _is_executable(attempt.task) and (is_over or left[0].state == "RUNNING"):
            return self._execute(attempt, partial(self._stage, index))
        if play.function and is_over:
            self._call(play.function, attempt)
        if attempt.ending:
            return None
        if left:
            self._attempts.enter(attempt, left[0].state, left[0].message)
            self._attempts.later(attempt, left[0].milliseconds, partial(self._stage, index + 1))
        else:
            self._attempts.end(attempt, attempt.played.ending)

    def _execute(self, attempt: Attempt, go_on: Callable[[Attempt], None]) -> None:
        """In the background. The clock stands still meanwhile, so a time-out counts real seconds too."""
        attempts, stop = self._attempts, threading.Event()
        if self._is_stopping:
            return attempts.end(attempt, endings.CANNOT_START.saying("The workspace has stopped."))
        try:
            work = self._real_work.prepare(attempt)
        except ApiError as error:
            return attempts.end(attempt, endings.CANNOT_START.saying(str(error)))
        self.working[attempt] = go_on
        attempt.cleanups += [stop.set, partial(self._rest, attempt)]
        attempts.enter(attempt, "RUNNING")
        if self.is_replaying:
            return None
        limits = filter(None, (attempt.task["timeout_seconds"], attempt.run.settings["timeout_seconds"]))
        deadline = threading.Timer(min(limits, default=threading.TIMEOUT_MAX), stop.set)

        def run() -> None:
            try:
                done = work(stop)
            except (OSError, ValueError, ApiError) as error:
                done = Done(f"The task could not be run: {error}")
            deadline.cancel()
            with self._real_work.lock:
                self._real_work.record_change("work", run_id=attempt.run_id, done=done._asdict(), stopped=stop.is_set())
                self.finish(attempt, done, stopped=stop.is_set())
                del self._workers[worker]

        worker = threading.Thread(target=run, name="fake-databricks-task", daemon=True)
        self._workers[worker] = stop
        deadline.daemon = True
        deadline.start()
        worker.start()

    def _rest(self, attempt: Attempt) -> None:
        self.working.pop(attempt, None)

    def finish(self, attempt: Attempt, done: Done, *, stopped: bool) -> None:
        ending = endings.TIMEDOUT if stopped else endings.FAILED if done.error else endings.SUCCESS
        error = None if stopped else done.error
        attempt.play = attempt.played._replace(
            execute=False, ending=ending, ends_run=False, error=error, logs=done.logs, rows=done.rows
        )
        if go_on := self.working.pop(attempt, None):
            self._attempts.later(attempt, 0, go_on)
            self._attempts.clock.settle()

    def stop_all(self) -> None:
        """Returns once no process is left. A retry or a later task cannot start one meanwhile."""
        was_stopping = self._is_stopping
        self._is_stopping = True
        for worker, stop in list(self._workers.items()):
            stop.set()
            run_unlocked(self._real_work.lock, worker.join)
        self._is_stopping = was_stopping

    def _call(self, function: Function, attempt: Attempt) -> None:
        play = attempt.played._replace(function=None)
        if attempt.state != "RUNNING":
            self._attempts.enter(attempt, "RUNNING")
        self.working[attempt] = self._rest
        done = run_unlocked(self._real_work.lock, lambda: _exit_value(function(parameters_of(attempt))))
        self._rest(attempt)
        if error := done.exception():
            trace = "".join(traceback.format_exception(error))
            attempt.play = play._replace(
                ending=endings.FAILED, ends_run=False, error=f"{type(error).__name__}: {error}", error_trace=trace
            )
        else:
            attempt.play = play if done.result() is None else play._replace(exit_value=done.result())


def parameters_of(attempt: Attempt) -> Parameters:
    commands = attempt.run.request.get("dbt_commands") if "dbt_task" in attempt.task else None
    resolved = {"commands": commands} if commands else attempt.resolved
    return Parameters(resolved, attempt.key, attempt.number, attempt.run.run_id)


def _exit_value(returned: object) -> str | None:
    return returned if isinstance(returned, str | None) else json.dumps(returned)


def _is_executable(task: Json) -> bool:
    return "dbt_task" in task or "file" in task.get("sql_task", {})
