"""This module starts runs as the clock moves, for schedules, periodic triggers and continuous jobs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from fake_databricks.control.endings import Ending
from fake_databricks.control.scripts import Scripts, ScriptSubject
from fake_databricks.core.clock import Clock, TimerId
from fake_databricks.core.cron import Cron
from fake_databricks.core.json_objects import Json
from fake_databricks.core.state import State
from fake_databricks.core.time_zones import time_zone
from fake_databricks.services.jobs.definition.fields import PERIOD_MS, TRIGGER_FIELDS, TriggerField
from fake_databricks.services.jobs.definition.saved_jobs import Job, Jobs
from fake_databricks.services.jobs.runs_service import Runs
from fake_databricks.services.jobs.scheduling.model import Run

MAX_RUNS_AN_ADVANCE = 10_000
MAX_TASKS_AN_ADVANCE = 200_000
_LEAST_SCHEDULE_GAP_MS = 10_000
_RESTART_DELAY_MS = 60_000
_MAX_DOUBLINGS = 6
_CACHED_CRONS = 1024
_cron = lru_cache(_CACHED_CRONS)(Cron)


@dataclass(frozen=True)
class _JobTrigger:
    """This is a job's trigger that is not paused, with the time at which it will next start a run."""

    field: TriggerField
    settings: Json
    """The value of that field in the job's settings."""
    due: int | None = None
    timer: TimerId | None = None
    failures_in_a_row: int = 0

    @property
    def is_continuous(self) -> bool:
        return self.field == "continuous"

    def first_time_after(self, moment: int) -> int | None:
        """Returns the next time of a schedule or a periodic trigger, or None if there is no more."""
        if self.field == "schedule":
            cron = _cron(self.settings["quartz_cron_expression"])
            return cron.next_after(moment, time_zone(self.settings["timezone_id"]))
        periodic = self.settings["periodic"]
        return int(moment + periodic["interval"] * PERIOD_MS[periodic["unit"]])

    def next_time_after_firing(self, fired: int) -> int | None:
        if self.field == "schedule":
            # The service keeps a gap between two scheduled runs. A time just at the end of the gap is allowed.
            return self.first_time_after(fired + _LEAST_SCHEDULE_GAP_MS - 1)
        return self.first_time_after(fired)


class Triggers:
    """This class keeps a timer for each job that starts by itself. It is a `JobListener` and a `RunListener`."""

    def __init__(self, state: State, jobs: Jobs, runs: Runs, scripts: Scripts, clock: Clock) -> None:
        self._jobs = jobs
        self._runs = runs
        self._scripts = scripts
        self._clock = clock
        self._by_job = state.table("job triggers", int, _JobTrigger)
        self._timer_kind = clock.timer_kind("job trigger", self._fire)

    def job_changed(self, job: Job) -> None:
        """A change that leaves the job's trigger as it was also leaves its next time as it was."""
        field = _active_trigger_field(job.settings)
        current = self._by_job.get(job.job_id)
        if current and current.field == field and current.settings == job.settings[field]:
            return
        self._remove(job)
        if field:
            self._add(job, field)

    def job_deleted(self, job: Job) -> None:
        self._remove(job)

    def before_run_now(self, job: Job) -> None:
        """A continuous job has only one run at a time, so the present one makes way."""
        trigger = self._by_job.get(job.job_id)
        if trigger and trigger.is_continuous:
            self._runs.cancel_all(job.job_id)
            self._by_job[job.job_id] = replace(self._by_job[job.job_id], failures_in_a_row=0)

    def run_ended(self, run: Run, ending: Ending) -> None:
        """A continuous job starts again after a delay, which doubles with each further failure in a row."""
        trigger = self._by_job.get(run.job_id)
        if not trigger or not trigger.is_continuous:
            return
        if ending.result in ("FAILED", "TIMEDOUT"):
            doublings = min(trigger.failures_in_a_row, _MAX_DOUBLINGS)
            failures_in_a_row = trigger.failures_in_a_row + 1
        else:
            doublings = 0
            failures_in_a_row = 0
        due = self._clock.now + _RESTART_DELAY_MS * 2**doublings
        self._set_due(run.job_id, replace(trigger, failures_in_a_row=failures_in_a_row), due)

    def _add(self, job: Job, field: TriggerField) -> None:
        trigger = _JobTrigger(field, job.settings[field])
        now = self._clock.now
        self._set_due(job.job_id, trigger, now if trigger.is_continuous else trigger.first_time_after(now))

    def _remove(self, job: Job) -> None:
        if trigger := self._by_job.pop(job.job_id, None):
            self._clock.cancel(trigger.timer)

    def _set_due(self, job_id: int, trigger: _JobTrigger, due: int | None) -> None:
        self._clock.cancel(trigger.timer)
        timer = None if due is None else self._timer_kind.after(due - self._clock.now, job_id)
        self._by_job[job_id] = replace(trigger, due=due, timer=timer)

    def _fire(self, job_id: int) -> None:
        job = self._jobs.get(job_id)
        trigger = self._by_job[job_id]
        if trigger.is_continuous:
            self._set_due(job_id, trigger, None)
            if not self._runs.history.oldest_first(job_id, active_only=True):
                self._runs.start(job, {}, "CONTINUOUS")
        else:
            self._set_due(job_id, trigger, trigger.next_time_after_firing(self._clock.now))
            self._runs.start(job, {}, "PERIODIC")

    def check_advance(self, target: int) -> str | None:
        """This is an `AdvanceCheck`. It refuses an advance of the clock that could start too many runs or tasks."""
        runs = 0
        tasks = 0
        for job_id, trigger in self._by_job.items():
            job = self._jobs.get(job_id)
            for _ in self._start_times(job, trigger, until=target):
                runs += 1
                tasks += len(job.settings["tasks"])
                if runs > MAX_RUNS_AN_ADVANCE or tasks > MAX_TASKS_AN_ADVANCE:
                    return (
                        f"would start more than {MAX_RUNS_AN_ADVANCE} runs or {MAX_TASKS_AN_ADVANCE} tasks: "
                        "advance by less, or pause a job"
                    )
        return None

    def _start_times(self, job: Job, trigger: _JobTrigger, until: int) -> Iterator[int]:
        """Yields the times at which a job's runs will start. For a continuous job, they are the soonest possible."""
        if trigger.is_continuous:
            cycle = self._least_run_milliseconds(job) + _RESTART_DELAY_MS
            yield from range(trigger.due or self._clock.now, until + 1, cycle)
            return
        due = trigger.due
        while due is not None and due <= until:
            yield due
            due = trigger.next_time_after_firing(due)

    def _least_run_milliseconds(self, job: Job) -> int:
        """A run takes at least as long as its longest task."""
        name = job.settings["name"]
        tags = job.settings.get("tags", {})
        subjects = [
            ScriptSubject(job.job_id, name, tags, (task["task_key"],), parameters=None)
            for task in job.settings["tasks"]
        ]
        return max(self._scripts.least_milliseconds(subject) for subject in subjects)


def _active_trigger_field(settings: Json) -> TriggerField | None:
    """Returns the field of a job's settings by which the clock starts the job, if the clock does."""
    if not settings.get("tasks"):
        return None
    for field in TRIGGER_FIELDS:
        if field in settings and settings[field]["pause_status"] == "UNPAUSED":
            waits_for_an_event = field == "trigger" and "periodic" not in settings[field]
            return None if waits_for_an_event else field
    return None
