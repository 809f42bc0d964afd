"""This module admits runs within their jobs' limits, and takes each run through its task graph."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from operator import attrgetter

from fake_databricks.control import endings
from fake_databricks.control.endings import Ending
from fake_databricks.core.clock import Clock
from fake_databricks.core.json_objects import Json
from fake_databricks.core.state import State
from fake_databricks.services.jobs.definition import graph
from fake_databricks.services.jobs.definition.saved_jobs import Jobs
from fake_databricks.services.jobs.scheduling.attempts import Attempts
from fake_databricks.services.jobs.scheduling.history import History
from fake_databricks.services.jobs.scheduling.model import Attempt, Run
from fake_databricks.services.jobs.scheduling.slots import Slots

MAX_QUEUE_MS = 48 * 3_600_000

_OrderedRunIds = dict[int, None]
"""A dict stands in for an ordered set."""


class Scheduler:
    """The scheduler decides when a run may start, when each of its tasks may start, and how the run ends.

    A run is admitted when it gets one of its job's `max_concurrent_runs` places. Until then it is queued.
    """

    def __init__(
        self,
        state: State,
        clock: Clock,
        jobs: Jobs,
        attempts: Attempts,
        history: History,
        compute: Slots,
        *,
        on_admit: Callable[[Run], None],
        on_end: Callable[[Run, Ending], None],
    ) -> None:
        self._clock = clock
        self._jobs = jobs
        self._attempts = attempts
        self._history = history
        self._compute = compute
        self._on_admit = on_admit
        self._on_end = on_end
        self._places = state.counter("run line")
        self._ready_step = attempts.step("task ready", self._start_or_skip)
        self._queue_timer = clock.timer_kind("run queue expiry", self._expire_in_queue)
        self._timeout_timer = clock.timer_kind("run timeout", self._time_out)
        state.on_load(self._build_indexes)

    def _build_indexes(self) -> None:
        """Both indexes are by the job's id."""
        self._admitted: defaultdict[int, _OrderedRunIds] = defaultdict(dict)
        self._queued: defaultdict[int, _OrderedRunIds] = defaultdict(dict)
        for run in sorted(self._history.oldest_first(active_only=True), key=attrgetter("place_in_line")):
            index = self._queued if run.admitted_at is None else self._admitted
            index[run.job_id][run.run_id] = None

    def job_settings(self, run: Run) -> Json:
        """Returns the settings that the run's job has now, which may not be those that the run began with."""
        return run.settings if run.is_submitted else self._jobs.get(run.job_id).settings

    def begin_pass(self, run: Run, tasks: Mapping[str, Json], keys: Collection[str]) -> None:
        """Starts a pass over those of a run's `tasks` that have these keys: all of them at first, some in a repair."""
        run.downstream = graph.downstream_map(tasks)
        run.state = "QUEUED"
        run.mirrored_attempt_id = None
        run.admitted_at = None
        run.ending = None
        run.end_time = 0
        self._clock.cancel(run.deadline)
        self._history.save(run)
        self._history.refile(run)
        for key, task in tasks.items():
            if key in keys:
                awaited = [upstream for upstream in graph.upstream_of(task) if upstream in keys]
                run.unfinished[key] = len(awaited)
                self._attempts.create(run, task)
        self._admit_queue_or_skip(run)

    def _admit_queue_or_skip(self, run: Run) -> None:
        limit = run.settings["max_concurrent_runs"]
        settings_with_overrides = run.settings | run.request
        may_queue = settings_with_overrides.get("queue", {}).get("enabled")
        if len(self._admitted[run.job_id]) >= limit:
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
        run.deadline = self._queue_timer.after(MAX_QUEUE_MS, run.run_id)
        run.place_in_line = self._places.take()
        self._history.save(run)
        self._queued[run.job_id][run.run_id] = None

    def _expire_in_queue(self, run_id: int) -> None:
        self.end(self._history.get_run(run_id), endings.QUEUE_EXPIRED)

    def _admit(self, run: Run) -> None:
        self._admitted[run.job_id][run.run_id] = None
        run.admitted_at = self._clock.now
        run.place_in_line = self._places.take()
        run.queue_reason = None
        run.queue_duration = self._clock.now - run.pass_start
        self._set_timeout(run)
        self._on_admit(run)
        for key, awaited in run.unfinished.items():
            if awaited == 0:
                self._ready_step.after(0, self._history.latest(run, key))

    def _admit_queued(self, job_id: int) -> None:
        queue = self._queued[job_id]
        while queue:
            run = self._history.get_run(next(iter(queue)))
            if len(self._admitted[job_id]) >= self.job_settings(run)["max_concurrent_runs"]:
                break
            del queue[run.run_id]
            self._admit(run)
        if not queue and not self._admitted[job_id]:
            del self._queued[job_id]
            del self._admitted[job_id]

    def _set_timeout(self, run: Run) -> None:
        self._clock.cancel(run.deadline)
        seconds = self.job_settings(run)["timeout_seconds"]
        if seconds and run.admitted_at is not None:
            due = run.admitted_at + seconds * 1000
            run.deadline = self._timeout_timer.after(due - self._clock.now, run.run_id)
        self._history.save(run)

    def _time_out(self, run_id: int) -> None:
        self.end(self._history.get_run(run_id), endings.TIMEDOUT)

    def job_changed(self, job_id: int) -> None:
        """A job's new time-out and concurrency limit hold at once. Every other setting waits for the next run."""
        for run_id in self._admitted[job_id]:
            self._set_timeout(self._history.get_run(run_id))
        self._admit_queued(job_id)

    def _start_or_skip(self, attempt: Attempt) -> None:
        """This is called once every dependency of the attempt's task has ended."""
        attempt.start_time = self._clock.now
        if ending := _reason_to_skip(self._history, attempt):
            self._attempts.end(attempt, ending)
        else:
            self._attempts.start(attempt)

    def task_ended(self, attempt: Attempt) -> None:
        """A task has ended for good. The tasks that waited only for it go on, and the last task ends the run."""
        run = self._history.run_of(attempt)
        del run.unfinished[attempt.key]
        for key in run.downstream[attempt.key]:
            if key in run.unfinished:
                run.unfinished[key] -= 1
                # A task of a queued run can be cancelled. Those after it wait until the run is admitted.
                if run.unfinished[key] == 0 and run.admitted_at is not None:
                    self._ready_step.after(0, self._history.latest(run, key))
        self._history.save(run)
        if not run.unfinished:
            self._complete(run)

    def _complete(self, run: Run) -> None:
        ending = _ending_of(self._history, run)
        if ending == endings.ALL_DISABLED:
            # The service shows this ending on each task as well.
            for attempt in self._history.latest_attempts(run):
                attempt.ending = ending
                self._history.save(attempt)
        self.end(run, ending)

    def end(self, run: Run, ending: Ending) -> None:
        """Ends a run with all its unfinished tasks, unless it has ended already."""
        if run.ending:
            return
        run.ending = ending
        run.end_time = self._clock.now
        run.queue_reason = None
        self._close_unfinished_tasks(run, ending)
        self._clock.cancel(run.deadline)
        if run.admitted_at is None:
            run.queue_duration = run.end_time - run.pass_start
        self._history.save(run)
        self._history.refile(run)
        self._admitted[run.job_id].pop(run.run_id, None)
        self._queued[run.job_id].pop(run.run_id, None)
        self._on_end(run, ending)
        self._admit_queued(run.job_id)

    def _close_unfinished_tasks(self, run: Run, ending: Ending) -> None:
        """They end as the run does. But unless the run was skipped, one that waits for others is UPSTREAM_CANCELED."""
        for key, awaited in run.unfinished.items():
            if awaited > 0 and ending.life_cycle != "SKIPPED":
                self._attempts.close(self._history.latest(run, key), endings.UPSTREAM_CANCELED)
            else:
                self._attempts.close(self._history.latest(run, key), ending)
        run.unfinished.clear()


def _reason_to_skip(history: History, attempt: Attempt) -> Ending | None:
    run = history.run_of(attempt)
    selection = run.selection
    if selection is not None and attempt.key not in selection.keys:
        return endings.NOT_SELECTED
    is_named = selection is not None and attempt.key in selection.named
    if attempt.task.get("disabled") and not is_named:
        return endings.DISABLED
    upstream = {key: history.latest(run, key) for key in graph.upstream_of(attempt.task)}
    return graph.reason_to_skip(
        attempt.task,
        ending_by_key={key: each.ending or endings.NOT_SELECTED for key, each in upstream.items()},
        outcome_by_key={key: each.outcome for key, each in upstream.items()},
    )


def _ending_of(history: History, run: Run) -> Ending:
    """Returns the ending that a script forces on a run, or else the one that its task graph gives."""
    latest = history.latest_attempts(run)
    for attempt in latest:
        play = attempt.play_or_default
        if play.ends_run and attempt.ending == play.ending:
            return play.ending
    ending_by_key = {attempt.key: attempt.ending for attempt in latest if attempt.ending}
    return graph.run_ending(ending_by_key, run.downstream)
