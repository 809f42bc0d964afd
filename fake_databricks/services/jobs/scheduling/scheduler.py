"""This module admits runs within their jobs' limits, and takes each run through its task graph."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import partial

from fake_databricks.control import endings
from fake_databricks.control.endings import Ending
from fake_databricks.core.clock import Clock
from fake_databricks.core.json_objects import Json
from fake_databricks.services.jobs.definition import graph
from fake_databricks.services.jobs.definition.saved_jobs import Job
from fake_databricks.services.jobs.scheduling.attempts import Attempts
from fake_databricks.services.jobs.scheduling.history import History
from fake_databricks.services.jobs.scheduling.model import Attempt, Run
from fake_databricks.services.jobs.scheduling.slots import Slots

MAX_QUEUE_MS = 48 * 3_600_000

_OrderedRuns = dict[Run, None]
"""A dict stands in for an ordered set."""


class Scheduler:
    """The scheduler decides when a run may start, when each of its tasks may start, and how the run ends.

    A run is admitted when it gets one of its job's `max_concurrent_runs` places. Until then it is queued.
    """

    def __init__(
        self,
        clock: Clock,
        attempts: Attempts,
        history: History,
        compute: Slots,
        *,
        on_admit: Callable[[Run], None],
        on_end: Callable[[Run, Ending], None],
    ) -> None:
        self._clock = clock
        self._attempts = attempts
        self._history = history
        self._compute = compute
        self._on_admit = on_admit
        self._on_end = on_end
        self._admitted: defaultdict[Job, _OrderedRuns] = defaultdict(dict)
        self._queued: defaultdict[Job, _OrderedRuns] = defaultdict(dict)

    def begin_pass(self, run: Run, tasks: Mapping[str, Json], keys: Collection[str]) -> None:
        """Starts a pass over those of a run's `tasks` that have these keys: all of them at first, some in a repair."""
        run.downstream = graph.downstream_map(tasks)
        run.state = "QUEUED"
        run.mirrored_attempt = None
        run.admitted_at = None
        run.ending = None
        run.end_time = 0
        run.cancel_deadline()
        self._history.mark_active(run)
        for key, task in tasks.items():
            if key in keys:
                awaited = [upstream for upstream in graph.upstream_of(task) if upstream in keys]
                run.unfinished[key] = len(awaited)
                self._attempts.create(run, task, run.attempts.setdefault(key, []))
        self._admit_queue_or_skip(run)

    def _admit_queue_or_skip(self, run: Run) -> None:
        limit = run.settings["max_concurrent_runs"]
        settings_with_overrides = run.settings | run.request
        may_queue = settings_with_overrides.get("queue", {}).get("enabled")
        if len(self._admitted[run.job]) >= limit:
            if may_queue and limit > 0:
                self._enqueue(run, limit)
            else:
                self.end(run, endings.too_many_runs(limit))
        elif self._compute.is_full and not may_queue:
            self.end(run, endings.WORKSPACE_FULL)
        else:
            self._admit(run)

    def _enqueue(self, run: Run, limit: int) -> None:
        run.queue_reason = f"Queued due to reaching maximum concurrent runs of {limit}."
        run.deadline = self._clock.after(MAX_QUEUE_MS, partial(self.end, run, endings.QUEUE_EXPIRED))
        self._queued[run.job][run] = None

    def _admit(self, run: Run) -> None:
        self._admitted[run.job][run] = None
        run.admitted_at = self._clock.now
        run.queue_reason = None
        run.queue_duration = self._clock.now - run.pass_start
        self._set_timeout(run)
        self._on_admit(run)
        for key, awaited in run.unfinished.items():
            if awaited == 0:
                self._attempts.schedule(run.latest(key), 0, self._start_or_skip)

    def _admit_queued(self, job: Job) -> None:
        queue = self._queued[job]
        while queue and len(self._admitted[job]) < job.settings["max_concurrent_runs"]:
            run = next(iter(queue))
            del queue[run]
            self._admit(run)
        if not queue and not self._admitted[job]:
            del self._queued[job]
            del self._admitted[job]

    def _set_timeout(self, run: Run) -> None:
        run.cancel_deadline()
        seconds = run.job.settings["timeout_seconds"]
        if seconds and run.admitted_at is not None:
            due = run.admitted_at + seconds * 1000
            run.deadline = self._clock.after(due - self._clock.now, partial(self.end, run, endings.TIMEDOUT))

    def job_changed(self, job: Job) -> None:
        """A job's new time-out and concurrency limit hold at once. Every other setting waits for the next run."""
        for run in self._admitted[job]:
            self._set_timeout(run)
        self._admit_queued(job)

    def _start_or_skip(self, attempt: Attempt) -> None:
        """This is called once every dependency of the attempt's task has ended."""
        attempt.start_time = self._clock.now
        if ending := _reason_to_skip(attempt):
            self._attempts.end(attempt, ending)
        else:
            self._attempts.start(attempt)

    def task_ended(self, attempt: Attempt) -> None:
        """A task has ended for good. The tasks that waited only for it go on, and the last task ends the run."""
        run = attempt.run
        del run.unfinished[attempt.key]
        for key in run.downstream[attempt.key]:
            if key in run.unfinished:
                run.unfinished[key] -= 1
                if run.unfinished[key] == 0:
                    self._attempts.schedule(run.latest(key), 0, self._start_or_skip)
        if not run.unfinished:
            self._complete(run)

    def _complete(self, run: Run) -> None:
        ending = _ending_of(run)
        if ending is endings.ALL_DISABLED:
            # The service shows this ending on each task as well.
            for attempt in run.latest_attempts():
                attempt.ending = ending
        self.end(run, ending)

    def end(self, run: Run, ending: Ending) -> None:
        """Ends a run with all its unfinished tasks, unless it has ended already."""
        if run.ending:
            return
        run.ending = ending
        run.end_time = self._clock.now
        run.queue_reason = None
        self._close_unfinished_tasks(run, ending)
        run.cancel_deadline()
        if run.admitted_at is None:
            run.queue_duration = run.end_time - run.pass_start
        self._history.mark_ended(run)
        self._admitted[run.job].pop(run, None)
        self._queued[run.job].pop(run, None)
        self._on_end(run, ending)
        self._admit_queued(run.job)

    def _close_unfinished_tasks(self, run: Run, ending: Ending) -> None:
        """They end as the run does. But unless the run was skipped, one that waits for others is UPSTREAM_CANCELED."""
        for key, awaited in run.unfinished.items():
            if awaited > 0 and ending.life_cycle != "SKIPPED":
                self._attempts.close(run.latest(key), endings.UPSTREAM_CANCELED)
            else:
                self._attempts.close(run.latest(key), ending)
        run.unfinished.clear()


def _reason_to_skip(attempt: Attempt) -> Ending | None:
    run = attempt.run
    selection = run.selection
    if selection is not None and attempt.key not in selection.keys:
        return endings.NOT_SELECTED
    is_named = selection is not None and attempt.key in selection.named
    if attempt.task.get("disabled") and not is_named:
        return endings.DISABLED
    upstream = {key: run.latest(key) for key in graph.upstream_of(attempt.task)}
    return graph.reason_to_skip(
        attempt.task,
        ending_by_key={key: each.ending or endings.NOT_SELECTED for key, each in upstream.items()},
        outcome_by_key={key: each.outcome for key, each in upstream.items()},
    )


def _ending_of(run: Run) -> Ending:
    """Returns the ending that a script forces on a run, or else the one that its task graph gives."""
    latest = run.latest_attempts()
    for attempt in latest:
        play = attempt.play_or_default
        if play.ends_run and attempt.ending == play.ending:
            return play.ending
    ending_by_key = {attempt.key: attempt.ending for attempt in latest if attempt.ending}
    return graph.run_ending(ending_by_key, run.downstream)
