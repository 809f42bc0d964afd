"""This module runs the tasks that take compute.

Such a task plays its script on the workspace's clock. The script may also call a function of the user's, or have a dbt
or SQL file task really run. That real work takes real time, and no move of the clock ends it.
"""

import json
import threading
import traceback
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Literal, NamedTuple, Protocol

from fake_databricks.control import endings
from fake_databricks.control.endings import Ending
from fake_databricks.control.scripts import Parameters, Play, ScriptFunction, Scripts, ScriptSubject
from fake_databricks.core.clock import Clock
from fake_databricks.core.errors import ApiError
from fake_databricks.core.json_objects import Json
from fake_databricks.core.locking import run_unlocked
from fake_databricks.services.jobs.definition.task_types import TaskType
from fake_databricks.services.jobs.scheduling.attempts import Attempts
from fake_databricks.services.jobs.scheduling.model import Attempt, AttemptAction, Run


class WorkResult(NamedTuple):
    """This is what came of a task that really ran. A store keeps it under these field names."""

    error: str | None = None
    logs: str | None = None
    rows: tuple[Mapping[str, str], ...] = ()


class Work(Protocol):
    """Work is a task that is ready to really run. It is called in a thread of its own, without the workspace's lock."""

    def __call__(self, stop: threading.Event) -> WorkResult:
        """Runs the task, and gives up once `stop` is set."""


class WorkRecorder(Protocol):
    """A work recorder tells the workspace's store, if it has one, what came of real work."""

    def __call__(self, kind: Literal["work"], /, **details: object) -> None: ...


class RealWork(NamedTuple):
    """This is what the task runner needs from its workspace to really run a task."""

    lock: "threading.RLock"
    prepare: Callable[[Attempt], Work]
    record_change: WorkRecorder


class TaskRunner:
    """The task runner takes an attempt through the stages of its play, and does its real work if it has any."""

    def __init__(self, clock: Clock, attempts: Attempts, scripts: Scripts, real_work: RealWork) -> None:
        self._clock = clock
        self._attempts = attempts
        self._scripts = scripts
        self._real_work = real_work
        self._is_stopping = False
        self.is_replaying = False
        """While a store is replayed, no task is really run. The store calls `finish` with what came of it."""
        self.working: dict[Attempt, AttemptAction | None] = {}
        """The attempts whose real work is going on now, each with what `finish` has it do next."""
        self._playing: set[Attempt] = set()
        self._stop_by_worker: dict[threading.Thread, threading.Event] = {}

    def is_waiting_for_real_work(self, run: Run) -> bool:
        """Says whether real work holds this run up, so that moving the clock would not bring it on."""
        if not self.working:
            return False
        # A run with no task in play is queued, perhaps behind the real work of another run.
        return _any_is_part_of(run, self.working) or not _any_is_part_of(run, self._playing)

    def begin(self, attempt: Attempt) -> None:
        script = self._scripts.take(_subject_of(attempt), attempt.run.scripts)
        attempt.scripted = script is not None
        if script:
            attempt.play = script.play_for(attempt.number)
        else:
            attempt.play = Play(execute=self._scripts.executes_by_default)
        self._playing.add(attempt)
        attempt.cleanups.append(partial(self._playing.discard, attempt))
        self._attempts.schedule(attempt, 0, partial(self._enter_stage, 0))

    def _enter_stage(self, index: int, attempt: Attempt) -> None:
        """Moves an attempt to a stage of its play, or ends it after the last one."""
        play = attempt.play_or_default
        remaining = play.states[index:]
        # Real work must be done before the run is seen TERMINATING, as that state already carries the result.
        is_last_chance = all(stage.state == "TERMINATING" for stage in remaining)
        if play.execute and _is_executable(attempt.task) and (is_last_chance or remaining[0].state == "RUNNING"):
            self._execute(attempt, then=partial(self._enter_stage, index))
            return
        if play.function and is_last_chance:
            self._call_function(play.function, attempt)
            if attempt.ending:  # It was cancelled, or it timed out, while the function ran.
                return
        if remaining:
            stage = remaining[0]
            self._attempts.enter(attempt, stage.state, stage.message)
            self._attempts.schedule(attempt, stage.milliseconds, partial(self._enter_stage, index + 1))
        else:
            self._attempts.end(attempt, attempt.play_or_default.ending)

    def _call_function(self, function: ScriptFunction, attempt: Attempt) -> None:
        """Waits for a script's function with the lock released, and puts what came of it into the attempt's play."""
        play = attempt.play_or_default._replace(function=None)
        if attempt.state != "RUNNING":
            self._attempts.enter(attempt, "RUNNING")
        self.working[attempt] = None
        call = run_unlocked(self._real_work.lock, lambda: _as_exit_value(function(parameters_of(attempt))))
        self._forget_work(attempt)
        if error := call.exception():
            play = play._replace(
                ending=endings.FAILED,
                ends_run=False,
                error=f"{type(error).__name__}: {error}",
                error_trace="".join(traceback.format_exception(error)),
            )
        elif call.result() is not None:
            play = play._replace(exit_value=call.result())
        attempt.play = play

    def _execute(self, attempt: Attempt, then: AttemptAction) -> None:
        """Has the attempt's task really run in the background."""
        if self._is_stopping:
            self._attempts.fail_to_start(attempt, "The workspace has stopped.")
            return
        try:
            work = self._real_work.prepare(attempt)
        except ApiError as error:
            self._attempts.fail_to_start(attempt, str(error))
            return
        stop = threading.Event()
        self.working[attempt] = then
        attempt.cleanups.append(stop.set)
        attempt.cleanups.append(partial(self._forget_work, attempt))
        self._attempts.enter(attempt, "RUNNING")
        if not self.is_replaying:
            arguments = (attempt, work, stop, _time_limit_seconds(attempt))
            worker = threading.Thread(target=self._do_work, args=arguments, name="fake-databricks-task", daemon=True)
            self._stop_by_worker[worker] = stop
            worker.start()

    def _do_work(self, attempt: Attempt, work: Work, stop: threading.Event, time_limit_seconds: float) -> None:
        """This is the worker's thread. The clock may stand still meanwhile, so a time-out counts real seconds too."""
        deadline = threading.Timer(time_limit_seconds, stop.set)
        deadline.daemon = True
        deadline.start()
        try:
            done = work(stop)
        except (OSError, ValueError, ApiError) as error:
            done = WorkResult(f"The task could not be run: {error}")
        deadline.cancel()
        with self._real_work.lock:
            stopped = stop.is_set()
            self._real_work.record_change("work", run_id=attempt.run_id, done=done._asdict(), stopped=stopped)
            self.finish(attempt, done, stopped=stopped)
            del self._stop_by_worker[threading.current_thread()]

    def _forget_work(self, attempt: Attempt) -> None:
        self.working.pop(attempt, None)

    def finish(self, attempt: Attempt, done: WorkResult, *, stopped: bool) -> None:
        """Puts what came of real work into the attempt's play, and lets the play go on."""
        attempt.play = attempt.play_or_default._replace(
            execute=False,
            ending=_ending_of_work(done, stopped=stopped),
            ends_run=False,
            error=None if stopped else done.error,
            logs=done.logs,
            rows=done.rows,
        )
        next_step = self.working.pop(attempt, None)
        if next_step:
            self._attempts.schedule(attempt, 0, next_step)
            self._clock.settle()

    def stop_all(self) -> None:
        """Stops all real work, and returns once no process is left. No retry or later task starts one meanwhile."""
        was_stopping = self._is_stopping
        self._is_stopping = True
        for worker, stop in list(self._stop_by_worker.items()):
            stop.set()
            run_unlocked(self._real_work.lock, worker.join)
        self._is_stopping = was_stopping


def parameters_of(attempt: Attempt) -> Parameters:
    """Returns the parameters of an attempt that has started. A run's `dbt_commands` replace a dbt task's own."""
    fields = attempt.resolved
    if TaskType.DBT in attempt.task and attempt.run.request.get("dbt_commands"):
        fields = {"commands": attempt.run.request["dbt_commands"]}
    return Parameters(fields, attempt.key, attempt.number, attempt.run.run_id)


def _subject_of(attempt: Attempt) -> ScriptSubject:
    run = attempt.run
    return ScriptSubject(
        job_id=run.job.job_id,
        name=run.settings["name"],
        tags=run.settings.get("tags", {}),
        task_keys=(attempt.key, attempt.loop.key) if attempt.loop else (attempt.key,),
        parameters=parameters_of(attempt),
    )


def _any_is_part_of(run: Run, attempts: Iterable[Attempt]) -> bool:
    """Says whether any of the attempts belongs to the run, or to a run that it started through run-job tasks."""
    return any(run in attempt.run.call_chain for attempt in attempts)


def _is_executable(task: Json) -> bool:
    return TaskType.DBT in task or "file" in task.get("sql_task", {})


def _time_limit_seconds(attempt: Attempt) -> float:
    timeouts: list[float] = [attempt.task["timeout_seconds"], attempt.run.settings["timeout_seconds"]]
    return min((seconds for seconds in timeouts if seconds > 0), default=threading.TIMEOUT_MAX)


def _ending_of_work(done: WorkResult, *, stopped: bool) -> Ending:
    if stopped:
        return endings.TIMEDOUT
    return endings.FAILED if done.error else endings.SUCCESS


def _as_exit_value(returned: object) -> str | None:
    if returned is None or isinstance(returned, str):
        return returned
    return json.dumps(returned)
