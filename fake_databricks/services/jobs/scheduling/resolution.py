"""The values of dynamic references, when an attempt starts."""

import json
from datetime import UTC, datetime
from functools import partial

from fake_databricks.core.json_objects import Json
from fake_databricks.iam.identity import WORKSPACE_ID
from fake_databricks.services.jobs.definition import parameters
from fake_databricks.services.jobs.definition.references import TIME_PARTS, Path, substitute
from fake_databricks.services.jobs.scheduling.model import Attempt


class Unresolved(Exception):
    def __init__(self, problem: str) -> None:
        super().__init__(f"Failed to resolve references: {problem}")


def resolve(attempt: Attempt, url: str) -> Json:
    run = attempt.run
    without_parameters = partial(_value, attempt, url, {})
    job_parameters = {name: substitute(text, without_parameters) for name, text in run.job_parameters.items()}
    value_of = partial(_value, attempt, url, job_parameters)
    return parameters.resolve(attempt.task, run.request, job_parameters, lambda text: substitute(text, value_of))


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _value(attempt: Attempt, url: str, job_parameters: dict[str, str], path: Path) -> str:
    run = attempt.run
    found: object = None
    match path:
        case ("job", "parameters", *name):
            found = job_parameters.get(".".join(name))
        case ("job", "start_time", part) | ("job", "trigger", "time", part) if part in TIME_PARTS:
            return str(TIME_PARTS[part](datetime.fromtimestamp(run.start_time / 1000, UTC)))
        case ("job", "trigger", "type"):
            return run.trigger.lower()
        case ("job", "trigger", "file_arrival" | "table_update", *_):
            return ""  # No such trigger ever starts a run here.
        case ("job", name):
            own = {"id": run.job.job_id, "name": run.settings["name"], "run_id": run.run_id}
            found = (own | {"repair_count": len(run.repairs)}).get(name)
        case ("workspace", name):
            found = {"id": WORKSPACE_ID, "url": url}.get(name)
        case ("input",) if attempt.loop:
            found = attempt.input
        case ("input", name) if isinstance(attempt.input, dict):
            found = attempt.input.get(name)
        case ("task", name):
            found = _facts(attempt).get(name)
        case ("tasks", key, "values", *name) if key in run.attempts:
            found = run.latest(key).played.values.get(".".join(name))
            if found is None:
                raise Unresolved(f"Task value referenced by '{'.'.join(path)}' was not found.")
        case ("tasks", key, "output", *rest) if key in run.attempts:
            found = _output(run.latest(key), rest)
        case ("tasks", key, name) if key in run.attempts:
            found = _facts(run.latest(key)).get(name)
    if found is None:
        raise Unresolved(f"'{'.'.join(path)}' was not found.")
    return _as_text(found)


def _facts(attempt: Attempt) -> Json:
    facts = {
        "name": attempt.key,
        "run_id": attempt.run_id,
        "execution_count": attempt.number + 1,
        "retry count": attempt.number,
        "notebook_path": attempt.task.get("notebook_task", {}).get("notebook_path", ""),
    }
    if ending := attempt.ending:
        facts |= {"result_state": (ending.result or "").lower(), "error_code": ending.error_code}
    return facts


def _output(attempt: Attempt, path: list[str]) -> object:
    rows = [dict(row) for row in attempt.played.rows]
    match path, rows:
        case ["rows"], _:
            return rows
        case ["first_row"], [first, *_]:
            return first
        case ["first_row", column], [first, *_]:
            return first.get(column)
    return None
