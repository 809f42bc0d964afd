"""Admits runs, and takes each through its task graph."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial

from fake_databricks.control import endings
from fake_databricks.control.endings import Ending
from fake_databricks.core.json_objects import Json
from fake_databricks.services.jobs.definition import graph
from fake_databricks.services.jobs.definition.saved_jobs import Job
from fake_databricks.services.jobs.scheduling.attempts import Attempts
from fake_databricks.services.jobs.scheduling.history import History
from fake_databricks.services.jobs.scheduling.model import Attempt, Run
from fake_databricks.services.jobs.scheduling.slots import Pool

MAX_QUEUE_MS = 48 * 3_600_000


class Scheduler:
    def __init__(self, attempts: Attempts, history: History, compute: Pool) -> None:
        self._attempts = attempts
        self._clock = attempts.clock
        self._history = history
        self._compute = compute
        # Dicts stand in for ordered sets.
        self._admitted: defaultdict[Job, dict[Run, None]] = defaultdict(dict)
        self._queued: defaultdict[Job, dict[Run, None]] = defaultdict(dict)
        self.on_start: list[Callable[[Run], None]] = []
        self.on_end: list[Callable[[Run], None]] = []
        attempts.on_final.append(self._task_ended)

    def begin(self, run: Run, tasks: Mapping[str, Json], chosen: Mapping[str, object]) -> None:
        """Starts a pass over the `chosen` among a run's `tasks`: all of them at first, and some in a repair."""
        run.downstream = graph.downstream_map(tasks)
        run.state, run.ending, run.end_time, run.admitted_at, run.shows = "QUEUED", None, 0, None, None
        self._history.active[run] = None
        if run.deadline:
            run.deadline.cancel()
        for key in (key for key in tasks if key in chosen):
            run.unfinished[key] = sum(upstream in chosen for upstream in graph.upstream_of(tasks[key]))
            self._attempts.new(run, tasks[key], run.attempts.setdefault(key, []))
        limit = run.settings["max_concurrent_runs"]
        queues = (run.settings | run.request).get("queue", {}).get("enabled")
        if len(self._admitted[run.job]) < limit:
            return self.end(run, endings.WORKSPACE_FULL) if self._compute.is_full and not queues else self._admit(run)
        if not queues or not limit:
            return self.end(run, endings.too_many_runs(limit))
        run.queue_reason = f"Queued due to reaching maximum concurrent runs of {limit}."
        run.deadline = self._clock.after(MAX_QUEUE_MS, partial(self.end, run, endings.QUEUE_EXPIRED))
        self._queued[run.job][run] = None

    def _admit(self, run: Run) -> None:
        self._admitted[run.job][run] = None
        run.admitted_at, run.queue_reason = self._clock.now, None
        run.queue_duration = self._clock.now - run.pass_start
        self._set_timeout(run)
        for listener in self.on_start:
            listener(run)
        for key, waiting_for in run.unfinished.items():
            if not waiting_for:
                self._attempts.later(run.latest(key), 0, self._decide)

    def _admit_queued(self, job: Job) -> None:
        queue = self._queued[job]
        while queue and len(self._admitted[job]) < job.settings["max_concurrent_runs"]:
            run = next(iter(queue))
            del queue[run]
            self._admit(run)
        if not queue and not self._admitted[job]:
            del self._queued[job], self._admitted[job]

    def _set_timeout(self, run: Run) -> None:
        if run.deadline:
            run.deadline.cancel()
        if (seconds := run.job.settings["timeout_seconds"]) and run.admitted_at:
            left = run.admitted_at + seconds * 1000 - self._clock.now
            run.deadline = self._clock.after(left, partial(self.end, run, endings.TIMEDOUT))

    def job_changed(self, job: Job) -> None:
        """Its time-out reaches the runs that are going. Every other setting waits for the next run."""
        for run in self._admitted[job]:
            self._set_timeout(run)
        self._admit_queued(job)

    def _decide(self, attempt: Attempt) -> None:
        """Every dependency has ended: the task is skipped, or starts."""
        run, task = attempt.run, attempt.task
        attempt.start_time = self._clock.now
        upstream = {key: run.latest(key) for key in graph.upstream_of(task)}
        ended = {key: each.ending or endings.NOT_SELECTED for key, each in upstream.items()}
        if run.selection is not None and attempt.key not in run.selection:
            skipped: Ending | None = endings.NOT_SELECTED
        elif task.get("disabled") and not (run.selection or {}).get(attempt.key):
            skipped = endings.DISABLED
        else:
            skipped = graph.reason_to_skip(task, ended, {key: each.outcome for key, each in upstream.items()})
        if skipped:
            self._attempts.end(attempt, skipped)
        else:
            self._attempts.start(attempt)

    def _task_ended(self, attempt: Attempt) -> None:
        run = attempt.run
        if attempt.loop:
            return
        del run.unfinished[attempt.key]
        for key in run.downstream[attempt.key]:
            if key in run.unfinished:
                run.unfinished[key] -= 1
                if not run.unfinished[key]:
                    self._attempts.later(run.latest(key), 0, self._decide)
        if not run.unfinished:
            self.end(run, _ending_of(run))

    def end(self, run: Run, ending: Ending) -> None:
        if run.ending:
            return
        run.ending, run.end_time, run.queue_reason = ending, self._clock.now, None
        for key, waiting_for in run.unfinished.items():
            blocked = waiting_for and ending.life_cycle != "SKIPPED"
            self._attempts.close(run.latest(key), endings.UPSTREAM_CANCELED if blocked else ending)
        run.unfinished.clear()
        if run.deadline:
            run.deadline.cancel()
        if run.admitted_at is None:
            run.queue_duration = run.end_time - run.pass_start
        for holder in (self._history.active, self._admitted[run.job], self._queued[run.job]):
            holder.pop(run, None)
        for listener in self.on_end:
            listener(run)
        self._admit_queued(run.job)


def _ending_of(run: Run) -> Ending:
    latest = [run.latest(key) for key in run.attempts]
    for attempt in latest:
        if attempt.played.ends_run and attempt.ending == attempt.played.ending:
            return attempt.played.ending
    ending = graph.run_ending({attempt.key: attempt.ending for attempt in latest if attempt.ending}, run.downstream)
    if ending is endings.ALL_DISABLED:
        for attempt in latest:
            attempt.ending = ending
    return ending
