"""Starts runs as the clock moves: schedules, periodic triggers and continuous jobs."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from fake_databricks.control.clock import ControlledClock
from fake_databricks.control.scripts import Scripts, Subject
from fake_databricks.core.clock import Timer
from fake_databricks.core.cron import Cron
from fake_databricks.core.json_objects import Json, pick
from fake_databricks.core.time_zones import time_zone
from fake_databricks.services.jobs.definition.saved_jobs import Job, Jobs
from fake_databricks.services.jobs.definition.validation import PERIOD_MS
from fake_databricks.services.jobs.runs_service import Runs
from fake_databricks.services.jobs.scheduling.model import Run

MAX_RUNS_AN_ADVANCE = 10_000
MAX_TASKS_AN_ADVANCE = 200_000
_LEAST_GAP_MS = 10_000
_RESTART_MS = 60_000
_MOST_DOUBLINGS = 6


@dataclass
class _Armed:
    settings: Json
    cron: Cron | None = None
    timer: Timer | None = None
    due: int | None = None
    failures: int = 0

    def next_after(self, moment: int) -> int | None:
        if self.cron:
            return self.cron.next_after(moment, time_zone(self.settings["schedule"]["timezone_id"]))
        periodic = self.settings["trigger"]["periodic"]
        return int(moment + periodic["interval"] * PERIOD_MS[periodic["unit"]])

    def following(self, fired: int) -> int | None:
        return self.next_after(fired + _LEAST_GAP_MS - 1 if self.cron else fired)


class Triggers:
    def __init__(self, jobs: Jobs, runs: Runs, scripts: Scripts, clock: ControlledClock) -> None:
        self._runs = runs
        self._scripts = scripts
        self._clock = clock
        self._armed: dict[Job, _Armed] = {}
        jobs.on_change.append(self._job_changed)
        jobs.on_delete.insert(0, self._disarm)
        runs.scheduler.on_end.append(self._run_ended)
        runs.before_run_now.append(self._make_way)
        clock.objections.append(self._too_many_runs)

    def _disarm(self, job: Job) -> None:
        if (armed := self._armed.pop(job, None)) and armed.timer:
            armed.timer.cancel()

    def _job_changed(self, job: Job) -> None:
        """A change that leaves the trigger alone leaves its next time alone."""
        settings = pick(job.settings, "schedule", "trigger", "continuous") if job.settings.get("tasks") else {}
        if job in self._armed and self._armed[job].settings == settings:
            return
        self._disarm(job)
        for kind, trigger in settings.items():
            if trigger["pause_status"] == "UNPAUSED" and (kind != "trigger" or "periodic" in trigger):
                armed = self._armed[job] = _Armed(
                    settings, Cron(trigger["quartz_cron_expression"]) if kind == "schedule" else None
                )
                now = self._clock.now
                self._set(job, now if kind == "continuous" else armed.next_after(now))

    def _set(self, job: Job, due: int | None) -> None:
        armed = self._armed[job]
        if armed.timer:
            armed.timer.cancel()
        armed.due = due
        armed.timer = None if due is None else self._clock.after(due - self._clock.now, partial(self._fire, job))

    def _fire(self, job: Job) -> None:
        armed = self._armed[job]
        if "continuous" not in armed.settings:
            self._set(job, armed.following(self._clock.now))
            self._runs.start(job, {}, "PERIODIC")
            return
        self._set(job, None)
        if not self._runs.history.oldest_first(job.job_id, active_only=True):
            self._runs.start(job, {}, "CONTINUOUS")

    def _run_ended(self, run: Run) -> None:
        if (armed := self._armed.get(run.job)) and "continuous" in armed.settings:
            armed.failures = armed.failures + 1 if run.ending and run.ending.result in ("FAILED", "TIMEDOUT") else 0
            self._set(run.job, self._clock.now + _RESTART_MS * 2 ** min(max(armed.failures - 1, 0), _MOST_DOUBLINGS))

    def _make_way(self, job: Job) -> None:
        if (armed := self._armed.get(job)) and "continuous" in armed.settings:
            self._runs.cancel_all(job.job_id)
            armed.failures = 0

    def _starts(self, job: Job, armed: _Armed) -> Iterator[int]:
        """For a continuous job, the soonest that its runs could start."""
        if "continuous" in armed.settings:
            subject = Subject(job.job_id, job.settings["name"], job.settings.get("tags", {}), (), None)
            tasks = (subject._replace(task_keys=(task["task_key"],)) for task in job.settings["tasks"])
            yield from itertools.count(
                armed.due or self._clock.now, _RESTART_MS + max(map(self._scripts.least_milliseconds, tasks))
            )
        due = armed.due
        while due is not None:
            yield due
            due = armed.following(due)

    def _too_many_runs(self, target: int) -> str | None:
        runs = tasks = 0
        for job, armed in self._armed.items():
            for _ in itertools.takewhile(target.__ge__, self._starts(job, armed)):
                runs, tasks = runs + 1, tasks + len(job.settings["tasks"])
                if runs > MAX_RUNS_AN_ADVANCE or tasks > MAX_TASKS_AN_ADVANCE:
                    return (
                        f"would start more than {MAX_RUNS_AN_ADVANCE} runs or {MAX_TASKS_AN_ADVANCE} tasks: "
                        "advance by less, or pause a job"
                    )
        return None
