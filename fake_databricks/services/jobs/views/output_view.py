"""This module builds what `runs/get-output` gives for each type of task."""

import io
import tarfile
from collections.abc import Callable

from fake_databricks.control import endings
from fake_databricks.control.endings import Ending
from fake_databricks.control.script_format import Play
from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.services.jobs.definition.parameters import task_type_of
from fake_databricks.services.jobs.definition.task_types import TaskType
from fake_databricks.services.jobs.scheduling.history import History
from fake_databricks.services.jobs.scheduling.model import Attempt, Run
from fake_databricks.services.jobs.scheduling.resolution import output_of
from fake_databricks.services.jobs.views import run_view

MAX_OUTPUT_LENGTH = 5 * 2**20
MAX_ROWS = 1000
_SQL_SOURCES = ("query", "file", "alert", "dashboard")
_NOT_ALL_DEPENDENCIES = "The task was skipped because not all its dependencies were executed and succeeded."
_SEE_PIPELINE_LOGS = "Please refer to the logs for this pipeline in the pipelines page."


def output(
    history: History, item: Run | Attempt, options: run_view.RunViewOptions, artifacts_link: Callable[[Attempt], str]
) -> Json:
    """Returns the reply of `runs/get-output`. `artifacts_link` gives the URL of a dbt task's archive."""
    attempt = _attempt_of_legacy_run(history, item, options.version) if isinstance(item, Run) else item
    reply = {"metadata": run_view.show(history, attempt, options)} | results_of(attempt)
    if TaskType.DBT in attempt.task and attempt.ending and attempt.play:
        reply["dbt_output"] = {"artifacts_link": artifacts_link(attempt)}
    return reply


def _attempt_of_legacy_run(history: History, run: Run, version: str) -> Attempt:
    """A whole run has an output only if it has one task, and was submitted or is asked for in the legacy way."""
    was_submitted_without_tasks = run.is_single_task and run.is_submitted
    is_legacy = version == "2.0" or was_submitted_without_tasks
    if len(run.attempt_ids) != 1 or not is_legacy:
        raise InvalidParameter(
            "Retrieving the output of runs with multiple tasks is not supported. "
            "Please retrieve the output of each individual task run instead."
        )
    [attempt] = history.latest_attempts(run)
    return attempt


def results_of(attempt: Attempt) -> Json:
    """Returns what an attempt's output has beside its `metadata` and its links."""
    ending = attempt.ending
    if ending == endings.UPSTREAM_FAILED and not attempt.started:
        return {"error": f"Run result unavailable: {_NOT_ALL_DEPENDENCIES}"}
    if ending == endings.NOT_SELECTED:
        return {"info": endings.NOT_SELECTED.message}
    results: Json = {}
    if attempt.child_run_id:
        results["run_job_output"] = {"run_id": attempt.child_run_id}
    task_type = task_type_of(attempt.task)
    if not ending or not attempt.started or task_type == TaskType.FOR_EACH:
        return results

    play = attempt.play_or_default
    if ending.failed and ending.result != "CANCELED":
        results |= _error(play, ending)
    match task_type:
        case TaskType.NOTEBOOK:
            results["notebook_output"] = _notebook_output(play, ending)
        case TaskType.PIPELINE:
            results.setdefault("error", _SEE_PIPELINE_LOGS)
        case TaskType.SQL:
            results["sql_output"] = _sql_output(attempt)
        case TaskType.CONDITION | TaskType.RUN_JOB:
            pass
        case _:
            logs = play.logs or ""
            results["logs"] = logs[-MAX_OUTPUT_LENGTH:]
            results["logs_truncated"] = len(logs) > MAX_OUTPUT_LENGTH
    if task_type == TaskType.ALERT and not ending.failed:
        results["alert_output"] = {"alert_state": output_of(attempt, "alert_state")}
    return results


def _error(play: Play, ending: Ending) -> Json:
    """The play's error is shown only if the attempt ended as the play says, and not by a time-out, for example."""
    if ending != play.ending:
        return {"error": ending.message}
    return without_empty(error=play.error or ending.message, error_trace=play.error_trace)


def _notebook_output(play: Play, ending: Ending) -> Json:
    if ending.failed or play.exit_value is None:
        return {}
    return {"result": play.exit_value[:MAX_OUTPUT_LENGTH], "truncated": len(play.exit_value) > MAX_OUTPUT_LENGTH}


def _sql_output(attempt: Attempt) -> Json:
    sql_task = attempt.task[TaskType.SQL]
    rows = [dict(row) for row in attempt.play_or_default.rows[:MAX_ROWS]]
    result = without_empty(warehouse_id=sql_task["warehouse_id"], rows=rows)
    if "alert" in sql_task and attempt.ending and not attempt.ending.failed:
        result["alert_state"] = output_of(attempt, "alert_state")
    return {f"{source}_output": result for source in _SQL_SOURCES if source in sql_task}


def dbt_artifacts(attempt: Attempt) -> bytes:
    """Returns the archive of a dbt task. It holds only the log, since a scripted run has no manifest."""
    log = (attempt.play_or_default.logs or "").encode()
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        entry = tarfile.TarInfo("dbt-output/logs/dbt.log")
        entry.size = len(log)
        tar.addfile(entry, io.BytesIO(log))
    return archive.getvalue()
