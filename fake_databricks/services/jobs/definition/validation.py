"""This module refuses the job settings that the service refuses. `task_validation` has the checks of single tasks."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import get_args

from fake_databricks.core.cron import Cron
from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, pick, required
from fake_databricks.core.time_zones import time_zone
from fake_databricks.services.jobs.definition.fields import (
    KEYED_ARRAYS,
    PERIOD_MS,
    TRIGGER_FIELDS,
    all_tasks,
    tasks_by_key,
)
from fake_databricks.services.jobs.definition.graph import ConditionOutcome
from fake_databricks.services.jobs.definition.references import check_references
from fake_databricks.services.jobs.definition.refusals import refuse_if
from fake_databricks.services.jobs.definition.task_types import TaskType
from fake_databricks.services.jobs.definition.task_validation import check_task

MAX_PARAMETER_BYTES = 10_000
_MAX_NAME_BYTES = 4096
_MAX_DESCRIPTION_LENGTH = 27_700
_MAX_CONCURRENT_RUNS = 1000
_MAX_TAG_BYTES = 256
_MAX_DESTINATIONS = 3
_MAX_ENTRIES = {"tasks": 1000, "tags": 25, "environments": 10}
_MIN_TRIGGER_WAIT_SECONDS = 60
_TRIGGER_WAIT_FIELDS = ("min_time_between_triggers_seconds", "wait_after_last_change_seconds")


def check_settings(settings: Json) -> None:
    """Raises the service's error for the first mistake in a job's settings, which must have their defaults."""
    _check_sizes(settings)
    for job_or_task in (settings, *all_tasks(settings)):
        _check_timeout_and_webhooks(job_or_task)
    _check_keys_are_unique(settings)
    _check_triggers(settings)
    for environment in settings.get("environments", ()):
        _check_environment(environment["environment_key"], environment.get("spec", {}))
    _check_job_parameters(settings.get("parameters", []))
    git_references = pick(settings.get("git_source", {}), "git_branch", "git_tag", "git_commit")
    refuse_if(len(git_references) > 1, "Only one of git_branch, git_tag and git_commit can be set.")
    for task in all_tasks(settings):
        check_task(task, settings)
    _check_graph(tasks_by_key(settings))
    check_references(settings)


def check_parameter_size(parameters: object) -> None:
    size = len(json.dumps(parameters, separators=(",", ":"), ensure_ascii=False).encode())
    refuse_if(
        size > MAX_PARAMETER_BYTES,
        f"The provided parameters (in json representation) are too long ({size} bytes); "
        f"it cannot exceed {MAX_PARAMETER_BYTES} bytes.",
    )


def _check_sizes(settings: Json) -> None:
    refuse_if(len(settings["name"].encode()) > _MAX_NAME_BYTES, f"The job name cannot exceed {_MAX_NAME_BYTES} bytes.")
    refuse_if(
        len(settings.get("description", "")) > _MAX_DESCRIPTION_LENGTH,
        f"The description cannot exceed {_MAX_DESCRIPTION_LENGTH} characters.",
    )
    refuse_if(
        not 0 <= settings["max_concurrent_runs"] <= _MAX_CONCURRENT_RUNS,
        f"max_concurrent_runs must be between 0 and {_MAX_CONCURRENT_RUNS}.",
    )
    for name, limit in _MAX_ENTRIES.items():
        refuse_if(len(settings.get(name, ())) > limit, f"A job cannot have more than {limit} {name}.")
    for key, value in settings.get("tags", {}).items():
        longest = max(len(key.encode()), len(value.encode()))
        refuse_if(longest > _MAX_TAG_BYTES, f"Tag '{key}' cannot exceed {_MAX_TAG_BYTES} bytes.")


def _check_timeout_and_webhooks(job_or_task: Json) -> None:
    refuse_if(job_or_task["timeout_seconds"] < 0, "timeout_seconds must not be negative.")
    for event, webhooks in job_or_task.get("webhook_notifications", {}).items():
        refuse_if(
            isinstance(webhooks, list) and len(webhooks) > _MAX_DESTINATIONS,
            f"{event} cannot have more than {_MAX_DESTINATIONS} destinations.",
        )


def _check_keys_are_unique(settings: Json) -> None:
    for name, key_field in KEYED_ARRAYS.items():
        entries = all_tasks(settings) if name == "tasks" else settings.get(name, ())
        keys = [required(entry, key_field, f"settings.{name}.") for entry in entries]
        for key, count in Counter(keys).items():
            refuse_if(count > 1, f"Duplicate {key_field} '{key}' in {name}.")


def _check_triggers(settings: Json) -> None:
    refuse_if(
        len(pick(settings, *TRIGGER_FIELDS, "triggers")) > 1,
        "Invalid trigger settings. One of 'schedule', 'trigger' or 'continuous' can be set.",
    )
    for trigger in pick(settings, *TRIGGER_FIELDS).values():
        refuse_if(trigger["pause_status"] not in ("PAUSED", "UNPAUSED"), "pause_status must be PAUSED or UNPAUSED.")
    if "trigger" in settings:
        _check_event_trigger(settings["trigger"])
    if "schedule" in settings:
        _check_schedule(settings["schedule"])


def _check_schedule(schedule: Json) -> None:
    expression = required(schedule, "quartz_cron_expression", "settings.schedule.")
    try:
        Cron(expression)
    except ValueError as error:
        raise InvalidParameter(
            f"Invalid quartz_cron_expression: {expression}. Databricks uses Quartz cron syntax, "
            f"which is different from the standard cron syntax. Here {error}."
        ) from None
    time_zone(required(schedule, "timezone_id", "settings.schedule."))


def _check_event_trigger(trigger: Json) -> None:
    refuse_if(
        len(pick(trigger, "periodic", "file_arrival", "table_update")) > 1,
        "A trigger can have only one of periodic, file_arrival and table_update.",
    )
    periodic = trigger.get("periodic")
    if periodic is not None:
        refuse_if(periodic.get("interval", 0) < 1, "A periodic trigger's interval must be at least 1.")
        refuse_if(
            periodic.get("unit") not in PERIOD_MS, f"A periodic trigger's unit must be one of {', '.join(PERIOD_MS)}."
        )
    for event in pick(trigger, "file_arrival", "table_update").values():
        for name, seconds in pick(event, *_TRIGGER_WAIT_FIELDS).items():
            is_set = seconds != 0
            refuse_if(
                is_set and seconds < _MIN_TRIGGER_WAIT_SECONDS, f"{name} must be at least {_MIN_TRIGGER_WAIT_SECONDS}."
            )


def _check_environment(key: str, spec: Json) -> None:
    version = spec.get("environment_version") or spec.get("client")
    refuse_if(
        version and spec.get("base_environment"),
        f"Both base environment and version are provided for environment '{key}'. Only one of them must be provided.",
    )
    refuse_if(
        not (version or spec.get("base_environment") or spec.get("project_environment")),
        f"Either base environment, version, or project_environment must be provided for environment '{key}'",
    )


def _check_job_parameters(parameters: list[Json]) -> None:
    for parameter in parameters:
        refuse_if(
            not re.fullmatch(r"[A-Za-z0-9_.-]+", parameter["name"]),
            "The specified parameter name contains an invalid character, "
            "only alphanumeric, -, _ and . characters are permitted.",
        )
    check_parameter_size({parameter["name"]: parameter.get("default", "") for parameter in parameters})


def _check_graph(tasks: Mapping[str, Json]) -> None:
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for key, task in tasks.items():
        for dependency in task.get("depends_on", ()):
            _check_dependency(key, dependency, tasks)
            sorter.add(key, dependency["task_key"])
    try:
        sorter.prepare()
    except CycleError:
        raise InvalidParameter("Invalid dependency graph, circular dependencies are not allowed") from None


def _check_dependency(key: str, dependency: Json, tasks: Mapping[str, Json]) -> None:
    upstream = required(dependency, "task_key", "settings.tasks.depends_on.")
    refuse_if(upstream == key, f"Invalid dependency graph, task '{key}' can not reference itself.")
    refuse_if(
        upstream not in tasks,
        f"Invalid dependency graph for task '{key}', job specification does not contain task with key '{upstream}'",
    )
    if outcome := dependency.get("outcome"):
        refuse_if(
            TaskType.CONDITION not in tasks[upstream],
            f'The dependency on a non-if/else condition "{upstream}" specifies an outcome "{outcome}". '
            "Outcomes can only be specified for if/else condition dependencies.",
        )
        refuse_if(
            outcome not in get_args(ConditionOutcome),
            f'The dependency on task "{upstream}" specifies invalid outcome "{outcome}". '
            'Valid values are "true" and "false"',
        )
