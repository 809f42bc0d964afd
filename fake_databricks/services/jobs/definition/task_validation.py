"""This module refuses the tasks that the service refuses in a job's settings."""

import json
import re
from typing import Literal, get_args

from fake_databricks.core.errors import InvalidParameter, MissingField
from fake_databricks.core.json_objects import Json
from fake_databricks.services.jobs.definition.defaults import MAX_TASK_KEY_LENGTH
from fake_databricks.services.jobs.definition.fields import needs_environment
from fake_databricks.services.jobs.definition.graph import RUN_IF
from fake_databricks.services.jobs.definition.references import is_one_reference
from fake_databricks.services.jobs.definition.refusals import refuse_if
from fake_databricks.services.jobs.definition.task_types import TaskType

ConditionOperator = Literal[
    "EQUAL_TO", "NOT_EQUAL", "GREATER_THAN", "GREATER_THAN_OR_EQUAL", "LESS_THAN", "LESS_THAN_OR_EQUAL"
]

RETRY_FOREVER = -1
"""This value of `max_retries` sets no limit."""
_MAX_DBT_COMMANDS = 10
_MAX_LOOP_CONCURRENCY = 100
_MAX_LOOP_INPUTS_LENGTH = 5000
_REQUIRED_FIELDS: dict[str, tuple[str, ...]] = {
    TaskType.NOTEBOOK: ("notebook_path",),
    TaskType.SPARK_PYTHON: ("python_file",),
    TaskType.DBT: ("commands",),
    TaskType.PIPELINE: ("pipeline_id",),
    TaskType.SQL: ("warehouse_id",),
    TaskType.RUN_JOB: ("job_id",),
    TaskType.CONDITION: ("op",),
    TaskType.FOR_EACH: ("inputs", "task"),
}


def check_task(task: Json, settings: Json) -> None:
    """Raises the service's error for the first mistake in one task of a job that has these settings."""
    key = task["task_key"]
    _check_task_key(key)
    task_types = [name for name in task if name.endswith("_task")]
    refuse_if(len(task_types) != 1, f"Task '{key}' must have exactly one task type, and has {len(task_types)}.")
    [task_type] = task_types
    refuse_if(task["run_if"] not in RUN_IF, f"Task '{key}' has an unknown run_if: {task['run_if']}.")
    refuse_if(task.get("max_retries", 0) < RETRY_FOREVER, f"Task '{key}' has a max_retries below {RETRY_FOREVER}.")
    for field in _REQUIRED_FIELDS.get(task_type, ()):
        if not task[task_type].get(field):
            raise MissingField(f"settings.tasks.{task_type}.{field}")
    match task_type:
        case TaskType.CONDITION:
            operator = task[task_type]["op"]
            refuse_if(operator not in get_args(ConditionOperator), f"Task '{key}' has an unknown op: {operator}.")
        case TaskType.DBT:
            _check_dbt(task[task_type])
        case TaskType.NOTEBOOK:
            _check_notebook(key, task[task_type], settings)
        case TaskType.FOR_EACH:
            refuse_if(task.get("max_retries", 0) > 0, "For each task cannot be retried but has retries configured")
            _check_loop(task[task_type])
    _check_compute(task, settings)


def _check_task_key(key: str) -> None:
    refuse_if(
        len(key) > MAX_TASK_KEY_LENGTH,
        f"The provided task key (of {len(key)} characters) exceeds "
        f"the maximum allowed length of {MAX_TASK_KEY_LENGTH} characters.",
    )
    refuse_if(
        not re.fullmatch(r"[A-Za-z0-9_-]+", key),
        f"Task key '{key}' contains an invalid character. Only alphanumeric, - and _ characters are permitted.",
    )


def _check_dbt(dbt: Json) -> None:
    check_dbt_commands(dbt["commands"])
    refuse_if(dbt.get("catalog") and not dbt.get("warehouse_id"), "A dbt task's catalog needs a warehouse_id.")
    refuse_if(
        dbt.get("profiles_directory") and dbt.get("warehouse_id"),
        "A dbt task cannot have both profiles_directory and warehouse_id.",
    )


def check_dbt_commands(commands: list[str]) -> None:
    refuse_if(
        not 1 <= len(commands) <= _MAX_DBT_COMMANDS, f"A dbt task must have between 1 and {_MAX_DBT_COMMANDS} commands."
    )
    for command in commands:
        refuse_if(not command.strip().startswith("dbt"), f"Invalid dbt command '{command}': it must start with 'dbt'.")


def _check_notebook(key: str, notebook: Json, settings: Json) -> None:
    path = notebook["notebook_path"]
    wrong_path = f"Invalid notebook_path: {path}. A workspace path must be absolute, and a Git path relative."
    if notebook["source"] == "GIT":
        refuse_if("git_source" not in settings, f"Task '{key}' has source GIT, but the job has no git_source.")
        refuse_if(path.startswith("/"), wrong_path)
    else:
        refuse_if(not path.startswith("/"), wrong_path)


def _check_loop(loop: Json) -> None:
    refuse_if(TaskType.FOR_EACH in loop["task"], "For each tasks cannot be nested.")
    refuse_if(
        not 0 <= loop.get("concurrency", 0) <= _MAX_LOOP_CONCURRENCY,
        f"For each concurrency must be between 1 and {_MAX_LOOP_CONCURRENCY}.",
    )
    refuse_if(
        len(loop["inputs"]) > _MAX_LOOP_INPUTS_LENGTH,
        f"Invalid inputs: cannot exceed {_MAX_LOOP_INPUTS_LENGTH} characters",
    )
    # Inputs that are one reference can only be checked when the task starts.
    if not is_one_reference(loop["inputs"]):
        parse_loop_inputs(loop["inputs"])


def parse_loop_inputs(text: str) -> list[object]:
    """Parses the inputs of a for-each task, which are a JSON array of primitives alone or of objects alone."""
    try:
        inputs = json.loads(text)
    except (ValueError, RecursionError):
        inputs = None
    if isinstance(inputs, list):
        are_primitives = all(isinstance(item, str | int | float | bool) for item in inputs)
        are_objects = all(isinstance(item, dict) for item in inputs)
        if are_primitives or are_objects:
            return inputs
    raise InvalidParameter("The JSON string in the inputs field should be an array of primitives or objects.")


def _check_compute(task: Json, settings: Json) -> None:
    key = task["task_key"]
    if environment := task.get("environment_key"):
        defined = [entry["environment_key"] for entry in settings.get("environments", ())]
        refuse_if(
            environment not in defined,
            f"Job environment '{environment}' used by task {key} is not defined in field 'environments'",
        )
    else:
        refuse_if(
            needs_environment(task),
            f"An environment is required for serverless task {key}. "
            "Please define one using `environments` and `environment_key`.",
        )
    if cluster := task.get("job_cluster_key"):
        defined = [entry["job_cluster_key"] for entry in settings.get("job_clusters", ())]
        refuse_if(
            cluster not in defined, f"Job cluster '{cluster}' used by task {key} is not defined in field 'job_clusters'"
        )
