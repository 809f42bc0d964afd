"""What can be done with runs. It puts the scheduler's parts together."""

import itertools
from collections.abc import Callable
from functools import partial

from fake_databricks.control import endings
from fake_databricks.control.scripts import Scripts
from fake_databricks.control.workspace_file import Settings
from fake_databricks.core.clock import Clock
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, pick
from fake_databricks.iam.identity import Identity
from fake_databricks.services.jobs.definition import graph
from fake_databricks.services.jobs.definition.parameters import LEGACY
from fake_databricks.services.jobs.definition.saved_jobs import Job, Jobs
from fake_databricks.services.jobs.definition.validation import refuse_if
from fake_databricks.services.jobs.scheduling.attempts import Attempts, TaskType
from fake_databricks.services.jobs.scheduling.control_flow import ChildRuns, Loops, judge_condition
from fake_databricks.services.jobs.scheduling.history import History
from fake_databricks.services.jobs.scheduling.model import Attempt, Pass, Run, run_of
from fake_databricks.services.jobs.scheduling.run_request import check_run_request, chosen_for_repair, tasks_for_repair
from fake_databricks.services.jobs.scheduling.scheduler import Scheduler
from fake_databricks.services.jobs.scheduling.slots import Pool
from fake_databricks.services.jobs.scheduling.task_runner import Player, RealWork

MAX_PARENT_TASKS = 750
MAX_STEPS_A_POLL = 100_000
_KEPT_MS = 60 * 86_400_000


class Runs:
    def __init__(
        self,
        settings: Settings,
        jobs: Jobs,
        scripts: Scripts,
        identity: Identity,
        clock: Clock,
        ids: Ids,
        url: Callable[[], str],
        real_work: RealWork,
    ) -> None:
        self._jobs = jobs
        self._identity = identity
        self._clock = clock
        self._ids = ids
        self._order = itertools.count()
        self.history = History()
        self.attempts = attempts = Attempts(clock, ids, self.history, url, settings.serverless_retries)
        compute = Pool(clock, settings.task_limit, "active runs")
        parents = Pool(clock, MAX_PARENT_TASKS, "run job and for each tasks")
        self.scheduler = Scheduler(attempts, self.history, compute)
        self.player = Player(attempts, scripts, real_work)
        children = ChildRuns(attempts, self._start_child, partial(self.scheduler.end, ending=endings.CANCELED))
        attempts.kinds = {
            None: TaskType(self.player.begin, compute),
            "condition_task": TaskType(partial(judge_condition, attempts)),
            "for_each_task": TaskType(Loops(attempts).begin, parents),
            "run_job_task": TaskType(children.begin, parents),
        }
        self.scheduler.on_end += [children.run_ended, *([self._expire_later] if settings.run_expiry else [])]
        self.before_run_now: list[Callable[[Job], None]] = []
        jobs.on_change.append(self.scheduler.job_changed)
        jobs.on_delete.append(self._job_deleted)

    def start(self, job: Job, request: Json, trigger: str = "ONE_TIME", caller: Attempt | None = None) -> Run:
        tasks = {task["task_key"]: task for task in job.settings["tasks"]}
        selection = graph.selection(request["only"], tasks) if request.get("only") else None
        creator = self._identity.caller if trigger == "ONE_TIME" else job.creator
        run_id, now = self._ids.number("run", job.job_id), self._clock.now
        run = Run(run_id, next(self._order), job, job.settings, request, trigger, creator, now, now, caller, selection)
        self.history.add(run)
        self.scheduler.begin(run, tasks, tasks)
        return run

    def _start_child(self, caller: Attempt) -> Run:
        job, request = self._jobs.get(caller.task["run_job_task"]["job_id"]), pick(caller.resolved, "job_parameters")
        check_run_request(request, job.settings)
        return self.start(job, request, "RUN_JOB_TASK", caller)

    def run_now(self, request: Json) -> Run:
        job = self._jobs.get(request.get("job_id", 0))
        check_run_request(request, job.settings)
        if known := self.history.of_token(request.get("idempotency_token")):
            return known
        graph.selection(request.get("only", ()), {task["task_key"]: task for task in job.settings["tasks"]})
        for listener in self.before_run_now:
            listener(job)
        return self.start(job, request)

    def submit(self, request: Json) -> Run:
        own = pick(request, "idempotency_token", "performance_target")
        if known := self.history.of_token(own.get("idempotency_token")):
            return known
        job = self._jobs.unsaved({name: value for name, value in request.items() if name not in own})
        check_run_request(own, job.settings)
        return self.start(job, own)

    def repair(self, request: Json) -> int:
        run = self.history.get_run(request.get("run_id", 0))
        tasks = tasks_for_repair(run)
        chosen = chosen_for_repair(run, request, tasks)
        # What the first run was given is not given again.
        overrides = pick(request, "job_parameters", "performance_target", *LEGACY) | pick(run.request, "queue")
        check_run_request(overrides, run.job.settings)
        assert run.ending
        run.passes.append(Pass(run.pass_start, run.end_time, run.ending, run.created))
        run.repairs.append(self._ids.derived("repair", run.run_id, len(run.repairs)))
        run.settings, run.request, run.selection = run.job.settings, overrides, chosen
        run.pass_start, run.created, run.scripts = self._clock.now, [], set()
        self.scheduler.begin(run, tasks, chosen)
        return run.repairs[-1]

    def cancel(self, target: Run | Attempt) -> None:
        if isinstance(target, Run):
            self.scheduler.end(target, endings.CANCELED)
        elif not target.ending:
            self.attempts.end(target, endings.CANCELED)

    def cancel_all(self, job_id: int | None, *, queued_only: bool = False) -> None:
        refuse_if(job_id is None and not queued_only, "One of job_id and all_queued_runs must be given.")
        # The newest first, so that no queued run starts on its way out.
        for run in reversed(self.history.oldest_first(job_id, active_only=True)):
            if run.state == "QUEUED" or not queued_only:
                self.cancel(run)

    def delete(self, run_id: int) -> None:
        run = self.history.get_run(run_id)
        refuse_if(not run.ending, f"Run {run_id} is active, and cannot be deleted.")
        self.history.forget(run)

    def _job_deleted(self, job: Job) -> None:
        self.cancel_all(job.job_id)
        for run in self.history.oldest_first(job.job_id)[::-1]:
            self.history.forget(run)

    def _expire_later(self, run: Run) -> None:
        run.deadline = self._clock.after(_KEPT_MS, lambda: self.history.forget(run) if run.ending else None)

    def polled(self, target: Run | Attempt) -> None:
        """On the polls clock, a read moves time on to the next change of what was read."""

        def seen() -> object:
            return target.ending or (target.changes if isinstance(target, Run) else target.state)

        before = seen()
        for _ in range(MAX_STEPS_A_POLL if self._clock.mode == "polls" else 0):
            if target.ending or seen() != before or self.player.holds_back(run_of(target)) or not self._clock.step():
                break
