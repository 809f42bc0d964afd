"""This module shows a run, or one attempt of a task, as the API does."""

from collections import Counter
from typing import NamedTuple

from fake_databricks.core.json_objects import Json, omit, pick, without_empty
from fake_databricks.services.jobs.definition.fields import all_tasks, has_cluster, is_serverless
from fake_databricks.services.jobs.definition.parameters import LEGACY_PARAMETERS, legacy_parameters, task_type_of
from fake_databricks.services.jobs.definition.task_types import TaskType
from fake_databricks.services.jobs.scheduling.control_flow import inputs_of
from fake_databricks.services.jobs.scheduling.history import History
from fake_databricks.services.jobs.scheduling.model import Attempt, AttemptState, Run
from fake_databricks.services.jobs.views.array_pages import page_arrays
from fake_databricks.services.jobs.views.state_view import final_state_and_status, state_and_status

_PAGED_ARRAYS = ("tasks", "job_clusters", "job_parameters", "repair_history", "iterations")
_STATE_BY_DURATION_FIELD: dict[str, AttemptState] = {
    "setup_duration": "PENDING",
    "execution_duration": "RUNNING",
    "cleanup_duration": "TERMINATING",
}
_CLUSTER_ID_LENGTH = 20
_CLUSTER_SPEC_FIELDS = ("existing_cluster_id", "new_cluster", "libraries")


class RunViewOptions(NamedTuple):
    """These are the options of a request that decide how a run is shown."""

    url: str
    """The workspace's URL as the client spelt it, for the links in the reply."""
    version: str
    page_token: str | None = None
    only_latest: bool = False
    include_history: bool = False
    include_resolved_values: bool = False


def show(history: History, item: Run | Attempt, options: RunViewOptions) -> Json:
    """Returns the reply of `runs/get`."""
    run = history.run_of(item)
    reply = _whole_run(history, run, options) if isinstance(item, Run) else _task_run(history, run, item, options)
    next_token = None
    if options.version == "2.2":
        reply, next_token = page_arrays(reply, _PAGED_ARRAYS, options.page_token)
    # These arrays have held ids so far, so that only the attempts on this page are turned into documents.
    for name in ("tasks", "iterations"):
        if name in reply:
            reply[name] = [_task_entry(history, run, history.attempt(each), options.url) for each in reply[name]]
    if options.include_resolved_values and isinstance(item, Attempt) and "tasks" in reply:
        [entry] = reply["tasks"]
        entry.update(_resolved_values(item))
    if next_token:
        reply["next_page_token"] = next_token
    return reply


def summary(history: History, run: Run, url: str) -> Json:
    """Returns a run's entry in the reply of `runs/list`, which leaves out its tasks."""
    has_serverless_task = any(is_serverless(task) for task in all_tasks(run.settings))
    run_fields = without_empty(
        run_name=run.settings["name"],
        number_in_job=run.run_id,
        original_attempt_run_id=run.run_id,
        run_duration=run.end_time - run.start_time if run.ending else 0,
        queue_duration=run.queue_duration or None,
        effective_performance_target=_performance_target(run) if has_serverless_task else None,
        duration_target=run.request.get("duration_target") or run.settings.get("duration_target"),
        effective_usage_policy_id=run.settings.get("usage_policy_id"),
    )
    if run.settings.get("deployment", {}).get("kind") == "BUNDLE":
        run_fields |= pick(run.settings["deployment"], "deployment_id", "version_id")
    if len(run.attempt_ids) == 1:
        [only_task] = history.latest_attempts(run)
        durations = _durations(only_task)
    else:
        durations = dict.fromkeys(_STATE_BY_DURATION_FIELD, 0)
    return _origin(run) | run_fields | _progress(history, run, run, url) | durations


def _whole_run(history: History, run: Run, options: RunViewOptions) -> Json:
    if options.only_latest:
        attempt_ids = [series[-1] for series in run.attempt_ids.values()]
    else:
        attempt_ids = [attempt_id for series in run.attempt_ids.values() for attempt_id in series]
    arrays = without_empty(
        tasks=attempt_ids, repair_history=_repair_history(history, run) if options.include_history else None
    )
    snapshot = pick(run.settings, "job_clusters", "git_source", "environment_variables")
    if run.is_single_task and (cluster_spec := pick(history.latest_attempts(run)[0].task, *_CLUSTER_SPEC_FIELDS)):
        snapshot["cluster_spec"] = cluster_spec
    return summary(history, run, options.url) | snapshot | arrays


def _task_run(history: History, run: Run, attempt: Attempt, options: RunViewOptions) -> Json:
    task_fields = without_empty(
        run_name=attempt.key,
        task_key=attempt.key,
        parent_run_id=attempt.iteration.loop_id if attempt.iteration else run.run_id,
        number_in_job=attempt.run_id,
        attempt_number=attempt.number,
        original_attempt_run_id=history.series_of(attempt)[0],
        trigger="RETRY" if attempt.number > 0 else None,
        tasks=[attempt.run_id],
        iterations=[attempt_id for series in attempt.iterations for attempt_id in series],
    )
    return _origin(run) | task_fields | _attempt_progress(history, run, attempt, options.url)


def _task_entry(history: History, run: Run, attempt: Attempt, url: str) -> Json:
    """Returns an entry of `tasks` or `iterations`: the task's settings, with what has become of this attempt."""
    task = {key: value for key, value in attempt.task.items() if key != "disabled"}
    if attempt.outcome:
        task["condition_task"] = task["condition_task"] | {"outcome": attempt.outcome}
    if attempt.started and TaskType.FOR_EACH in task:
        task["for_each_task"] = task["for_each_task"] | {"stats": _loop_statistics(history, attempt)}
    return task | _attempt_progress(history, run, attempt, url) | {"attempt_number": attempt.number}


def _resolved_values(attempt: Attempt) -> Json:
    if not attempt.resolved or TaskType.FOR_EACH in attempt.task:
        return {}
    return {"resolved_values": {task_type_of(attempt.task): omit(attempt.resolved, *LEGACY_PARAMETERS)}}


def _origin(run: Run) -> Json:
    """Returns the fields that say how a run was started. The run and each of its attempts show them."""
    defaults = {parameter["name"]: parameter.get("default") for parameter in run.settings.get("parameters", ())}
    values = run.request.get("job_parameters", {})
    job_parameters = [
        without_empty(name=name, default=defaults.get(name), value=values.get(name)) for name in defaults | values
    ]
    return without_empty(
        job_id=run.job_id,
        job_run_id=run.run_id,
        creator_user_name=run.creator,
        run_type=run.run_type,
        trigger=run.trigger,
        trigger_info=_trigger_info(run),
        schedule=_schedule(run),
        format="MULTI_TASK",
        overriding_parameters=legacy_parameters(run.request) or None,
        job_parameters=job_parameters,
    )


def _trigger_info(run: Run) -> Json | None:
    if run.callers:
        return {"run_id": run.callers[0].attempt_id}
    return run.firing.info if run.firing and run.firing.info else None


def _schedule(run: Run) -> Json | None:
    """A run from an older store has no firing."""
    if run.firing:
        return run.firing.schedule
    return run.settings.get("schedule") if run.trigger == "PERIODIC" else None


def _progress(history: History, run: Run, item: Run | Attempt, url: str) -> Json:
    return state_and_status(history, item) | {
        "run_id": item.run_id,
        "run_page_url": f"{url}/jobs/{run.job_id}/runs/{item.run_id}",
        "start_time": item.start_time,
        "end_time": item.end_time,
    }


def _attempt_progress(history: History, run: Run, attempt: Attempt, url: str) -> Json:
    progress = _progress(history, run, attempt, url) | _durations(attempt) | _compute(run, attempt)
    if queue_duration := attempt.milliseconds_by_state.get("QUEUED"):
        progress["queue_duration"] = queue_duration
    return progress


def _durations(attempt: Attempt) -> dict[str, int]:
    """They are in milliseconds, but rounded down to whole seconds."""
    durations = {}
    for name, state in _STATE_BY_DURATION_FIELD.items():
        seconds = attempt.milliseconds_by_state.get(state, 0) // 1000
        durations[name] = seconds * 1000
    return durations


def _performance_target(run: Run) -> str:
    jobs_target = run.settings.get("performance_target", "PERFORMANCE_OPTIMIZED")
    return str(run.request.get("performance_target", jobs_target))


def _compute(run: Run, attempt: Attempt) -> Json:
    task = attempt.task
    if is_serverless(task):
        return {"effective_performance_target": _performance_target(run)}
    if not attempt.started or not has_cluster(task):
        return {}
    # A job cluster is shared by the tasks of a run. Any other new cluster belongs to one attempt.
    owner_id = run.run_id if "job_cluster_key" in task else attempt.run_id
    cluster_id = task.get("existing_cluster_id") or _new_cluster_id(owner_id)
    return {"cluster_instance": {"cluster_id": cluster_id, "spark_context_id": str(owner_id)}}


def _new_cluster_id(run_id: int) -> str:
    """Returns an id of the service's shape, such as `0101-123456-abcd1234`."""
    return f"0101-{run_id % 10**6:06}-{run_id:x}"[:_CLUSTER_ID_LENGTH]


def _loop_statistics(history: History, loop: Attempt) -> Json:
    iterations = history.latest_iterations(loop)
    completed = 0
    failures: Counter[tuple[str, str]] = Counter()
    for iteration in iterations:
        if ending := iteration.ending:
            completed += 1
            if ending.failed:
                message = iteration.play_or_default.error or ending.message
                failures[message, ending.error_code] += 1
    counts = {
        "total_iterations": len(inputs_of(loop)) if iterations else 0,
        "scheduled_iterations": len(iterations),
        "active_iterations": len(iterations) - completed,
        "completed_iterations": completed,
        "succeeded_iterations": completed - failures.total(),
        "failed_iterations": failures.total(),
    }
    errors = [
        {"count": count, "error_message": message, "termination_category": error_code}
        for (message, error_code), count in failures.items()
    ]
    return without_empty(task_run_stats=counts, error_message_stats=errors)


def _repair_history(history: History, run: Run) -> list[Json]:
    """Returns an entry for each pass of a run: the original one, and then each repair."""
    passes = [
        _pass_entry(history, each.start_time, each.end_time, final_state_and_status(each.ending), each.attempt_ids)
        for each in run.earlier_passes
    ]
    passes.append(
        _pass_entry(history, run.pass_start, run.end_time, state_and_status(history, run), run.pass_attempt_ids)
    )
    original, *repairs = passes
    entries = [{"type": "ORIGINAL"} | original]
    for repair_id, repair in zip(run.repair_ids, repairs, strict=True):
        entries.append({"type": "REPAIR", "id": repair_id} | repair)
    return entries


def _pass_entry(history: History, start_time: int, end_time: int, states: Json, attempt_ids: list[int]) -> Json:
    task_run_ids = [attempt_id for attempt_id in attempt_ids if not history.attempt(attempt_id).iteration]
    return {"start_time": start_time, "end_time": end_time, **states, "task_run_ids": task_run_ids}
