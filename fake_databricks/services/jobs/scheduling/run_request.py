"""This module reads a request to start or repair a run, and refuses what the service refuses."""

from collections.abc import Mapping

from fake_databricks.core.json_objects import Json, omit, pick
from fake_databricks.services.jobs.definition import graph
from fake_databricks.services.jobs.definition.fields import tasks_by_key
from fake_databricks.services.jobs.definition.graph import TaskSelection
from fake_databricks.services.jobs.definition.parameters import legacy_parameters
from fake_databricks.services.jobs.definition.refusals import refuse_if
from fake_databricks.services.jobs.definition.task_validation import check_dbt_commands
from fake_databricks.services.jobs.definition.validation import check_parameter_size
from fake_databricks.services.jobs.scheduling.history import History
from fake_databricks.services.jobs.scheduling.model import Run

_MAX_TOKEN_LENGTH = 64


def check_run_request(request: Json, settings: Json) -> None:
    refuse_if(not settings.get("tasks"), "The job has no tasks to run.")
    refuse_if(
        len(request.get("idempotency_token", "")) > _MAX_TOKEN_LENGTH,
        f"The idempotency token cannot exceed {_MAX_TOKEN_LENGTH} characters.",
    )
    legacy = omit(legacy_parameters(request), "pipeline_params")  # That one may go with any other.
    refuse_if(
        legacy and settings.get("parameters"),
        "Cannot use legacy parameters (notebook_params, jar_params, python_params, spark_submit_params, sql_params) "
        "because the job has job parameters configured.",
    )
    refuse_if(
        "notebook_params" in legacy and "jar_params" in legacy, "notebook_params cannot be given with jar_params."
    )
    for parameters in (request.get("job_parameters", {}), *legacy.values()):
        check_parameter_size(parameters)
    for name, values in pick(legacy, "python_params", "spark_submit_params").items():
        refuse_if(not "".join(values).isascii(), f"{name} accepts only ASCII characters.")
    if "dbt_commands" in legacy:
        check_dbt_commands(legacy["dbt_commands"])


def tasks_for_repair(history: History, run: Run, job_settings: Json) -> dict[str, Json]:
    """Returns the run's tasks as the job has them now. A task that was added to the job since is no part of the run."""
    current = tasks_by_key(job_settings)
    tasks = {}
    for key in run.attempt_ids:
        task = dict(current.get(key) or history.latest(run, key).task)
        if "depends_on" in task:
            task["depends_on"] = [each for each in task["depends_on"] if each["task_key"] in run.attempt_ids]
        tasks[key] = task
    return tasks


def select_for_repair(history: History, run: Run, request: Json, tasks: Mapping[str, Json]) -> TaskSelection:
    """Returns the tasks that a request to repair a run asks to run again."""
    _check_repair_request(run, request)
    named = request.get("rerun_tasks", [])
    keys = set(named) if named else _failed_task_keys(history, run)
    refuse_if(not keys, f"Run {run.run_id} has no failed task to repair.")
    if request.get("rerun_dependent_tasks"):
        keys |= set(graph.descendants(keys, tasks))
    return TaskSelection(frozenset(keys), frozenset(named))


def _check_repair_request(run: Run, request: Json) -> None:
    refuse_if(not run.ending, f"Run {run.run_id} is still active, and cannot be repaired.")
    latest_id = run.repair_ids[-1] if run.repair_ids else None
    if given_id := request.get("latest_repair_id"):
        refuse_if(given_id != latest_id, f"The latest repair ID of run {run.run_id} is not {given_id}.")
    else:
        refuse_if(latest_id, "The latest repair ID needs to be provided in order to create a new repair")
    named = request.get("rerun_tasks", [])
    refuse_if(len(named) != len(set(named)), "rerun_tasks cannot contain duplicate task keys.")
    given_ways = [name for name in ("rerun_tasks", "rerun_all_failed_tasks") if request.get(name)]
    refuse_if(len(given_ways) != 1, "Exactly one of rerun_tasks and rerun_all_failed_tasks must be given.")
    for key in named:
        refuse_if(key not in run.attempt_ids, f"Run {run.run_id} has no task '{key}'.")


def _failed_task_keys(history: History, run: Run) -> set[str]:
    return {attempt.key for attempt in history.latest_attempts(run) if attempt.ending and attempt.ending.failed}
