"""A job's settings are kept as sent. This is the one place where the service's defaults are added."""

import copy
import re
from collections.abc import Iterator

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, pick
from fake_databricks.core.shapes import conform

LEGACY_TASK_FIELDS = (
    *("notebook_task", "spark_jar_task", "spark_python_task", "spark_submit_task", "pipeline_task"),
    *("python_wheel_task", "dbt_task", "run_job_task", "new_cluster", "existing_cluster_id", "libraries"),
    *("max_retries", "min_retry_interval_millis", "retry_on_timeout"),
)
NEED_ENVIRONMENT = {"spark_python_task", "python_wheel_task", "dbt_task"}
CLUSTER_FIELDS = {"new_cluster", "existing_cluster_id", "job_cluster_key"}
KEYED_ARRAYS = {
    "tasks": "task_key",
    "job_clusters": "job_cluster_key",
    "environments": "environment_key",
    "parameters": "name",
}


def with_defaults(sent: Json, version: str) -> Json:
    settings = {key: value for key, value in copy.deepcopy(sent).items() if value != []}
    settings.pop("access_control_list", None)
    legacy = {key: settings.pop(key) for key in LEGACY_TASK_FIELDS if key in settings}
    if "tasks" not in settings and any(key.endswith("_task") for key in legacy):
        settings["tasks"] = [conform(legacy, "jobs.Task") | {"task_key": _key_from(settings.get("name", "Untitled"))}]
    settings = {
        "name": "Untitled",
        "email_notifications": {},
        "webhook_notifications": {},
        "timeout_seconds": 0,
        "max_concurrent_runs": 1,
        **({"queue": {"enabled": True}} if version == "2.2" else {}),
        **settings,
        "format": "MULTI_TASK",
    }
    for trigger in pick(settings, "schedule", "continuous", "trigger").values():
        trigger.setdefault("pause_status", "UNPAUSED")
    for task in all_tasks(settings):
        task.setdefault("run_if", "ALL_SUCCESS")
        task.setdefault("timeout_seconds", 0)
        task.setdefault("email_notifications", {})
        if "notebook_task" in task:
            task["notebook_task"].setdefault("source", "GIT" if "git_source" in settings else "WORKSPACE")
    return settings


def _key_from(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:100] or "Untitled"


def all_tasks(settings: Json) -> Iterator[Json]:
    """The job's tasks, and those inside its for-each tasks."""
    for task in settings.get("tasks", ()):
        yield task
        if inner := task.get("for_each_task", {}).get("task"):
            yield inner


def is_serverless(task: Json) -> bool:
    return not task.keys() & CLUSTER_FIELDS and bool(task.keys() & {"notebook_task", *NEED_ENVIRONMENT})


def as_single_task(settings: Json) -> Json:
    """How version 2.0 shows a job that was made without `tasks`."""
    [task] = settings.get("tasks", [{}])
    rest = {key: value for key, value in settings.items() if key != "tasks"}
    return rest | pick(task, *LEGACY_TASK_FIELDS) | {"format": "SINGLE_TASK"}


def merged(current: Json, changes: Json, fields_to_remove: list[str]) -> Json:
    """What `jobs/update` does: whole top-level fields, but arrays entry by entry."""
    settings, changes = copy.deepcopy(current), dict(changes)
    for removal in fields_to_remove:
        name, _, key = removal.partition("/")
        if "." in name or (key and name not in KEYED_ARRAYS):
            raise InvalidParameter(f"Cannot remove '{removal}': nested fields cannot be removed.")
        if key:
            settings[name] = [entry for entry in settings.get(name, ()) if entry[KEYED_ARRAYS[name]] != key]
        else:
            settings.pop(name, None)
    if "tasks" not in changes and len(settings.get("tasks", ())) == 1:
        # The service reads such an update in the legacy shape, so these land on the task.
        legacy = {key: changes.pop(key) for key in (*LEGACY_TASK_FIELDS, "timeout_seconds") if key in changes}
        settings["tasks"][0] |= conform(legacy, "jobs.Task")
    for name, value in changes.items():
        if entry_key := KEYED_ARRAYS.get(name):
            value = list({entry.get(entry_key): entry for entry in (*settings.get(name, ()), *value)}.values())
        settings[name] = value
    return settings
