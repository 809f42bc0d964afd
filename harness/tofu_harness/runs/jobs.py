"""The jobs that a state holds."""

from collections.abc import Mapping
from typing import NamedTuple

from fake_databricks.core.json_objects import Json
from tofu_harness.tofu.state import Resource


class DeployedJob(NamedTuple):
    address: str
    job_id: int
    name: str
    url: str
    tags: Mapping[str, str]
    continuous: bool
    limit_seconds: int
    """The longest that the job lets a run take, or 0 if it sets no limit."""
    dbt_commands: set[tuple[str, ...]]
    """The commands of each dbt task."""


def jobs_in(state: Mapping[str, Resource]) -> list[DeployedJob]:
    return [_job(resource) for resource in state.values() if resource.type == "databricks_job"]


def _job(resource: Resource) -> DeployedJob:
    values = resource.values
    tasks = values.get("task") or []
    return DeployedJob(
        address=resource.address,
        job_id=int(values["id"]),
        name=values["name"],
        url=values["url"],
        tags=values.get("tags") or {},
        continuous=bool(values.get("continuous")),
        limit_seconds=values.get("timeout_seconds") or sum(map(_task_limit, tasks)),
        dbt_commands={tuple(dbt["commands"]) for task in tasks for dbt in task["dbt_task"]},
    )


def _task_limit(task: Json) -> int:
    retries = max(task.get("max_retries") or 0, 0)
    timeout, interval = task.get("timeout_seconds") or 0, (task.get("min_retry_interval_millis") or 0) // 1000
    return timeout and timeout * (retries + 1) + interval * retries
