"""The parameters that a task runs with: its own, then the run's overrides, then the job's."""

from collections.abc import Callable, Mapping
from typing import Any

from fake_databricks.core.json_objects import Json, pick

FIELDS = {
    "notebook_task": ("base_parameters",),
    "spark_python_task": ("parameters",),
    "spark_jar_task": ("parameters",),
    "spark_submit_task": ("parameters",),
    "python_wheel_task": ("parameters", "named_parameters"),
    "sql_task": ("parameters",),
    "dbt_task": ("commands",),
    "run_job_task": ("job_parameters",),
    "condition_task": ("left", "right"),
    "for_each_task": ("inputs",),
}
"""The fields of each kind of task that may hold references."""
_OVERRIDES = {
    "notebook_params": [("notebook_task", "base_parameters")],
    "python_params": [("spark_python_task", "parameters"), ("python_wheel_task", "parameters")],
    "python_named_params": [("python_wheel_task", "named_parameters")],
    "jar_params": [("spark_jar_task", "parameters")],
    "spark_submit_params": [("spark_submit_task", "parameters")],
    "sql_params": [("sql_task", "parameters")],
}
LEGACY = (*_OVERRIDES, "dbt_commands")


def kind_of(task: Json) -> str:
    return next(name for name in task if name.endswith("_task"))


def legacy_parameters(request: Json) -> Json:
    return {name: value for name, value in pick(request, *LEGACY).items() if value}


def own_parameters(task: Json) -> Json:
    kind = kind_of(task)
    return pick(task[kind], *FIELDS[kind]) if kind in FIELDS else {}


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: each_text(item, change) for key, item in value.items()}
    return [each_text(item, change) for item in value] if isinstance(value, list) else change(value)


def resolve(task: Json, request: Json, job_parameters: Mapping[str, str], substitute: Callable[[str], str]) -> Json:
    kind, fields = kind_of(task), own_parameters(task)
    for name, value in legacy_parameters(request).items():
        for field in (field for target, field in _OVERRIDES.get(name, ()) if target == kind):
            fields[field] = fields.get(field, {}) | value if isinstance(value, dict) else value
    resolved: Json = each_text(fields, substitute)
    if job_parameters and (field := _takes_job_parameters(kind, task[kind]) or ""):
        resolved[field] = resolved.get(field, {}) | dict(job_parameters)
    return resolved


def _takes_job_parameters(kind: str, settings: Json) -> str | None:
    """They reach the tasks whose own parameters are named."""
    if kind == "python_wheel_task":
        return None if settings.get("parameters") else "named_parameters"
    return FIELDS[kind][0] if kind in ("notebook_task", "sql_task", "run_job_task") else None
