"""Dynamic references such as `{{job.run_id}}`: their syntax, and what the service refuses when a job is saved."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json
from fake_databricks.services.jobs.definition import graph
from fake_databricks.services.jobs.definition.parameters import each_text, own_parameters

Path = tuple[str, ...]

_NAME = r"(?:[\w-]++|`[^`]++`)"
_REFERENCE = re.compile(rf"\{{\{{\s*+({_NAME}(?:\.{_NAME})*+)\s*+\}}\}}")
_NAMESPACES = ("job", "task", "tasks", "workspace", "input")
_DEPRECATED = {
    "job_id": ("job", "id"),
    "run_id": ("task", "run_id"),
    "parent_run_id": ("job", "run_id"),
    "task_key": ("task", "name"),
    "task_retry_count": ("task", "retry count"),  # No name that can be written has a space.
    "start_date": ("job", "start_time", "iso_date"),
    "start_time": ("job", "start_time", "timestamp_ms"),
}
TIME_PARTS: dict[str, Callable[[datetime], object]] = {
    "iso_date": lambda moment: moment.date().isoformat(),
    "iso_datetime": lambda moment: moment.replace(tzinfo=None).isoformat(timespec="milliseconds"),
    "iso_weekday": datetime.isoweekday,
    "is_weekday": lambda moment: str(moment.isoweekday() <= 5).lower(),
    "year": lambda moment: moment.year,
    "month": lambda moment: moment.month,
    "day": lambda moment: moment.day,
    "hour": lambda moment: moment.hour,
    "minute": lambda moment: moment.minute,
    "second": lambda moment: moment.second,
    "timestamp_ms": lambda moment: round(moment.timestamp() * 1000),
}


def substitute(text: str, value_of: Callable[[Path], str]) -> str:
    """Broken syntax and unknown namespaces stay as they are."""

    def replace(found: re.Match[str]) -> str:
        path = _DEPRECATED.get(found[1]) or tuple(name.strip("`") for name in re.findall(_NAME, found[1]))
        return value_of(path) if path[0] in _NAMESPACES else found[0]

    return _REFERENCE.sub(replace, text)


def is_one_reference(text: str) -> bool:
    return bool(_REFERENCE.fullmatch(text.strip()))


def _paths_in(value: object) -> Iterator[Path]:
    found: list[Path] = []

    def note(path: Path) -> str:
        found.append(path)
        return ""

    each_text(value, lambda text: substitute(text, note))
    return iter(found)


def check_references(settings: Json) -> None:
    tasks = {task["task_key"]: task for task in settings.get("tasks", ())}
    for parameter in settings.get("parameters", ()):
        for path in _paths_in(parameter.get("default", "")):
            if path[:2] == ("job", "parameters") or path[0] not in ("job", "workspace"):
                raise InvalidParameter(
                    f"Invalid reference in job parameter '{parameter['name']}': '{'.'.join(path)}' is not allowed."
                )
            _check(path, settings, tasks, {}, {})
    for outer in tasks.values():
        for task in filter(None, (outer, outer.get("for_each_task", {}).get("task"))):
            for path in _paths_in({} if "run_job_task" in task else own_parameters(task)):
                _check(path, settings, tasks, task, outer)


def _check(path: Path, settings: Json, tasks: Mapping[str, Json], task: Json, outer: Json) -> None:
    text, problem = ".".join(path), ""
    match path:
        case ("job", "parameters", *name) if name:
            if all(each["name"] != ".".join(name) for each in settings.get("parameters", ())):
                raise InvalidParameter(
                    f"Reference '{text}' in task '{task['task_key']}' refers to an undefined job parameter "
                    f"'{'.'.join(name)}'. Please add this parameter to your job before referencing it in your tasks."
                )
        case ("job", "start_time", part) | ("job", "trigger", "time", part) if part in TIME_PARTS:
            pass
        case ("job", "trigger", "file_arrival" as kind, "location") | ("job", "trigger", "table_update" as kind, _, *_):
            if kind not in settings.get("trigger", {}):
                problem = f"Job does not have a {kind.replace('_', ' ')} trigger configured."
        case (
            ("job", "id" | "name" | "run_id" | "repair_count")
            | ("job", "trigger", "type")
            | ("workspace", "id" | "url")
        ):
            pass
        case ("task", "name" | "run_id" | "execution_count" | "notebook_path" | "retry count"):
            pass
        case ("input", *keys):
            if task is outer:
                problem = "Input references can only be used inside a for each task."
            elif len(keys) > 1:
                problem = "Input reference can only access top-level keys."
        case ("tasks", key, *rest):
            problem = _task_problem(key, rest, tasks, task, outer)
        case _:
            problem = "It is not a known value."
    if problem:
        raise InvalidParameter(f"Invalid reference: '{text}'. {problem}")


def _task_problem(key: str, rest: list[str], tasks: Mapping[str, Json], task: Json, outer: Json) -> str:
    if key not in tasks:
        return f"Task '{key}' does not exist."
    if key not in graph.reachable([outer["task_key"]], lambda each: graph.upstream_of(tasks[each])):
        return f"Task '{key}' must be a dependency of task '{task['task_key']}'."
    match rest:
        case ["run_id" | "result_state" | "error_code" | "execution_count" | "notebook_path"] | ["values", _, *_]:
            return ""
        case ["output", "rows" | "first_row"] | ["output", "first_row", _]:
            return "" if "sql_task" in tasks[key] else "Unsupported task type for the 'output' namespace."
    return "It is not a known value."
