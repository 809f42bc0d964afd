"""What the service refuses in a request to start or repair a run."""

from fake_databricks.core.json_objects import Json, pick
from fake_databricks.services.jobs.definition import graph
from fake_databricks.services.jobs.definition.parameters import legacy_parameters
from fake_databricks.services.jobs.definition.validation import check_dbt_commands, check_parameter_size, refuse_if
from fake_databricks.services.jobs.scheduling.model import Run


def check_run_request(request: Json, settings: Json) -> None:
    legacy = legacy_parameters(request)
    refuse_if(not settings.get("tasks"), "The job has no tasks to run.")
    refuse_if(len(request.get("idempotency_token", "")) > 64, "The idempotency token cannot exceed 64 characters.")
    refuse_if(
        legacy and settings.get("parameters"),
        "Cannot use legacy parameters (notebook_params, jar_params, python_params, spark_submit_params, sql_params) "
        "because the job has job parameters configured.",
    )
    refuse_if({"notebook_params", "jar_params"} <= legacy.keys(), "notebook_params cannot be given with jar_params.")
    for parameters in (request.get("job_parameters", {}), *legacy.values()):
        check_parameter_size(parameters)
    for name, values in pick(legacy, "python_params", "spark_submit_params").items():
        refuse_if(not "".join(values).isascii(), f"{name} accepts only ASCII characters.")
    if "dbt_commands" in legacy:
        check_dbt_commands(legacy["dbt_commands"])


def tasks_for_repair(run: Run) -> dict[str, Json]:
    """The run's tasks as the job has them now. A task that was added since is no part of the run."""
    current = {task["task_key"]: task for task in run.job.settings.get("tasks", ())}
    tasks = {}
    for key in run.attempts:
        task = tasks[key] = dict(current.get(key) or run.latest(key).task)
        if "depends_on" in task:
            task["depends_on"] = [each for each in task["depends_on"] if each["task_key"] in run.attempts]
    return tasks


def chosen_for_repair(run: Run, request: Json, tasks: dict[str, Json]) -> dict[str, bool]:
    """The tasks to run again, and whether each was named."""
    named, latest = request.get("rerun_tasks", []), request.get("latest_repair_id")
    refuse_if(not run.ending, f"Run {run.run_id} is still active, and cannot be repaired.")
    refuse_if(run.repairs and not latest, "The latest repair ID needs to be provided in order to create a new repair")
    refuse_if(latest and [latest] != run.repairs[-1:], f"The latest repair ID of run {run.run_id} is not {latest}.")
    refuse_if(len(named) != len(set(named)), "rerun_tasks cannot contain duplicate task keys.")
    refuse_if(
        bool(named) == bool(request.get("rerun_all_failed_tasks")),
        "Exactly one of rerun_tasks and rerun_all_failed_tasks must be given.",
    )
    for key in named:
        refuse_if(key not in tasks, f"Run {run.run_id} has no task '{key}'.")
    chosen = named or [key for key in tasks if (ending := run.latest(key).ending) and ending.failed]
    refuse_if(not chosen, f"Run {run.run_id} has no failed task to repair.")
    below = graph.reachable(
        chosen if request.get("rerun_dependent_tasks") else (), graph.downstream_map(tasks).__getitem__
    )
    return dict.fromkeys([*chosen, *below], False) | dict.fromkeys(named, True)
