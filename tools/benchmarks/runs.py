"""How the scheduler scales."""

from collections.abc import Iterator
from functools import partial

from benchmarks.calls import caller
from benchmarks.measuring import Row, at_most, medians, seconds
from fake_databricks import Workspace
from fake_databricks.core.json_objects import Json


def chain(length: int) -> list[Json]:
    above = [[{"task_key": f"t{index - 1}"}] if index else [] for index in range(length)]
    return [
        {"task_key": f"t{index}", "notebook_task": {"notebook_path": "/n"}, "depends_on": above[index]}
        for index in range(length)
    ]


def _whole_run(length: int) -> float:
    call = caller(Workspace())

    def work() -> None:
        job_id = call("POST 2.2/jobs/create", tasks=chain(length))["job_id"]
        run_id = call("POST 2.2/jobs/run-now", job_id=job_id)["run_id"]
        while call("GET 2.1/jobs/runs/get", run_id=run_id)["status"]["state"] != "TERMINATED":
            pass

    return seconds(work)


def rows() -> Iterator[Row]:
    large, small = medians(15, partial(_whole_run, 1000), partial(_whole_run, 100))
    yield at_most("A run of 1,000 tasks from create to end, against one of 100", large, small, 12)
