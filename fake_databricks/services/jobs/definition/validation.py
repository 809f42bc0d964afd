"""What the service refuses in a job's settings."""

import json
import re
from collections import Counter
from graphlib import CycleError, TopologicalSorter

from fake_databricks.core.cron import Cron
from fake_databricks.core.errors import InvalidParameter, MissingField
from fake_databricks.core.json_objects import Json, pick, required
from fake_databricks.core.time_zones import time_zone
from fake_databricks.services.jobs.definition.defaults import CLUSTER_FIELDS, KEYED_ARRAYS, NEED_ENVIRONMENT, all_tasks
from fake_databricks.services.jobs.definition.graph import RUN_IF
from fake_databricks.services.jobs.definition.references import check_references, is_one_reference

MAX_PARAMETER_BYTES = 10_000
PERIOD_MS = {"MINUTES": 60_000, "HOURS": 3_600_000, "DAYS": 86_400_000, "WEEKS": 604_800_000}
_OPERATORS = ("EQUAL_TO", "NOT_EQUAL", "GREATER_THAN", "GREATER_THAN_OR_EQUAL", "LESS_THAN", "LESS_THAN_OR_EQUAL")
_MOST_ENTRIES = {"tasks": 1000, "tags": 25, "environments": 10}
_REQUIRED_IN_TASK = {
    "notebook_task": ("notebook_path",),
    "spark_python_task": ("python_file",),
    "dbt_task": ("commands",),
    "pipeline_task": ("pipeline_id",),
    "sql_task": ("warehouse_id",),
    "run_job_task": ("job_id",),
    "condition_task": ("op",),
    "for_each_task": ("inputs", "task"),
}


def refuse_if(wrong: object, message: str) -> None:
    if wrong:
        raise InvalidParameter(message)


def check_settings(settings: Json) -> None:
    _check_sizes(settings)
    _check_keys(settings)
    _check_triggers(settings)
    for environment in settings.get("environments", ()):
        _check_environment(environment["environment_key"], environment.get("spec", {}))
    for parameter in settings.get("parameters", ()):
        refuse_if(
            not re.fullmatch(r"[A-Za-z0-9_.-]+", parameter["name"]),
            "The specified parameter name contains an invalid character, "
            "only alphanumeric, -, _ and . characters are permitted.",
        )
    check_parameter_size({entry["name"]: entry.get("default", "") for entry in settings.get("parameters", ())})
    references = pick(settings.get("git_source", {}), "git_branch", "git_tag", "git_commit")
    refuse_if(len(references) > 1, "Only one of git_branch, git_tag and git_commit can be set.")
    for task in all_tasks(settings):
        _check_task(task, settings)
        _check_compute(task, settings)
    _check_graph({task["task_key"]: task for task in settings.get("tasks", ())})
    check_references(settings)


def check_parameter_size(parameters: object) -> None:
    size = len(json.dumps(parameters, separators=(",", ":"), ensure_ascii=False).encode())
    refuse_if(
        size > MAX_PARAMETER_BYTES,
        f"The provided parameters (in json representation) are too long ({size} bytes); "
        f"it cannot exceed {MAX_PARAMETER_BYTES} bytes.",
    )


def check_dbt_commands(commands: list[str]) -> None:
    refuse_if(not 1 <= len(commands) <= 10, "A dbt task must have between 1 and 10 commands.")
    for command in commands:
        refuse_if(not command.strip().startswith("dbt"), f"Invalid dbt command '{command}': it must start with 'dbt'.")


def _check_sizes(settings: Json) -> None:
    refuse_if(len(settings["name"].encode()) > 4096, "The job name cannot exceed 4096 bytes.")
    refuse_if(len(settings.get("description", "")) > 27_700, "The description cannot exceed 27700 characters.")
    refuse_if(not 0 <= settings["max_concurrent_runs"] <= 1000, "max_concurrent_runs must be between 0 and 1000.")
    for name, most in _MOST_ENTRIES.items():
        refuse_if(len(settings.get(name, ())) > most, f"A job cannot have more than {most} {name}.")
    for key, value in settings.get("tags", {}).items():
        refuse_if(max(len(key.encode()), len(value.encode())) > 256, f"Tag '{key}' cannot exceed 256 bytes.")
    for owner in (settings, *all_tasks(settings)):
        refuse_if(owner["timeout_seconds"] < 0, "timeout_seconds must not be negative.")
        for event, webhooks in owner.get("webhook_notifications", {}).items():
            refuse_if(
                isinstance(webhooks, list) and len(webhooks) > 3, f"{event} cannot have more than 3 destinations."
            )


def _check_keys(settings: Json) -> None:
    for name, key in KEYED_ARRAYS.items():
        entries = all_tasks(settings) if name == "tasks" else settings.get(name, ())
        for value, count in Counter(required(entry, key, f"settings.{name}.") for entry in entries).items():
            refuse_if(count > 1, f"Duplicate {key} '{value}' in {name}.")


def _check_triggers(settings: Json) -> None:
    triggers = pick(settings, "schedule", "trigger", "continuous")
    refuse_if(
        len(triggers) + ("triggers" in settings) > 1,
        "Invalid trigger settings. One of 'schedule', 'trigger' or 'continuous' can be set.",
    )
    for trigger in triggers.values():
        refuse_if(trigger["pause_status"] not in ("PAUSED", "UNPAUSED"), "pause_status must be PAUSED or UNPAUSED.")
    if "trigger" in triggers:
        _check_event_trigger(triggers["trigger"])
    if schedule := triggers.get("schedule"):
        expression = required(schedule, "quartz_cron_expression", "settings.schedule.")
        try:
            Cron(expression)
        except ValueError as error:
            raise InvalidParameter(
                f"Invalid quartz_cron_expression: {expression}. Databricks uses Quartz cron syntax, "
                f"which is different from the standard cron syntax. Here {error}."
            ) from None
        time_zone(required(schedule, "timezone_id", "settings.schedule."))


def _check_event_trigger(trigger: Json) -> None:
    kinds = pick(trigger, "periodic", "file_arrival", "table_update")
    refuse_if(len(kinds) > 1, "A trigger can have only one of periodic, file_arrival and table_update.")
    if (periodic := kinds.pop("periodic", None)) is not None:
        refuse_if(periodic.get("interval", 0) < 1, "A periodic trigger's interval must be at least 1.")
        refuse_if(
            periodic.get("unit") not in PERIOD_MS, f"A periodic trigger's unit must be one of {', '.join(PERIOD_MS)}."
        )
    for watch in kinds.values():
        for name, seconds in pick(watch, "min_time_between_triggers_seconds", "wait_after_last_change_seconds").items():
            refuse_if(0 != seconds < 60, f"{name} must be at least 60.")


def _check_environment(key: str, spec: Json) -> None:
    version = spec.get("environment_version") or spec.get("client")
    refuse_if(
        version and spec.get("base_environment"),
        f"Both base environment and version are provided for environment '{key}'. Only one of them must be provided.",
    )
    refuse_if(
        not (version or spec.get("base_environment") or spec.get("project_environment")),
        f"Either base environment, version, or project_environment must be provided for environment '{key}'",
    )


def _check_task(task: Json, settings: Json) -> None:
    key = task["task_key"]
    refuse_if(
        len(key) > 100,
        f"The provided task key (of {len(key)} characters) exceeds the maximum allowed length of 100 characters.",
    )
    refuse_if(
        not re.fullmatch(r"[A-Za-z0-9_-]+", key),
        f"Task key '{key}' contains an invalid character. Only alphanumeric, - and _ characters are permitted.",
    )
    kinds = [name for name in task if name.endswith("_task")]
    refuse_if(len(kinds) != 1, f"Task '{key}' must have exactly one task type, and has {len(kinds)}.")
    refuse_if(task["run_if"] not in RUN_IF, f"Task '{key}' has an unknown run_if: {task['run_if']}.")
    refuse_if(task.get("max_retries", 0) < -1, f"Task '{key}' has a max_retries below -1.")
    for field in _REQUIRED_IN_TASK.get(kinds[0], ()):
        if not task[kinds[0]].get(field):
            raise MissingField(f"settings.tasks.{kinds[0]}.{field}")
    if condition := task.get("condition_task"):
        refuse_if(condition["op"] not in _OPERATORS, f"Task '{key}' has an unknown op: {condition['op']}.")
    if dbt := task.get("dbt_task"):
        check_dbt_commands(dbt["commands"])
        refuse_if(dbt.get("catalog") and not dbt.get("warehouse_id"), "A dbt task's catalog needs a warehouse_id.")
        refuse_if(
            dbt.get("profiles_directory") and dbt.get("warehouse_id"),
            "A dbt task cannot have both profiles_directory and warehouse_id.",
        )
    if notebook := task.get("notebook_task"):
        path, from_git = notebook["notebook_path"], notebook["source"] == "GIT"
        refuse_if(
            from_git and "git_source" not in settings, f"Task '{key}' has source GIT, but the job has no git_source."
        )
        refuse_if(
            path.startswith("/") == from_git,
            f"Invalid notebook_path: {path}. A workspace path must be absolute, and a Git path relative.",
        )
    if loop := task.get("for_each_task"):
        refuse_if(task.get("max_retries", 0) > 0, "For each task cannot be retried but has retries configured")
        refuse_if("for_each_task" in loop["task"], "For each tasks cannot be nested.")
        refuse_if(not 0 <= loop.get("concurrency", 0) <= 100, "For each concurrency must be between 1 and 100.")
        refuse_if(len(loop["inputs"]) > 5000, "Invalid inputs: cannot exceed 5000 characters")
        if not is_one_reference(loop["inputs"]):
            for_each_inputs(loop["inputs"])


def for_each_inputs(text: str) -> list[object]:
    try:
        inputs = json.loads(text)
    except (ValueError, RecursionError):
        inputs = None
    kinds = {type(item) for item in inputs} if isinstance(inputs, list) else {list}
    refuse_if(
        not (kinds <= {str, int, float, bool} or kinds == {dict}),
        "The JSON string in the inputs field should be an array of primitives or objects.",
    )
    return list(inputs)


def _check_compute(task: Json, settings: Json) -> None:
    key, environment, cluster = task["task_key"], task.get("environment_key"), task.get("job_cluster_key")
    refuse_if(
        task.keys() & NEED_ENVIRONMENT and not task.keys() & CLUSTER_FIELDS and not environment,
        f"An environment is required for serverless task {key}. "
        "Please define one using `environments` and `environment_key`.",
    )
    refuse_if(
        environment and all(entry["environment_key"] != environment for entry in settings.get("environments", ())),
        f"Job environment '{environment}' used by task {key} is not defined in field 'environments'",
    )
    refuse_if(
        cluster and all(entry["job_cluster_key"] != cluster for entry in settings.get("job_clusters", ())),
        f"Job cluster '{cluster}' used by task {key} is not defined in field 'job_clusters'",
    )


def _check_graph(tasks: dict[str, Json]) -> None:
    graph: TopologicalSorter[str] = TopologicalSorter()
    for key, task in tasks.items():
        for dependency in task.get("depends_on", ()):
            upstream, outcome = (
                required(dependency, "task_key", "settings.tasks.depends_on."),
                dependency.get("outcome"),
            )
            refuse_if(upstream == key, f"Invalid dependency graph, task '{key}' can not reference itself.")
            refuse_if(
                upstream not in tasks,
                f"Invalid dependency graph for task '{key}', "
                f"job specification does not contain task with key '{upstream}'",
            )
            refuse_if(
                outcome and "condition_task" not in tasks[upstream],
                f'The dependency on a non-if/else condition "{upstream}" specifies an outcome "{outcome}". '
                "Outcomes can only be specified for if/else condition dependencies.",
            )
            refuse_if(
                outcome and outcome not in ("true", "false"),
                f'The dependency on task "{upstream}" specifies invalid outcome "{outcome}". '
                'Valid values are "true" and "false"',
            )
            graph.add(key, upstream)
    try:
        graph.prepare()
    except CycleError:
        raise InvalidParameter("Invalid dependency graph, circular dependencies are not allowed") from None
