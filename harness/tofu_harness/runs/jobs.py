"""This module reads the jobs that a state holds."""

from collections.abc import Mapping
from typing import NamedTuple

from fake_databricks.core.json_objects import Json
from tofu_harness.tofu.state import Resource, workspace_id_in


class DeployedJob(NamedTuple):
    """A deployed job is a `databricks_job` in the state, with what is needed to run it and wait for it."""

    address: str
    job_id: int
    name: str
    url: str
    tags: Mapping[str, str]
    continuous: bool
    limit_seconds: int
    """The longest that the job lets a run take, or 0 if it sets no limit."""
    dbt_commands: set[tuple[str, ...]]
    """The commands of each dbt task. Tasks that have the same commands give one entry."""
    workspace_id: str | None = None
    """An older provider does not note it."""


def jobs_in(state: Mapping[str, Resource]) -> list[DeployedJob]:
    return [_read_job(resource) for resource in state.values() if resource.type == "databricks_job"]


def _read_job(resource: Resource) -> DeployedJob:
    values = resource.values
    tasks = values.get("task") or []
    dbt_tasks = [dbt_task for task in tasks for dbt_task in task["dbt_task"]]
    return DeployedJob(
        address=resource.address,
        job_id=int(values["id"]),
        name=values["name"],
        url=values["url"],
        workspace_id=workspace_id_in(values),
        tags=values.get("tags") or {},
        continuous=bool(values.get("continuous")),
        limit_seconds=values.get("timeout_seconds") or sum(_task_limit_seconds(task) for task in tasks),
        dbt_commands={tuple(dbt_task["commands"]) for dbt_task in dbt_tasks},
    )


def _task_limit_seconds(task: Json) -> int:
    """Returns how long all attempts at a task can take, with the pauses between them, or 0 if it has no timeout."""
    timeout_seconds: int = task.get("timeout_seconds") or 0
    if not timeout_seconds:
        return 0
    retries: int = max(task.get("max_retries") or 0, 0)  # -1 means that it retries for ever.
    pause_seconds: int = (task.get("min_retry_interval_millis") or 0) // 1000
    return timeout_seconds * (retries + 1) + pause_seconds * retries
