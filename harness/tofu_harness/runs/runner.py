"""Starts one run of a job, waits for it and reports it. Its only writes are run-now and cancel."""

import itertools
import re
import signal
import uuid
from collections.abc import Callable, Mapping
from typing import NamedTuple

from databricks.sdk.service.jobs import JobsAPI, QueueSettings

from fake_databricks.core import masking
from fake_databricks.core.json_objects import Json
from tofu_harness.runs import explain
from tofu_harness.runs.jobs import DeployedJob
from tofu_harness.runs.outcome import Outcome
from tofu_harness.runs.sdk_client import CALL_FAILED
from tofu_harness.runs.selection import Selected
from tofu_harness.runs.time_limit import SETTING, duration, time_limit_seconds
from tofu_harness.runs.wait_clock import WaitClock

START_TRIES = 3
READ_TRIES = 5
_LONGEST_PAUSE_STEPS = 10
_REMINDER_SECONDS = 60


class _GaveUp(Exception):
    def __init__(self, result: str, reason: str) -> None:
        super().__init__(reason)
        self.result = result


class Builder(NamedTuple):
    """`environment` has the cap, and the credentials to mask."""

    jobs: JobsAPI
    pace: WaitClock
    environment: Mapping[str, str]

    def run(
        self, build: Selected, say: Callable[[str], None] = lambda _: None, *, full_refresh: bool = False
    ) -> Outcome:
        if isinstance(build.job, str):
            say(build.job)
            return Outcome(build.name, "NO_JOB", lines=[build.job])
        return _Run(self, build.job, say).outcome(full_refresh, build.allows_full_refresh)


class _Run:
    def __init__(self, builder: Builder, job: DeployedJob, say: Callable[[str], None]) -> None:
        self._jobs, self._pace, self._environment = builder
        self._job = job
        self._print = say
        self._lines: list[str] = []
        self._run_id = 0
        self._page = job.url
        self._cap = time_limit_seconds(job, self._environment, self._say)
        self._started = self._pace.now()

    def outcome(self, full_refresh: bool, allows_full_refresh: bool) -> Outcome:
        try:
            if full_refresh and not allows_full_refresh and not self._is_first():
                raise _GaveUp(
                    "REFUSED", "not started: the build sets properties.full_refresh to false, and has run before"
                )
            result = self._build(full_refresh)
        except _GaveUp as stop:
            result = stop.result
            self._say(str(stop))
        outcome = Outcome(self._job.name, result, self._run_id or None, self._page, self._lines)
        if not outcome.ok:
            self._say(f"see {self._page}")
        return outcome

    def _is_first(self) -> bool:
        try:
            return not any(self._jobs.list_runs(job_id=self._job.job_id, limit=1))
        except CALL_FAILED as error:
            raise _GaveUp("REFUSED", f"not started: cannot tell whether the build has run before: {error}") from None

    def _build(self, full_refresh: bool) -> str:
        if self._job.continuous:
            raise _GaveUp("CONTINUOUS", "not started: the job is continuous, so it runs by itself")
        if self._pace.signal:
            raise _GaveUp("SKIPPED", "not started: interrupted")
        self._run_id = self._start(full_refresh)
        run = self._wait()
        result = explain.result(run) or ""
        details = explain.dbt_summaries if result == "SUCCESS" else explain.failures
        for line in details(self._jobs, run, self._clean):
            self._say(line)
        return result

    def _clean(self, text: str) -> str:
        return masking.clean(text, self._environment)

    def _say(self, text: str) -> None:
        for line in self._clean(text).splitlines():
            self._lines.append(line)
            self._print(line)

    @property
    def _elapsed(self) -> float:
        return self._pace.now() - self._started

    def _pause(self, steps: int, error: Exception | None = None) -> None:
        seconds = max(min(steps, _LONGEST_PAUSE_STEPS) * self._pace.step, getattr(error, "retry_after_secs", 0) or 0)
        self._pace.sleep(max(min(seconds, self._cap - self._elapsed), 0))

    def _start(self, full_refresh: bool) -> int:
        """Every try has the one token, so a reply that is lost cannot give a second run."""
        token, queue = str(uuid.uuid4()), QueueSettings(enabled=True)
        commands = self._refreshing_commands() if full_refresh else None
        for attempt in range(1, START_TRIES + 1):
            try:
                started = self._jobs.run_now(
                    self._job.job_id, idempotency_token=token, queue=queue, dbt_commands=commands
                )
                return int(started.run_id)
            except CALL_FAILED as error:
                self._say(f"run-now failed (try {attempt} of {START_TRIES}): {error}")
                if attempt < START_TRIES:
                    self._pause(attempt, error)
        raise _GaveUp("NOT_STARTED", "no run was confirmed; the job's page shows whether one started")

    def _refreshing_commands(self) -> list[str] | None:
        """A run's `dbt_commands` go to all of its dbt tasks, so those must agree."""
        if len(self._job.dbt_commands) > 1:
            raise _GaveUp("REFUSED", "not started: a full refresh would give the job's different dbt tasks one command")
        return [_refreshing(command) for commands in self._job.dbt_commands for command in commands] or None

    def _wait(self) -> Json:
        shown, shown_at = "", 0.0
        for reads in itertools.count(1):
            elapsed, run = self._elapsed, self._read()
            if not shown:
                self._page = run.get("run_page_url") or self._page
                self._say(f"run {self._run_id}: {self._page}")
            if result := explain.result(run):
                reason = explain.message(run) if result != "SUCCESS" else ""
                self._say(f"{result} after {duration(elapsed)}" + (f": {reason}" if reason else ""))
                break
            if (state := explain.life_cycle(run)) != shown or elapsed - shown_at >= _REMINDER_SECONDS:
                reason = f": {explain.queue_reason(self._jobs, run)}" if state == "QUEUED" else ""
                self._say(f"{'still ' * (state == shown)}{state} at {duration(elapsed)}{reason}")
                shown, shown_at = state, elapsed
            self._cancel_if_due()
            self._pause(reads)
        return run

    def _read(self) -> Json:
        for attempt in range(1, READ_TRIES + 1):
            try:
                return self._jobs.get_run(self._run_id).as_dict()
            except CALL_FAILED as error:
                self._say(f"cannot read run {self._run_id} (try {attempt} of {READ_TRIES}): {error}")
                if attempt < READ_TRIES:
                    self._cancel_if_due()
                    self._pause(attempt, error)
        raise _GaveUp("UNKNOWN", f"run {self._run_id} may still be going; it was not cancelled")

    def _cancel_if_due(self) -> None:
        """A signal ends the pause and is acted on after the next read, so a run that has ended is left alone."""
        if self._pace.signal:
            result, reason = "CANCELED", f"stopped by {signal.Signals(self._pace.signal).name}"
        elif self._elapsed >= self._cap:
            result, reason = "TIMEDOUT", f"no end within {duration(self._cap)} ({SETTING} sets this cap)"
        else:
            return
        try:
            self._jobs.cancel_run(self._run_id)
        except CALL_FAILED as error:
            raise _GaveUp(result, f"{reason}, and the cancel failed, so the run may still be going: {error}") from None
        raise _GaveUp(result, f"{reason}: cancelled run {self._run_id}")


def _refreshing(command: str) -> str:
    rebuilds = re.match(r"\s*dbt\s+(build|run|seed)\b", command) and "--full-refresh" not in command.split()
    return f"{command} --full-refresh" if rebuilds else command
