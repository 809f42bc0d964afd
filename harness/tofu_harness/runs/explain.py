"""What a run's replies tell a person who waits: why it is queued, what it printed, why it failed."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from databricks.sdk.service.jobs import JobsAPI

from fake_databricks.core.json_objects import Json
from tofu_harness.runs.sdk_client import CALL_FAILED

TAIL_LINES = 30
_FINAL = ("TERMINATED", "SKIPPED", "INTERNAL_ERROR")
_NOT_AT_FAULT = ("SUCCESS", "EXCLUDED", "DISABLED", "UPSTREAM_FAILED", "UPSTREAM_CANCELED")
_DBT_SUMMARY = re.compile(r"Done\. PASS=.*")

Clean = Callable[[str], str]


def life_cycle(run: Json) -> str:
    return str(run.get("state", {}).get("life_cycle_state") or run.get("status", {}).get("state") or "UNKNOWN")


def result(run: Json) -> str | None:
    """None while the run is going."""
    if life_cycle(run) not in _FINAL:
        return None
    code = run.get("status", {}).get("termination_details", {}).get("code")
    return str(run.get("state", {}).get("result_state") or ("state" not in run and code) or life_cycle(run))


def message(run: Json) -> str:
    details = run.get("status", {}).get("termination_details", {})
    return str(run.get("state", {}).get("state_message") or details.get("message") or "")


def queue_reason(jobs: JobsAPI, run: Json) -> str:
    details = run.get("status", {}).get("queue_details", {})
    if reason := details.get("message") or run.get("state", {}).get("queue_reason"):
        return str(reason)
    with suppress(*CALL_FAILED):
        for other in jobs.list_runs(job_id=run["job_id"], active_only=True):
            has_id = type(other.run_id) is int and other.run_id > 0
            if has_id and other.run_id != run["run_id"] and life_cycle(other.as_dict()) != "QUEUED":
                return f"run {other.run_id} of this job is ahead of it"
        return "it waits for the workspace's limit on tasks that run at once (Free Edition allows 5)"
    return "the service gives no reason"


def dbt_summaries(jobs: JobsAPI, run: Json, clean: Clean) -> Iterator[str]:
    for task in _latest_attempts(run):
        if "dbt_task" in task:
            with suppress(*CALL_FAILED):
                yield from _DBT_SUMMARY.findall(clean(jobs.get_run_output(task["run_id"]).logs or ""))[-1:]


def failures(jobs: JobsAPI, run: Json, clean: Clean) -> Iterator[str]:
    for task in _latest_attempts(run):
        if result(task) in (None, *_NOT_AT_FAULT):
            continue
        heading = f"task {task.get('task_key')} ended {result(task)}"
        try:
            output = jobs.get_run_output(task["run_id"])
        except CALL_FAILED as error:
            yield f"{heading}: {message(task)} (its output cannot be read: {error})"
            continue
        yield f"{heading}: {output.error or message(task)}"
        # Cleaned before it is cut, so that no part of a credential survives the cut.
        lines = clean(output.logs or output.error_trace or "").rstrip().splitlines()
        yield from (f"  | {line}" for line in lines[-TAIL_LINES:])


def _latest_attempts(run: Json) -> list[Json]:
    in_order = sorted(run.get("tasks", ()), key=lambda task: task.get("attempt_number", 0))
    return list({task.get("task_key"): task for task in in_order}.values())
