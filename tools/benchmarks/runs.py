"""How the scheduler scales."""

from collections.abc import Callable, Iterator
from functools import partial

from werkzeug.test import Client

from benchmarks.measuring import Row, medians, ratio_row, seconds
from fake_databricks import Workspace, create_app
from fake_databricks.shapes import Json


def caller(workspace: Workspace) -> Callable[..., Json]:
    """Through the app, without a socket, so that only our own work is timed."""
    client = Client(create_app(workspace))

    def call(route: str, **body: object) -> Json:
        method, path = route.split()
        response = client.open(f"/api/{path}", method=method, json=body, headers={"Authorization": "Bearer t"})
        assert response.status_code == 200, response.text
        return dict(response.get_json())

    return call


def chain(length: int) -> list[Json]:
    above = [[{"task_key": f"t{index - 1}"}] if index else [] for index in range(length)]
    return [
        {"task_key": f"t{index}", "notebook_task": {"notebook_path": "/n"}, "depends_on": above[index]}
        for index in range(length)
    ]


def _read_among(finished: int) -> Callable[[], float]:
    call = caller(Workspace({"scripts": [{"states": []}]}))
    job_id = call("POST 2.2/jobs/create", tasks=chain(1))["job_id"]
    run_ids = [call("POST 2.2/jobs/run-now", job_id=job_id)["run_id"] for _ in range(finished)]
    return partial(seconds, partial(call, "GET 2.2/jobs/runs/get", run_id=run_ids[finished // 2]))


def _whole_run(length: int) -> float:
    call = caller(Workspace())

    def work() -> None:
        job_id = call("POST 2.2/jobs/create", tasks=chain(length))["job_id"]
        run_id = call("POST 2.2/jobs/run-now", job_id=job_id)["run_id"]
        while call("GET 2.1/jobs/runs/get", run_id=run_id)["status"]["state"] != "TERMINATED":
            pass

    return seconds(work)


def rows() -> Iterator[Row]:
    many, few = medians(500, _read_among(10_000), _read_among(100))
    yield ratio_row("A read of a run among 10,000 finished runs, against among 100", many, few, 1.5)
    large, small = medians(9, partial(_whole_run, 1000), partial(_whole_run, 100))
    yield ratio_row("A run of 1,000 tasks from create to end, against one of 100", large, small, 12)
