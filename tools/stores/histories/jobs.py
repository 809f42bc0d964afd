"""This module has the short forms in which the histories make jobs and runs."""

from fake_databricks.core.json_objects import Json
from stores.caller import HistoryCaller


def task(key: str, *upstream: str, **fields: object) -> Json:
    """Return a task that depends on `upstream`. It runs a notebook, unless `fields` give it another type."""
    result: Json = {"task_key": key, **fields}
    if upstream:
        result["depends_on"] = [{"task_key": each} for each in upstream]
    if not any(name.endswith("_task") for name in fields):
        result["notebook_task"] = {"notebook_path": f"/{key}"}
    return result


def create_job(caller: HistoryCaller, name: str, *tasks: Json, **settings: object) -> int:
    return int(caller.post("2.2/jobs/create", name=name, tasks=list(tasks), **settings)["job_id"])


def start_run(caller: HistoryCaller, job_id: int, **options: object) -> int:
    return int(caller.post("2.2/jobs/run-now", job_id=job_id, **options)["run_id"])


def add_script(caller: HistoryCaller, match: Json, **play: object) -> None:
    caller.post("/_fake/scripts", match=match, **play)


def poll(caller: HistoryCaller, run_id: int, times: int = 1) -> None:
    for _ in range(times):
        caller.get("2.2/jobs/runs/get", run_id=run_id)
