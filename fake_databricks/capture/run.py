"""This module reads a run and its job through public, read-only calls, into a workspace file that replays them."""

import logging
import re
from collections.abc import Iterator, Mapping

from databricks.sdk.service.jobs import JobsAPI

from fake_databricks.control import endings
from fake_databricks.core import masking
from fake_databricks.core.errors import SetupError
from fake_databricks.core.json_objects import Json, omit, pick, without_empty
from fake_databricks.services.jobs.definition.parameters import task_type_of, written_parameters

logger = logging.getLogger(__name__)

MAX_TEXT = 100_000
"""Of a longer text, such as a log, only the end is captured."""
_STATE_BY_DURATION_FIELD = {
    "setup_duration": "PENDING",
    "execution_duration": "RUNNING",
    "cleanup_duration": "TERMINATING",
}
_TASK_VALUE = re.compile(r"\s*\{\{\s*tasks\.(?P<task_key>[\w-]+)\.values\.(?P<name>[\w.-]+)\s*\}\}\s*")
_TRIGGER_FIELDS = ("schedule", "trigger", "continuous")
_FIELDS_OF_AN_ATTEMPT = (
    "run_id",
    "run_page_url",
    "state",
    "status",
    "start_time",
    "end_time",
    "attempt_number",
    "cluster_instance",
    "queue_duration",
    "run_duration",
    "effective_performance_target",
    "resolved_values",
    *_STATE_BY_DURATION_FIELD,
)
"""A run's task has these fields beside the task's settings."""


class Capture:
    """A capture collects the jobs and the scripts that replay one run, with the runs that it started.

    The credentials in `environment` are hidden wherever they appear in it.
    """

    def __init__(self, jobs: JobsAPI, environment: Mapping[str, str]) -> None:
        self._jobs = jobs
        self._environment = environment
        self._settings_by_job: dict[int, Json] = {}
        self._scripts: list[Json] = []
        self._task_values: dict[tuple[int, str], dict[str, str]] = {}  # The key is a job's id and a task's key.

    def workspace_file(self, run_id: int) -> Json:
        """Gives the workspace file for a run that has ended. A task's run stands for the job's run that it is in."""
        self._add_run(run_id)
        # A task's values show only in the tasks that read them, so they are added once all the tasks are read.
        for script in self._scripts:
            values = self._task_values.get((script["match"]["job_id"], script["match"]["task"]))
            if values:
                script["values"] = values
        jobs = [
            {"job_id": job_id, "settings": masking.Masker().mask(settings)}
            for job_id, settings in self._settings_by_job.items()
        ]
        return {"jobs": self._masked(jobs), "scripts": self._masked(self._scripts)}

    def _masked(self, value: object) -> object:
        return masking.map_texts(lambda text: masking.clean(text, self._environment)[-MAX_TEXT:], value)

    def _add_run(self, run_id: int) -> None:
        logger.info("reading run %s", run_id)
        run = self._jobs.get_run(run_id).as_dict()
        job_run_id = run.get("job_run_id", run_id)
        if job_run_id != run_id:
            self._add_run(job_run_id)
            return
        if not run.get("end_time"):
            raise SetupError(f"run {run_id} has not ended yet")
        self._settings_by_job.setdefault(run["job_id"], self._job_settings(run))
        for attempts in _attempts_of_each_task(run):
            self._add_task(run["job_id"], attempts)

    def _job_settings(self, run: Json) -> Json:
        """The run's parameters become the job's defaults. Triggers are left out, so that nothing starts by itself."""
        if run.get("run_type") == "SUBMIT_RUN":
            return _settings_of_a_submitted_run(run)
        settings = self._jobs.get(run["job_id"]).as_dict()["settings"]
        parameters = [
            {"name": parameter["name"], "default": parameter.get("value", parameter.get("default", ""))}
            for parameter in run.get("job_parameters", ())
        ]
        return omit(settings, *_TRIGGER_FIELDS) | without_empty(parameters=parameters)

    def _add_task(self, job_id: int, attempts: list[Json], *, is_iteration: bool = False) -> None:
        task = attempts[0]
        if len(attempts) == 1 and task["state"].get("life_cycle_state") == "SKIPPED":
            return
        kind = task_type_of(task)
        task_run = self._jobs.get_run(task["run_id"], include_resolved_values=True).as_dict()
        resolved = task_run["tasks"][0].get("resolved_values", {}).get(kind, {})
        self._add_task_values(job_id, task, resolved)

        match kind:
            case "condition_task":
                pass  # The fake works a condition out by itself, so it needs no script.
            case "for_each_task":
                self._add_iterations(job_id, task, task_run.get("iterations", []))
            case "run_job_task":
                self._add_child_runs(attempts)
            case _:
                # The iterations of a loop share a task key, so only their parameters tell their scripts apart.
                parameters = _named_parameters(resolved) if is_iteration else {}
                matched = without_empty(job_id=job_id, task=task["task_key"], parameters=parameters or None)
                self._scripts.append({"match": matched, "attempts": [self._play(attempt) for attempt in attempts]})

    def _add_task_values(self, job_id: int, task: Json, resolved: Json) -> None:
        """The API shows a task value only as the resolved text of a parameter that refers to it."""
        for written_text, resolved_text in _text_pairs(written_parameters(task), resolved):
            if reference := _TASK_VALUE.fullmatch(written_text):
                values = self._task_values.setdefault((job_id, reference["task_key"]), {})
                values[reference["name"]] = resolved_text

    def _add_child_runs(self, attempts: list[Json]) -> None:
        for attempt in attempts:
            child = self._jobs.get_run_output(attempt["run_id"]).run_job_output
            if child:
                self._add_run(child.run_id or 0)

    def _add_iterations(self, job_id: int, loop: Json, iterations: list[Json]) -> None:
        if _TASK_VALUE.fullmatch(loop["for_each_task"]["inputs"]):
            raise SetupError(f"the inputs of the task {loop['task_key']} are a task value, which the API does not show")
        # A retry belongs to the iteration that is listed before it.
        attempts_of_each_input: list[list[Json]] = []
        for iteration in iterations:
            is_retry = iteration.get("attempt_number", 0) > 0
            if is_retry and attempts_of_each_input:
                attempts_of_each_input[-1].append(iteration)
            else:
                attempts_of_each_input.append([iteration])
        for attempts in attempts_of_each_input:
            self._add_task(job_id, attempts, is_iteration=True)

    def _play(self, attempt: Json) -> Json:
        """Gives the entry of a script's `attempts` that does what this attempt did."""
        state = attempt["state"]
        termination = attempt.get("status", {}).get("termination_details", {})
        code = termination.get("code")
        output = self._jobs.get_run_output(attempt["run_id"]).as_dict()
        return without_empty(
            states=_timed_states(attempt),
            result=state.get("result_state", "NONE"),
            life_cycle_state=state.get("life_cycle_state"),
            message=state.get("state_message"),
            termination_code=code if code in endings.CODES else None,
            termination_type=termination.get("type"),
            exit_value=output.get("notebook_output", {}).get("result"),
            **pick(output, "error", "error_trace", "logs"),
        )


def _attempts_of_each_task(run: Json) -> list[list[Json]]:
    by_task_key: dict[str, list[Json]] = {}
    for attempt in sorted(run["tasks"], key=lambda task: task.get("attempt_number", 0)):
        by_task_key.setdefault(attempt["task_key"], []).append(attempt)
    return list(by_task_key.values())


def _settings_of_a_submitted_run(run: Json) -> Json:
    """Such a run has no saved job, so one is made of its tasks, with a stand-in for each environment that they name."""
    tasks = {task["task_key"]: omit(task, *_FIELDS_OF_AN_ATTEMPT) for task in run["tasks"]}
    environment_keys = {task["environment_key"] for task in tasks.values() if "environment_key" in task}
    environments = [{"environment_key": key, "spec": {"environment_version": "2"}} for key in sorted(environment_keys)]
    settings = without_empty(name=run.get("run_name"), tasks=list(tasks.values()), environments=environments)
    return settings | pick(run, "git_source")


def _named_parameters(resolved: Json) -> Json:
    parameters: Json = {}
    for field in resolved.values():
        if isinstance(field, dict):
            parameters |= field
    return parameters


def _timed_states(attempt: Json) -> list[dict[str, str]]:
    """Gives the states that an attempt went through, each with its duration, as a script writes them."""
    durations = {state: attempt.get(field, 0) for field, state in _STATE_BY_DURATION_FIELD.items()}
    # The API gives each duration in whole seconds, so what they leave over goes to the running.
    left_over = attempt["end_time"] - attempt["start_time"] - sum(durations.values())
    durations["RUNNING"] += max(left_over, 0)
    states = [{state: f"{milliseconds}ms"} for state, milliseconds in durations.items() if milliseconds]
    return states or [{"RUNNING": "0s"}]


def _text_pairs(written: object, resolved: object) -> Iterator[tuple[str, str]]:
    """Walks a task's parameters as written and as resolved, side by side, and gives each pair of texts."""
    if isinstance(written, str) and isinstance(resolved, str):
        yield written, resolved
    elif isinstance(written, dict) and isinstance(resolved, dict):
        for key in written:
            yield from _text_pairs(written[key], resolved.get(key))
    elif isinstance(written, list) and isinstance(resolved, list):
        for written_item, resolved_item in zip(written, resolved, strict=False):
            yield from _text_pairs(written_item, resolved_item)
