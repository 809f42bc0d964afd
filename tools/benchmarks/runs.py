"""This module measures how the scheduler scales."""

from collections.abc import Iterator
from functools import partial

from benchmarks.calls import InProcessApi
from benchmarks.measuring import Row, at_most, medians, seconds
from fake_databricks import Workspace
from fake_databricks.core.json_objects import Json

_LONG = 1000
_SHORT = 100
_ROUNDS = 15


def chain_of_tasks(length: int) -> list[Json]:
    """Return tasks of which each depends on the one before it."""
    tasks = []
    depends_on: list[Json] = []
    for index in range(length):
        task_key = f"t{index}"
        tasks.append({"task_key": task_key, "notebook_task": {"notebook_path": "/n"}, "depends_on": depends_on})
        depends_on = [{"task_key": task_key}]
    return tasks


def _seconds_of_run(length: int) -> float:
    api = InProcessApi(Workspace())

    def run_to_end() -> None:
        job_id = api.call("POST 2.2/jobs/create", tasks=chain_of_tasks(length))["job_id"]
        run_id = api.call("POST 2.2/jobs/run-now", job_id=job_id)["run_id"]
        while api.call("GET 2.1/jobs/runs/get", run_id=run_id)["status"]["state"] != "TERMINATED":
            pass

    return seconds(run_to_end)


def rows() -> Iterator[Row]:
    long, short = medians(_ROUNDS, partial(_seconds_of_run, _LONG), partial(_seconds_of_run, _SHORT))
    yield at_most(f"A run of {_LONG:,} tasks from create to end, against one of {_SHORT}", long, short, limit=12)
