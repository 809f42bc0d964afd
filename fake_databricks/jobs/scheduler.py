"""Admits runs, and plays their tasks on the clock."""

import itertools
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from fake_databricks.control.clock import Clock
from fake_databricks.control.scripts import Play, Scripts
from fake_databricks.errors import InvalidParameter, NotServed
from fake_databricks.ids import Ids
from fake_databricks.jobs import endings, graph
from fake_databricks.jobs.endings import Ending
from fake_databricks.jobs.run_request import check_run_request
from fake_databricks.jobs.runs import Attempt, Run
from fake_databricks.jobs.store import Job, Jobs
from fake_databricks.shapes import Json

_EARLY_STATES = ("QUEUED", "PENDING", "RUNNING")
_INSTANT_RETRIES = 10


class Scheduler:
    def __init__(self, jobs: Jobs, scripts: Scripts, clock: Clock, ids: Ids, task_limit: int) -> None:
        self._jobs = jobs
        self._scripts = scripts
        self._clock = clock
        self._ids = ids
        self._task_limit = task_limit
        self._order = itertools.count()
        self._by_id: dict[int, Run | Attempt] = {}
        self._by_token: dict[str, int] = {}
        self.history: list[Run] = []
        self.history_of: defaultdict[int, list[Run]] = defaultdict(list)
        # Dicts stand in for ordered sets.
        self._admitted: defaultdict[Job, dict[Run, None]] = defaultdict(dict)
        self._queued: defaultdict[Job, dict[Run, None]] = defaultdict(dict)
        self._executing: set[Attempt] = set()
        self._awaiting_compute: dict[Attempt, None] = {}
        jobs.on_change.append(self._job_changed)
        jobs.on_delete.append(self._job_deleted)

    def get(self, run_id: int) -> Run | Attempt:
        if run_id not in self._by_id:
            raise InvalidParameter(f"Run {run_id} does not exist.")
        return self._by_id[run_id]

    def run_now(self, request: Json) -> int:
        job = self._jobs.get(request.get("job_id", 0))
        check_run_request(request, job.settings)
        if (token := request.get("idempotency_token")) in self._by_token:
            return self.get(self._by_token[token]).run_id
        run = self._create(job, request)
        if token:
            self._by_token[token] = run.run_id
        self._admit_or_hold(run)
        self._clock.settle()
        return run.run_id

    def cancel(self, target: Run | Attempt) -> None:
        if isinstance(target, Run):
            self._end_run(target, endings.CANCELED)
        elif not target.ending:
            self._end_attempt(target, endings.CANCELED)
        self._clock.settle()

    def polled(self, target: Run | Attempt) -> None:
        """On the polls clock, a read moves time on to the next change of what was read."""

        def seen() -> object:
            return target.ending or (target.changes if isinstance(target, Run) else target.state)

        before = seen()
        while self._clock.mode == "polls" and not target.ending and seen() == before and self._clock.step():
            pass

    def _create(self, job: Job, request: Json) -> Run:
        settings = job.settings
        tasks = {task["task_key"]: task for task in settings.get("tasks", ())}
        for task in tasks.values():
            for kind in task.keys() & {"condition_task", "for_each_task", "run_job_task"}:
                raise NotServed(f"runs of a job with a {kind}")
        scripts = self._scripts.take(job.job_id, settings["name"], settings.get("tags", {}), tasks)
        run_id = self._ids.number("run", job.job_id)
        run = Run(
            run_id, next(self._order), job, settings, request, self._clock.now, scripts, graph.downstream_map(tasks)
        )
        self._by_id[run_id] = run
        self.history.append(run)
        self.history_of[job.job_id].append(run)
        for key, task in tasks.items():
            run.unfinished[key] = len(graph.upstream_of(task))
            self._new_attempt(run, task)
        return run

    def _new_attempt(self, run: Run, task: Json) -> Attempt:
        earlier = run.attempts.setdefault(task["task_key"], [])
        run_id = self._ids.number("task", run.run_id, task["task_key"])
        attempt = self._by_id[run_id] = Attempt(
            run, run_id, task, len(earlier), self._clock.now, entered=self._clock.now
        )
        earlier.append(attempt)
        return attempt

    def _admit_or_hold(self, run: Run) -> None:
        limit = run.settings["max_concurrent_runs"]
        queues = (run.settings | run.request).get("queue", {}).get("enabled")
        if len(self._admitted[run.job]) >= limit:
            if queues and limit:
                run.queue_reason = f"Queued due to reaching maximum concurrent runs of {limit}."
                self._queued[run.job][run] = None
            else:
                self._end_run(run, endings.too_many_runs(limit))
        elif len(self._executing) >= self._task_limit and not queues:
            self._end_run(run, endings.WORKSPACE_FULL)
        else:
            self._admit(run)

    def _admit(self, run: Run) -> None:
        self._admitted[run.job][run] = None
        run.queue_reason = None
        run.queue_duration = self._clock.now - run.start_time
        self._set_timeout(run)
        for key, waiting_for in run.unfinished.items():
            if not waiting_for:
                self._later(run.latest(key), 0, self._decide)

    def _admit_queued(self, job: Job) -> None:
        queue = self._queued[job]
        while queue and len(self._admitted[job]) < job.settings["max_concurrent_runs"]:
            run = next(iter(queue))
            del queue[run]
            self._admit(run)

    def _set_timeout(self, run: Run) -> None:
        if run.timeout:
            run.timeout.cancel()
        if seconds := run.job.settings["timeout_seconds"]:
            left = run.start_time + run.queue_duration + seconds * 1000 - self._clock.now
            run.timeout = self._clock.after(left, partial(self._end_run, run, endings.TIMEDOUT))

    def _job_changed(self, job: Job) -> None:
        for run in self._admitted[job]:
            self._set_timeout(run)
        self._admit_queued(job)

    def _job_deleted(self, job: Job) -> None:
        for run in reversed(self.history_of.pop(job.job_id, [])):
            self._end_run(run, endings.CANCELED)
            for gone in (run.run_id, *(attempt.run_id for attempt in run.all_attempts())):
                del self._by_id[gone]
        self.history[:] = [run for run in self.history if run.job is not job]

    def _later(self, attempt: Attempt, milliseconds: int, action: Callable[[Attempt], None]) -> None:
        attempt.timers.append(self._clock.after(milliseconds, partial(action, attempt)))

    def _decide(self, attempt: Attempt) -> None:
        """Every dependency has ended: the task is skipped, or asks for compute."""
        run, task = attempt.run, attempt.task
        attempt.start_time = self._clock.now
        upstream = [ending for key in graph.upstream_of(task) if (ending := run.latest(key).ending)]
        if skipped := endings.DISABLED if task.get("disabled") else graph.reason_to_skip(task["run_if"], upstream):
            self._end_attempt(attempt, skipped)
        else:
            self._request_compute(attempt)

    def _request_compute(self, attempt: Attempt) -> None:
        self._awaiting_compute[attempt] = None
        self._hand_out_compute()
        if attempt in self._awaiting_compute:
            self._enter(attempt, "QUEUED")
            attempt.run.queue_reason = (
                f"Queued due to reaching maximum number of allowed active runs ({self._task_limit})"
            )

    def _hand_out_compute(self) -> None:
        while self._awaiting_compute and len(self._executing) < self._task_limit:
            attempt = next(iter(self._awaiting_compute))
            del self._awaiting_compute[attempt]
            self._executing.add(attempt)
            attempt.run.queue_reason = None
            attempt.start_time = self._clock.now
            script = attempt.run.scripts.get(attempt.key)
            attempt.play = play = script.play if script else Play()
            elapsed = 0
            for state, milliseconds in play.states:
                self._later(attempt, elapsed, partial(self._enter, state=state))
                elapsed += milliseconds
            self._later(attempt, elapsed, partial(self._end_attempt, ending=endings.BY_RESULT[play.result]))
            if seconds := attempt.task["timeout_seconds"]:
                self._later(attempt, seconds * 1000, partial(self._end_attempt, ending=endings.TIMEDOUT))

    def _enter(self, attempt: Attempt, state: str) -> None:
        run, now = attempt.run, self._clock.now
        attempt.spent[attempt.state] = attempt.spent.get(attempt.state, 0) + now - attempt.entered
        attempt.state, attempt.entered = state, now
        run.changes += attempt.key in run.scripts
        if state == "TERMINATED":
            return
        # A run shows the state of its last task; while several are left, it only moves forward to RUNNING.
        if not (attempt.play and len(run.unfinished) == 1 and (len(run.attempts) == 1 or state not in _EARLY_STATES)):
            state = max(run.state, state if state in _EARLY_STATES else "RUNNING", key=_progress)
        if state != run.state:
            if run.state == "QUEUED":
                run.queue_duration = now - run.start_time
            run.state = state
            run.changes += 1

    def _close(self, attempt: Attempt, ending: Ending) -> None:
        for timer in attempt.timers:
            timer.cancel()
        attempt.timers.clear()
        self._enter(attempt, "TERMINATED")
        attempt.ending, attempt.end_time = ending, self._clock.now
        if not attempt.play:
            attempt.start_time = attempt.end_time
        self._awaiting_compute.pop(attempt, None)
        self._executing.discard(attempt)

    def _end_attempt(self, attempt: Attempt, ending: Ending) -> None:
        run = attempt.run
        self._close(attempt, ending)
        self._hand_out_compute()
        if _is_retried(attempt, ending):
            retry = self._new_attempt(run, attempt.task)
            self._enter(retry, "WAITING_FOR_RETRY")
            # Endless instant retries would otherwise stop the clock for good.
            interval = max(attempt.task.get("min_retry_interval_millis", 0), 1000 * (retry.number > _INSTANT_RETRIES))
            self._later(retry, attempt.start_time + interval - self._clock.now, self._request_compute)
            return
        del run.unfinished[attempt.key]
        for key in run.downstream[attempt.key]:
            if key in run.unfinished:
                run.unfinished[key] -= 1
                if not run.unfinished[key]:
                    self._later(run.latest(key), 0, self._decide)
        if not run.unfinished:
            self._end_run(run, _ending_of(run))

    def _end_run(self, run: Run, ending: Ending) -> None:
        if run.ending:
            return
        for key in run.unfinished:
            attempt = run.latest(key)
            unstarted = endings.UPSTREAM_CANCELED if run.unfinished[key] else ending
            self._close(attempt, ending if attempt.play or ending.life_cycle == "SKIPPED" else unstarted)
        run.unfinished.clear()
        run.ending, run.end_time, run.queue_reason = ending, self._clock.now, None
        if run.timeout:
            run.timeout.cancel()
        self._admitted[run.job].pop(run, None)
        self._queued[run.job].pop(run, None)
        self._hand_out_compute()
        self._admit_queued(run.job)


def _progress(state: str) -> int:
    return _EARLY_STATES.index(state) if state in _EARLY_STATES else len(_EARLY_STATES)


def _is_retried(attempt: Attempt, ending: Ending) -> bool:
    retries = attempt.task.get("max_retries", 0)
    retriable = ending.result == "FAILED" or (ending.result == "TIMEDOUT" and attempt.task.get("retry_on_timeout"))
    return bool(retriable and (retries == -1 or attempt.number < retries))


def _ending_of(run: Run) -> Ending:
    """A script for the whole job also says how the run ends, unless the graph has to work that out."""
    for key, script in run.scripts.items():
        played = endings.BY_RESULT[script.play.result]
        if script.task is None and played.result not in ("SUCCESS", "FAILED") and run.latest(key).ending is played:
            return played
    ended = {key: ending for key in run.attempts if (ending := run.latest(key).ending)}
    return graph.run_ending(ended, run.downstream)
