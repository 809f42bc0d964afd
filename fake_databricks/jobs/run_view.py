"""A run, a task's attempt and its output as the API shows them."""

from fake_databricks.errors import InvalidParameter
from fake_databricks.identity import ADMIN
from fake_databricks.jobs import endings
from fake_databricks.jobs.job_view import page_arrays
from fake_databricks.jobs.run_request import legacy_parameters
from fake_databricks.jobs.runs import Attempt, Run
from fake_databricks.shapes import Json, pick, present

MAX_OUTPUT = 5 * 2**20
_PAGED = ("tasks", "job_clusters", "job_parameters")
_MESSAGES = {"PENDING": "Waiting for cluster", "RUNNING": "In run"}
_PHASES = {"setup_duration": "PENDING", "execution_duration": "RUNNING", "cleanup_duration": "TERMINATING"}


def _states(item: Run | Attempt) -> Json:
    if ending := item.ending:
        state = present(life_cycle_state=ending.life_cycle, result_state=ending.result, state_message=ending.message)
        details = {"code": ending.code, "type": ending.type, "message": ending.message}
        return {
            "state": state | {"user_cancelled_or_timedout": ending.result in ("CANCELED", "TIMEDOUT")},
            "status": {"state": "TERMINATED", "termination_details": details},
        }
    run = item if isinstance(item, Run) else item.run
    state = present(
        life_cycle_state=item.state,
        state_message=_MESSAGES.get(item.state, ""),
        queue_reason=run.queue_reason if item.state == "QUEUED" else None,
        user_cancelled_or_timedout=False,
    )
    return {"state": state, "status": {"state": "WAITING" if item.state == "WAITING_FOR_RETRY" else item.state}}


def _progress(item: Run | Attempt, job_id: int, url: str) -> Json:
    return _states(item) | {
        "run_id": item.run_id,
        "run_page_url": f"{url}/jobs/{job_id}/runs/{item.run_id}",
        "start_time": item.start_time,
        "end_time": item.end_time,
    }


def _phases(attempt: Attempt | None) -> Json:
    return {name: attempt.spent.get(state, 0) // 1000 * 1000 if attempt else 0 for name, state in _PHASES.items()}


def _task_entry(attempt: Attempt, url: str) -> Json:
    task = {key: value for key, value in attempt.task.items() if key != "disabled"}
    return (
        task | _progress(attempt, attempt.run.job.job_id, url) | _phases(attempt) | {"attempt_number": attempt.number}
    )


def _shared(run: Run) -> Json:
    overrides = run.request.get("job_parameters", {})
    declared = {parameter["name"]: parameter.get("default") for parameter in run.settings.get("parameters", ())}
    return present(
        job_id=run.job.job_id,
        job_run_id=run.run_id,
        creator_user_name=ADMIN,
        run_type="JOB_RUN",
        trigger="ONE_TIME",
        format="MULTI_TASK",
        overriding_parameters=legacy_parameters(run.request) or None,
        job_parameters=[
            present(name=name, default=declared.get(name), value=overrides.get(name)) for name in declared | overrides
        ],
    )


def summary(run: Run, url: str) -> Json:
    only_task = next(iter(run.attempts.values()))[-1] if len(run.attempts) == 1 else None
    own = present(
        run_name=run.settings["name"],
        number_in_job=run.run_id,
        original_attempt_run_id=run.run_id,
        run_duration=run.end_time - run.start_time if run.ending else 0,
        queue_duration=run.queue_duration or None,
    )
    return _shared(run) | own | _progress(run, run.job.job_id, url) | _phases(only_task)


def show(item: Run | Attempt, url: str, version: str, token: str | None = None, *, only_latest: bool = False) -> Json:
    if isinstance(item, Attempt):
        return _show_attempt(item, url)
    attempts = [item.latest(key) for key in item.attempts] if only_latest else item.all_attempts()
    shown, next_token = (
        summary(item, url) | pick(item.settings, "job_clusters", "git_source") | {"tasks": attempts},
        None,
    )
    if version == "2.2":
        shown, next_token = page_arrays(shown, _PAGED, token)
    tasks = [_task_entry(attempt, url) for attempt in shown.pop("tasks", ())]
    return shown | present(tasks=tasks, next_page_token=next_token)


def _show_attempt(attempt: Attempt, url: str) -> Json:
    run = attempt.run
    own = {
        "run_name": attempt.key,
        "task_key": attempt.key,
        "parent_run_id": run.run_id,
        "number_in_job": attempt.run_id,
        "attempt_number": attempt.number,
        "original_attempt_run_id": run.attempts[attempt.key][0].run_id,
        "tasks": [_task_entry(attempt, url)],
    }
    retry = {"trigger": "RETRY"} if attempt.number else {}
    return _shared(run) | own | retry | _progress(attempt, run.job.job_id, url) | _phases(attempt)


def output(item: Run | Attempt, url: str, version: str) -> Json:
    if isinstance(item, Run):
        if version != "2.0" or len(item.attempts) != 1:
            raise InvalidParameter(
                "Retrieving the output of runs with multiple tasks is not supported. "
                "Please retrieve the output of each individual task run instead."
            )
        item = item.all_attempts()[-1]
    return {"metadata": _show_attempt(item, url)} | _results(item)


def _results(attempt: Attempt) -> Json:
    ending, play = attempt.ending, attempt.play
    if ending is endings.UPSTREAM_FAILED:
        reason = "The task was skipped because not all its dependencies were executed and succeeded."
        return {"error": f"Run result unavailable: {reason}"}
    if not ending or not play:
        return {}
    results: Json = {}
    if ending.failed and ending.result != "CANCELED":
        results = present(error=play.error or ending.message, error_trace=play.error_trace)
    if "notebook_task" in attempt.task:
        value = None if ending.failed else play.exit_value
        exited = {} if value is None else {"result": value[:MAX_OUTPUT], "truncated": len(value) > MAX_OUTPUT}
        return results | {"notebook_output": exited}
    logs = play.logs or ""
    return results | {"logs": logs[-MAX_OUTPUT:], "logs_truncated": len(logs) > MAX_OUTPUT}
