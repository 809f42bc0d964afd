"""What `runs/get-output` gives for each kind of task."""

import io
import tarfile
from collections.abc import Callable

from fake_databricks.control import endings
from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.services.jobs.definition.parameters import kind_of
from fake_databricks.services.jobs.scheduling.model import Attempt, Run
from fake_databricks.services.jobs.views import run_view

MAX_OUTPUT = 5 * 2**20
MAX_ROWS = 1000
_NOT_ALL_DEPENDENCIES = "The task was skipped because not all its dependencies were executed and succeeded."


def output(item: Run | Attempt, asked: run_view.Asked, artifacts_link: Callable[[Attempt], str]) -> Json:
    if isinstance(item, Run):
        if len(item.attempts) != 1 or not (asked.version == "2.0" or (item.job.single_task and not item.job.saved)):
            raise InvalidParameter(
                "Retrieving the output of runs with multiple tasks is not supported. "
                "Please retrieve the output of each individual task run instead."
            )
        item = item.all_attempts()[-1]
    results = _results(item)
    if "dbt_task" in item.task and item.ending and item.play:
        results["dbt_output"] = {"artifacts_link": artifacts_link(item)}
    return {"metadata": run_view.show(item, asked)} | results


def _results(attempt: Attempt) -> Json:
    ending, play, kind = attempt.ending, attempt.played, kind_of(attempt.task)
    results: Json = {"run_job_output": {"run_id": attempt.child.run_id}} if attempt.child else {}
    if ending is endings.UPSTREAM_FAILED:
        return {"error": f"Run result unavailable: {_NOT_ALL_DEPENDENCIES}"}
    if ending is endings.NOT_SELECTED:
        return {"info": ending.message}
    if not ending or not attempt.started or kind == "for_each_task":
        return results
    if ending.failed and ending.result != "CANCELED":
        scripted = play if ending == play.ending else None
        results |= without_empty(
            error=(scripted and scripted.error) or ending.message, error_trace=scripted and scripted.error_trace
        )
    match kind:
        case "notebook_task":
            value = None if ending.failed else play.exit_value
            exited = {} if value is None else {"result": value[:MAX_OUTPUT], "truncated": len(value) > MAX_OUTPUT}
            return results | {"notebook_output": exited}
        case "pipeline_task":
            return {"error": "Please refer to the logs for this pipeline in the pipelines page."} | results
        case "sql_task":
            sql = attempt.task[kind]
            shown = without_empty(warehouse_id=sql["warehouse_id"], rows=[dict(row) for row in play.rows[:MAX_ROWS]])
            return results | {
                "sql_output": {f"{name}_output": shown for name in sql.keys() & {"query", "file", "alert", "dashboard"}}
            }
        case "condition_task" | "run_job_task":
            return results
    logs = play.logs or ""
    return results | {"logs": logs[-MAX_OUTPUT:], "logs_truncated": len(logs) > MAX_OUTPUT}


def dbt_artifacts(attempt: Attempt) -> bytes:
    """Only the log: a scripted run has no manifest."""
    archive, log = io.BytesIO(), (attempt.played.logs or "").encode()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        entry = tarfile.TarInfo("dbt-output/logs/dbt.log")
        entry.size = len(log)
        tar.addfile(entry, io.BytesIO(log))
    return archive.getvalue()
