"""This module starts, repairs, cancels and deletes runs. It puts the parts of `scheduling` together."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Protocol

from fake_databricks.control import endings
from fake_databricks.control.endings import Ending
from fake_databricks.control.scripts import Scripts
from fake_databricks.control.workspace_file import Settings
from fake_databricks.core.clock import Clock
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, pick
from fake_databricks.iam.identity import Identity
from fake_databricks.services.jobs.definition import graph
from fake_databricks.services.jobs.definition.fields import tasks_by_key
from fake_databricks.services.jobs.definition.graph import TaskSelection
from fake_databricks.services.jobs.definition.parameters import LEGACY_PARAMETERS, task_type_of
from fake_databricks.services.jobs.definition.refusals import refuse_if
from fake_databricks.services.jobs.definition.saved_jobs import Job, Jobs
from fake_databricks.services.jobs.definition.task_types import TaskType
from fake_databricks.services.jobs.scheduling.attempts import Attempts, TaskHandler
from fake_databricks.services.jobs.scheduling.control_flow import ConditionTasks, ForEachTasks, RunJobTasks
from fake_databricks.services.jobs.scheduling.history import History
from fake_databricks.services.jobs.scheduling.model import (
    Attempt,
    AttemptState,
    ProgressObserver,
    Run,
    RunPass,
    RunTrigger,
    run_of,
)
from fake_databricks.services.jobs.scheduling.run_request import check_run_request, select_for_repair, tasks_for_repair
from fake_databricks.services.jobs.scheduling.scheduler import Scheduler
from fake_databricks.services.jobs.scheduling.slots import Slots
from fake_databricks.services.jobs.scheduling.task_runner import RealWork, TaskRunner

MAX_PARENT_TASKS = 750
MAX_STEPS_A_POLL = 100_000
_RUN_EXPIRY_MS = 60 * 86_400_000


class RunListener(Protocol):
    """A run listener may act on what happens to runs, by starting or cancelling other runs."""

    def before_run_now(self, job: Job) -> None:
        """A valid request to run this job now is about to start a run."""

    def run_ended(self, run: Run, ending: Ending) -> None:
        """A run has ended, in whatever way."""


class Runs:
    """This class offers all that can be done with the runs of a workspace.

    It also passes events between the parts of the scheduling. `Attempts` asks `_handler_for` which part runs a task,
    and tells `_attempt_ended` when that is over. The `Scheduler` tells `_run_ended` when a run is over.
    """

    def __init__(
        self,
        settings: Settings,
        jobs: Jobs,
        scripts: Scripts,
        identity: Identity,
        clock: Clock,
        ids: Ids,
        *,
        workspace_url: Callable[[], str],
        real_work: RealWork,
        observer: ProgressObserver,
    ) -> None:
        self._jobs = jobs
        self._identity = identity
        self._clock = clock
        self._ids = ids
        self._observer = observer
        self._runs_expire = settings.run_expiry
        self._order = itertools.count()
        self._listeners: list[RunListener] = []
        self.history = History()
        self._compute_slots = Slots(clock, settings.task_limit, "active runs")
        self._parent_slots = Slots(clock, MAX_PARENT_TASKS, "run job and for each tasks")
        self._attempts = Attempts(
            clock,
            ids,
            self.history,
            observer,
            workspace_url=workspace_url,
            serverless_retries=settings.serverless_retries,
            handler_for=self._handler_for,
            on_final=self._attempt_ended,
        )
        self._scheduler = Scheduler(
            clock, self._attempts, self.history, self._compute_slots, on_admit=observer.started, on_end=self._run_ended
        )
        self.task_runner = TaskRunner(clock, self._attempts, scripts, real_work)
        self._condition_tasks = ConditionTasks(self._attempts)
        self._for_each_tasks = ForEachTasks(self._attempts)
        self._run_job_tasks = RunJobTasks(self._attempts, start_child=self._start_child, cancel_child=self.cancel)

    def add_listener(self, listener: RunListener) -> None:
        self._listeners.append(listener)

    def run_now(self, request: Json) -> Run:
        job = self._jobs.get(request.get("job_id", 0))
        check_run_request(request, job.settings)
        if earlier_run := self.history.run_for_token(request.get("idempotency_token")):
            return earlier_run
        selection = None
        if request.get("only"):
            selection = graph.select_tasks(request["only"], tasks_by_key(job.settings))
        for listener in self._listeners:
            listener.before_run_now(job)
        return self.start(job, request, "ONE_TIME", selection=selection)

    def submit(self, request: Json) -> Run:
        """Starts a run that has no saved job. Most of the request is the settings of the job that stands behind it."""
        run_request = pick(request, "idempotency_token", "performance_target")
        if earlier_run := self.history.run_for_token(run_request.get("idempotency_token")):
            return earlier_run
        job = self._jobs.for_submitted_run({name: value for name, value in request.items() if name not in run_request})
        check_run_request(run_request, job.settings)
        return self.start(job, run_request, "ONE_TIME")

    def start(
        self,
        job: Job,
        request: Json,
        trigger: RunTrigger,
        *,
        caller: Attempt | None = None,
        selection: TaskSelection | None = None,
    ) -> Run:
        """Starts a run for a request that has been checked. The run may be queued, or skipped at once."""
        run = Run(
            run_id=self._ids.number("run", job.job_id),
            order=next(self._order),
            job=job,
            settings=job.settings,
            request=request,
            trigger=trigger,
            creator=self._identity.caller if trigger == "ONE_TIME" else job.creator,
            caller=caller,
            start_time=self._clock.now,
            pass_start=self._clock.now,
            selection=selection,
        )
        self.history.add(run)
        # Even a task that is not selected gets an attempt, which says that it was left out.
        tasks = tasks_by_key(job.settings)
        self._scheduler.begin_pass(run, tasks, tasks.keys())
        return run

    def _start_child(self, caller: Attempt) -> Run:
        job = self._jobs.get(caller.task["run_job_task"]["job_id"])
        request = pick(caller.resolved, "job_parameters")
        check_run_request(request, job.settings)
        return self.start(job, request, "RUN_JOB_TASK", caller=caller)

    def repair(self, request: Json) -> int:
        """Runs some tasks of an ended run again, with the job's present settings, and returns the repair's id."""
        run = self.history.get_run(request.get("run_id", 0))
        tasks = tasks_for_repair(run)
        selection = select_for_repair(run, request, tasks)
        # Of the request that started the run, only `queue` holds for a repair. Its parameters do not.
        run_request = pick(request, "job_parameters", "performance_target", *LEGACY_PARAMETERS)
        run_request |= pick(run.request, "queue")
        check_run_request(run_request, run.job.settings)

        assert run.ending
        run.earlier_passes.append(RunPass(run.pass_start, run.end_time, run.ending, run.pass_attempts))
        repair_id = self._ids.derived("repair", run.run_id, len(run.repair_ids))
        run.repair_ids.append(repair_id)
        run.settings = run.job.settings
        run.request = run_request
        run.selection = selection
        run.pass_start = self._clock.now
        run.pass_attempts = []
        run.scripts = set()
        self._scheduler.begin_pass(run, tasks, selection.keys)
        return repair_id

    def cancel(self, target: Run | Attempt) -> None:
        """Cancels a whole run, or one attempt, after which the rest of its run goes on."""
        if isinstance(target, Run):
            self._scheduler.end(target, endings.CANCELED)
        elif not target.ending:
            self._attempts.end(target, endings.CANCELED)

    def cancel_all(self, job_id: int | None, *, queued_only: bool = False) -> None:
        refuse_if(job_id is None and not queued_only, "One of job_id and all_queued_runs must be given.")
        # The newest goes first, so that no queued run starts just before it is cancelled.
        for run in reversed(self.history.oldest_first(job_id, active_only=True)):
            if run.state == "QUEUED" or not queued_only:
                self.cancel(run)

    def delete(self, run_id: int) -> None:
        run = self.history.get_run(run_id)
        refuse_if(not run.ending, f"Run {run_id} is active, and cannot be deleted.")
        self.history.forget(run)

    def polled(self, target: Run | Attempt) -> None:
        """A client has read a run or an attempt. On the `polls` clock, that moves time on to its next change."""
        if self._clock.mode != "polls":
            return
        progress_when_read = _visible_progress(target)
        for _ in range(MAX_STEPS_A_POLL):
            if target.ending or _visible_progress(target) != progress_when_read:
                return
            if self.task_runner.is_waiting_for_real_work(run_of(target)):
                return
            has_moved = self._clock.step()
            if not has_moved:
                return

    def job_changed(self, job: Job) -> None:
        self._scheduler.job_changed(job)

    def job_deleted(self, job: Job) -> None:
        self.cancel_all(job.job_id)
        newest_first = self.history.oldest_first(job.job_id)[::-1]
        for run in newest_first:
            self.history.forget(run)

    def _handler_for(self, attempt: Attempt) -> TaskHandler:
        match task_type_of(attempt.task):
            case TaskType.CONDITION:
                return TaskHandler(self._condition_tasks.begin)
            case TaskType.FOR_EACH:
                return TaskHandler(self._for_each_tasks.begin, self._parent_slots)
            case TaskType.RUN_JOB:
                return TaskHandler(self._run_job_tasks.begin, self._parent_slots)
            case _:
                return TaskHandler(self.task_runner.begin, self._compute_slots)

    def _attempt_ended(self, attempt: Attempt) -> None:
        if attempt.loop:
            self._for_each_tasks.iteration_ended(attempt.loop)
        else:
            self._scheduler.task_ended(attempt)

    def _run_ended(self, run: Run, ending: Ending) -> None:
        self._run_job_tasks.run_ended(run, ending)
        if self._runs_expire:
            run.deadline = self._clock.after(_RUN_EXPIRY_MS, partial(self._expire, run))
        for listener in self._listeners:
            listener.run_ended(run, ending)
        self._observer.run_ended(run)

    def _expire(self, run: Run) -> None:
        if run.ending:
            self.history.forget(run)


def _visible_progress(target: Run | Attempt) -> int | AttemptState:
    """Returns a value that changes whenever a client that polls the target should see something new."""
    return target.visible_changes if isinstance(target, Run) else target.state
