"""This module starts one run of a job, waits for it and reports on it. Its only writes are run-now and cancel."""

import logging
import re
import signal
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NoReturn

from databricks.sdk.errors.base import DatabricksError
from databricks.sdk.service.jobs import JobsAPI, QueueSettings

from fake_databricks.core import masking
from fake_databricks.core.json_objects import Json
from tofu_harness.runs import explain
from tofu_harness.runs.jobs import DeployedJob
from tofu_harness.runs.outcome import BuildResult, KnownResult, Outcome
from tofu_harness.runs.sdk_client import CALL_FAILED
from tofu_harness.runs.selection import MissingJob, SelectedBuild
from tofu_harness.runs.time_limit import TIME_LIMIT_VARIABLE, format_duration, time_limit_seconds
from tofu_harness.runs.wait_clock import WaitClock

logger = logging.getLogger(__name__)

START_TRIES = 3
READ_TRIES = 5
_MAX_PAUSE_INTERVALS = 10
_REMINDER_SECONDS = 60
_REFRESHABLE_COMMAND = re.compile(r"\s*dbt\s+(build|run|seed)\b")


@dataclass(frozen=True)
class BuildRunner:
    """A build runner runs builds in one workspace, each to its end."""

    jobs: JobsAPI
    clock: WaitClock
    environment: Mapping[str, str]
    """These variables may set the time limit. The credentials among them are masked in every report."""

    def run(
        self, build: SelectedBuild, on_line: Callable[[str], None] = lambda line: None, *, full_refresh: bool = False
    ) -> Outcome:
        """Runs a build and returns how it ended. `on_line` is given each line of the report as it is written."""
        if isinstance(build.job, MissingJob):
            on_line(build.job.reason)
            return Outcome(build.name, "NO_JOB", lines=[build.job.reason])
        run = _BuildRun(self, build.job, on_line)
        return run.run_to_end(full_refresh=full_refresh, allows_full_refresh=build.allows_full_refresh)


class _GaveUp(Exception):
    """This ends a build whose run is not started, or is not waited for any longer."""

    def __init__(self, result: KnownResult, reason: str) -> None:
        super().__init__(reason)
        self.result = result


class _BuildRun:
    """A build run follows one run of a job, from the call that starts it to its last line of output."""

    def __init__(self, builder: BuildRunner, job: DeployedJob, on_line: Callable[[str], None]) -> None:
        self._jobs = builder.jobs
        self._clock = builder.clock
        self._environment = builder.environment
        self._job = job
        self._on_line = on_line
        self._lines: list[str] = []
        self._run_id: int | None = None
        self._page = job.url
        self._time_limit = time_limit_seconds(job, self._environment, warn=self._report)
        self._started_at = self._clock.now()

    def run_to_end(self, *, full_refresh: bool, allows_full_refresh: bool) -> Outcome:
        result: BuildResult
        try:
            if full_refresh and not allows_full_refresh:
                self._require_first_run()
            self._run_id = self._start(full_refresh=full_refresh)
            result = self._wait(self._run_id)
        except _GaveUp as gave_up:
            result = gave_up.result
            self._report(str(gave_up))
        outcome = Outcome(self._job.name, result, self._run_id, self._page, self._lines)
        if not outcome.ok:
            self._report(f"see {self._page}")  # The outcome holds the same list, so it has this line too.
        return outcome

    def _require_first_run(self) -> None:
        """A build that forbids a full refresh still allows one as its first run, when there is no data to lose."""
        try:
            has_run_before = any(self._jobs.list_runs(job_id=self._job.job_id, limit=1))
        except CALL_FAILED as error:
            raise _GaveUp("REFUSED", f"not started: cannot tell whether the build has run before: {error}") from None
        if has_run_before:
            raise _GaveUp("REFUSED", "not started: the build sets properties.full_refresh to false, and has run before")

    def _start(self, *, full_refresh: bool) -> int:
        """Starts the run and returns its id."""
        if self._job.continuous:
            raise _GaveUp("CONTINUOUS", "not started: the job is continuous, so it runs by itself")
        if self._clock.stop_signal:
            raise _GaveUp("SKIPPED", "not started: interrupted")
        dbt_commands = self._full_refresh_commands() if full_refresh else None
        # Every try sends the same token, so a reply that is lost cannot lead to a second run.
        token = str(uuid.uuid4())
        logger.info("starting job %s, and waiting up to %s", self._job.job_id, format_duration(self._time_limit))
        for attempt in range(1, START_TRIES + 1):
            try:
                started = self._jobs.run_now(
                    self._job.job_id,
                    idempotency_token=token,
                    queue=QueueSettings(enabled=True),
                    dbt_commands=dbt_commands,
                )
                return int(started.run_id)
            except CALL_FAILED as error:
                self._report(f"run-now failed (try {attempt} of {START_TRIES}): {error}")
                if attempt < START_TRIES:
                    self._pause(attempt, at_least=_retry_after_seconds(error))
        raise _GaveUp("NOT_STARTED", "no run was confirmed; the job's page shows whether one started")

    def _full_refresh_commands(self) -> list[str] | None:
        """A run's `dbt_commands` replace those of all its dbt tasks, so the tasks must have the same ones."""
        if not self._job.dbt_commands:
            return None
        if len(self._job.dbt_commands) > 1:
            raise _GaveUp("REFUSED", "not started: a full refresh would give the job's different dbt tasks one command")
        [commands] = self._job.dbt_commands
        return [_with_full_refresh(command) for command in commands] or None

    def _wait(self, run_id: int) -> BuildResult:
        """Reads the run until it ends. Each new state is reported, and one that lasts is repeated every minute."""
        reported_state = None
        reported_at = 0.0
        reads = 0
        while True:
            elapsed = self._elapsed_seconds()
            run = self._read(run_id)
            reads += 1
            if reads == 1:
                self._page = run.get("run_page_url") or self._page
                self._report(f"run {run_id}: {self._page}")
            if result := explain.result_of(run):
                self._report_end(run, result, elapsed)
                return result
            state = explain.life_cycle_state(run)
            if state != reported_state or elapsed - reported_at >= _REMINDER_SECONDS:
                self._report_progress(run, elapsed, is_reminder=state == reported_state)
                reported_state = state
                reported_at = elapsed
            self._cancel_if_due(run_id)
            self._pause(reads)

    def _read(self, run_id: int) -> Json:
        for attempt in range(1, READ_TRIES + 1):
            try:
                return self._jobs.get_run(run_id).as_dict()
            except CALL_FAILED as error:
                self._report(f"cannot read run {run_id} (try {attempt} of {READ_TRIES}): {error}")
                if attempt < READ_TRIES:
                    self._cancel_if_due(run_id)
                    self._pause(attempt, at_least=_retry_after_seconds(error))
        raise _GaveUp("UNKNOWN", f"run {run_id} may still be going; it was not cancelled")

    def _cancel_if_due(self, run_id: int) -> None:
        """This is called after a read and not after a pause, so that a run that has just ended is left alone."""
        if self._clock.stop_signal:
            self._cancel(run_id, "CANCELED", f"stopped by {signal.Signals(self._clock.stop_signal).name}")
        if self._elapsed_seconds() >= self._time_limit:
            reason = f"no end within {format_duration(self._time_limit)} ({TIME_LIMIT_VARIABLE} sets this cap)"
            self._cancel(run_id, "TIMEDOUT", reason)

    def _cancel(self, run_id: int, result: KnownResult, reason: str) -> NoReturn:
        try:
            self._jobs.cancel_run(run_id)
        except CALL_FAILED as error:
            raise _GaveUp(result, f"{reason}, and the cancel failed, so the run may still be going: {error}") from None
        raise _GaveUp(result, f"{reason}: cancelled run {run_id}")

    def _elapsed_seconds(self) -> float:
        return self._clock.now() - self._started_at

    def _pause(self, intervals: int, *, at_least: float = 0) -> None:
        """Pauses for some poll intervals, or for `at_least` seconds if that is longer, but not past the time limit."""
        seconds = max(min(intervals, _MAX_PAUSE_INTERVALS) * self._clock.poll_interval, at_least)
        seconds_left = max(self._time_limit - self._elapsed_seconds(), 0)
        self._clock.sleep(min(seconds, seconds_left))

    def _report_progress(self, run: Json, elapsed: float, *, is_reminder: bool) -> None:
        state = explain.life_cycle_state(run)
        line = f"{state} at {format_duration(elapsed)}"
        if is_reminder:
            line = f"still {line}"
        if state == "QUEUED":
            line += f": {explain.queue_reason(self._jobs, run)}"
        self._report(line)

    def _report_end(self, run: Json, result: BuildResult, elapsed: float) -> None:
        headline = f"{result} after {format_duration(elapsed)}"
        if result == "SUCCESS":
            details = explain.dbt_summaries(self._jobs, run, self._environment)
        else:
            details = explain.failures(self._jobs, run, self._environment)
            if message := explain.state_message(run):
                headline += f": {message}"
        self._report(headline)
        for line in details:
            self._report(line)

    def _report(self, text: str) -> None:
        for line in masking.clean(text, self._environment).splitlines():
            self._lines.append(line)
            self._on_line(line)


def _retry_after_seconds(error: Exception) -> int:
    """Returns the pause that the service asked for in a refusal, or 0."""
    if isinstance(error, DatabricksError):
        return error.retry_after_secs or 0
    return 0


def _with_full_refresh(command: str) -> str:
    if _REFRESHABLE_COMMAND.match(command) and "--full-refresh" not in command.split():
        return f"{command} --full-refresh"
    return command
