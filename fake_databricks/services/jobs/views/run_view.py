"""A run and a task's attempt as the API shows them."""

from collections import Counter
from typing import NamedTuple

from fake_databricks.control.endings import Ending
from fake_databricks.core.json_objects import Json, pick, without_empty
from fake_databricks.services.jobs.definition.defaults import CLUSTER_FIELDS, all_tasks, is_serverless
from fake_databricks.services.jobs.definition.parameters import kind_of, legacy_parameters
from fake_databricks.services.jobs.scheduling.control_flow import inputs_of
from fake_databricks.services.jobs.scheduling.model import Attempt, Run, run_of
from fake_databricks.services.jobs.views.job_view import page_arrays

_PAGED = ("tasks", "job_clusters", "job_parameters", "repair_history", "iterations")
_MESSAGES = {"PENDING": "Waiting for cluster", "RUNNING": "In run"}
_PHASES = {"setup_duration": "PENDING", "execution_duration": "RUNNING", "cleanup_duration": "TERMINATING"}


class Asked(NamedTuple):
    url: str
    version: str
    page_token: str | None = None
    only_latest: bool = False
    include_history: bool = False
    include_resolved_values: bool = False


def _final_states(ending: Ending) -> Json:
    state = without_empty(life_cycle_state=ending.life_cycle, result_state=ending.result, state_message=ending.message)
    details = {"code": ending.code, "type": ending.type, "message": ending.message}
    return {
        "state": state | {"user_cancelled_or_timedout": ending.result in ("CANCELED", "TIMEDOUT")},
        "status": {"state": "TERMINATED", "termination_details": details},
    }


def states(item: Run | Attempt) -> Json:
    if item.ending:
        return _final_states(item.ending)
    source = item.shows if isinstance(item, Run) else item
    state = without_empty(
        life_cycle_state=item.state,
        # Dagster takes TERMINATING as final, and reads the result there.
        result_state=source.played.ending.result if source and item.state == "TERMINATING" else None,
        state_message=(source and source.message) or _MESSAGES.get(item.state, ""),
        queue_reason=run_of(item).queue_reason if item.state == "QUEUED" else None,
        user_cancelled_or_timedout=False,
    )
    return {"state": state, "status": {"state": "WAITING" if item.state == "WAITING_FOR_RETRY" else item.state}}


def _progress(item: Run | Attempt, url: str) -> Json:
    return states(item) | {
        "run_id": item.run_id,
        "run_page_url": f"{url}/jobs/{run_of(item).job.job_id}/runs/{item.run_id}",
        "start_time": item.start_time,
        "end_time": item.end_time,
    }


def _phases(attempt: Attempt | None) -> Json:
    return {name: attempt.spent.get(state, 0) // 1000 * 1000 if attempt else 0 for name, state in _PHASES.items()}


def _performance_target(run: Run) -> str:
    return str((run.settings | run.request).get("performance_target", "PERFORMANCE_OPTIMIZED"))


def _compute(attempt: Attempt) -> Json:
    task = attempt.task
    if is_serverless(task):
        return {"effective_performance_target": _performance_target(attempt.run)}
    if not attempt.started or not task.keys() & CLUSTER_FIELDS:
        return {}
    owner = attempt.run if "job_cluster_key" in task else attempt
    cluster_id = task.get("existing_cluster_id") or f"0101-{owner.run_id % 10**6:06}-{owner.run_id:x}"[:20]
    return {"cluster_instance": {"cluster_id": cluster_id, "spark_context_id": str(owner.run_id)}}


def _loop_statistics(loop: Attempt) -> Json:
    latest = [series[-1] for series in loop.iterations]
    ended = [attempt.ending for attempt in latest if attempt.ending]
    errors = Counter(
        (each.played.error or each.ending.message, each.ending.error_code)
        for each in latest
        if each.ending and each.ending.failed
    )
    counts = {
        "total": len(inputs_of(loop)) if latest else 0,
        "scheduled": len(latest),
        "active": len(latest) - len(ended),
        "completed": len(ended),
        "succeeded": len(ended) - errors.total(),
        "failed": errors.total(),
    }
    messages = [
        {"count": count, "error_message": text, "termination_category": code} for (text, code), count in errors.items()
    ]
    return without_empty(
        task_run_stats={f"{name}_iterations": count for name, count in counts.items()}, error_message_stats=messages
    )


def _task_entry(attempt: Attempt, url: str) -> Json:
    task = {key: value for key, value in attempt.task.items() if key != "disabled"}
    if attempt.outcome:
        task["condition_task"] = task["condition_task"] | {"outcome": attempt.outcome}
    if "for_each_task" in task and attempt.started:
        task["for_each_task"] = task["for_each_task"] | {"stats": _loop_statistics(attempt)}
    return task | _progress(attempt, url) | _phases(attempt) | _compute(attempt) | {"attempt_number": attempt.number}


def _shared(run: Run) -> Json:
    overrides = run.request.get("job_parameters", {})
    declared = {parameter["name"]: parameter.get("default") for parameter in run.settings.get("parameters", ())}
    return without_empty(
        job_id=run.job.job_id,
        job_run_id=run.run_id,
        creator_user_name=run.creator,
        run_type=run_type(run),
        trigger=run.trigger,
        trigger_info={"run_id": run.caller.run_id} if run.caller else None,
        schedule=run.settings.get("schedule") if run.trigger == "PERIODIC" else None,
        format="MULTI_TASK",
        overriding_parameters=legacy_parameters(run.request) or None,
        job_parameters=[
            without_empty(name=name, default=declared.get(name), value=overrides.get(name))
            for name in declared | overrides
        ],
    )


def run_type(run: Run) -> str:
    return "JOB_RUN" if run.job.saved else "SUBMIT_RUN"


def summary(run: Run, url: str) -> Json:
    only_task = next(iter(run.attempts.values()))[-1] if len(run.attempts) == 1 else None
    own = without_empty(
        run_name=run.settings["name"],
        number_in_job=run.run_id,
        original_attempt_run_id=run.run_id,
        run_duration=run.end_time - run.start_time if run.ending else 0,
        queue_duration=run.queue_duration or None,
        effective_performance_target=_performance_target(run)
        if any(map(is_serverless, all_tasks(run.settings)))
        else None,
    )
    return _shared(run) | own | _progress(run, url) | _phases(only_task)


def _repair_history(run: Run) -> list[Json]:
    passes = [(each.start_time, each.end_time, _final_states(each.ending), each.attempts) for each in run.passes]
    passes.append((run.pass_start, run.end_time, states(run), run.created))
    return [
        without_empty(type="REPAIR" if repair_id else "ORIGINAL", id=repair_id, start_time=start, end_time=end)
        | shown
        | {"task_run_ids": [attempt.run_id for attempt in attempts if not attempt.loop]}
        for repair_id, (start, end, shown, attempts) in zip([None, *run.repairs], passes, strict=True)
    ]


def _whole_run(run: Run, asked: Asked) -> Json:
    attempts = [run.latest(key) for key in run.attempts] if asked.only_latest else run.all_attempts()
    history = _repair_history(run) if asked.include_history else None
    return (
        summary(run, asked.url)
        | pick(run.settings, "job_clusters", "git_source")
        | without_empty(tasks=attempts, repair_history=history)
    )


def _task_run(attempt: Attempt, asked: Asked) -> Json:
    own = without_empty(
        run_name=attempt.key,
        task_key=attempt.key,
        parent_run_id=(attempt.loop or attempt.run).run_id,
        number_in_job=attempt.run_id,
        attempt_number=attempt.number,
        original_attempt_run_id=attempt.series[0].run_id,
        trigger="RETRY" if attempt.number else None,
        tasks=[attempt],
        iterations=[each for series in attempt.iterations for each in series],
    )
    return _shared(attempt.run) | own | _progress(attempt, asked.url) | _phases(attempt) | _compute(attempt)


def show(item: Run | Attempt, asked: Asked) -> Json:
    shown, next_token = _whole_run(item, asked) if isinstance(item, Run) else _task_run(item, asked), None
    if asked.version == "2.2":
        shown, next_token = page_arrays(shown, _PAGED, asked.page_token)
    for name in shown.keys() & {"tasks", "iterations"}:
        shown[name] = [_task_entry(attempt, asked.url) for attempt in shown[name]]
    if (
        asked.include_resolved_values
        and isinstance(item, Attempt)
        and item.resolved
        and "for_each_task" not in item.task
    ):
        for entry in shown.get("tasks", ()):
            entry["resolved_values"] = {kind_of(item.task): item.resolved}
    return shown | without_empty(next_page_token=next_token)
