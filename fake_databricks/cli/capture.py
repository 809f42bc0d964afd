"""Reads a run and its job through public, read-only calls, into a workspace file that replays it."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from databricks.sdk.service.jobs import JobsAPI

from fake_databricks.control import endings
from fake_databricks.control.journal import Journal
from fake_databricks.core import masking
from fake_databricks.core.errors import SetupError
from fake_databricks.core.json_objects import Json, pick, without_empty
from fake_databricks.services.jobs.definition.parameters import kind_of, own_parameters

MAX_TEXT = 100_000
_PHASES = {"setup_duration": "PENDING", "execution_duration": "RUNNING", "cleanup_duration": "TERMINATING"}
_TASK_VALUE = re.compile(r"\s*\{\{\s*tasks\.([\w-]+)\.values\.([\w.-]+)\s*\}\}\s*")
_OF_A_RUN = (
    *(
        "run_id",
        "run_page_url",
        "state",
        "status",
        "start_time",
        "end_time",
        "attempt_number",
        "cluster_instance",
        "queue_duration",
    ),
    *("run_duration", "effective_performance_target", "resolved_values", *_PHASES),
)


class Capture:
    def __init__(self, jobs: JobsAPI, environment: Mapping[str, str]) -> None:
        self._jobs = jobs
        self._clean: Callable[[str], str] = lambda text: masking.clean(text, environment)
        self._saved: dict[int, Json] = {}
        self._scripts: list[Json] = []
        self._values: dict[tuple[int, str], dict[str, str]] = {}

    def workspace_file(self, run_id: int) -> Json:
        self._add_run(run_id)
        for script in self._scripts:
            script |= without_empty(values=self._values.get((script["match"]["job_id"], script["match"]["task"])))
        jobs = [{"job_id": job_id, "settings": Journal([]).mask(settings)} for job_id, settings in self._saved.items()]
        masked: Json = self._masked({"jobs": jobs, "scripts": self._scripts})
        return masked

    def _masked(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._masked(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._masked, value))
        return self._clean(value)[-MAX_TEXT:] if isinstance(value, str) else value

    def _add_run(self, run_id: int) -> None:
        run = self._jobs.get_run(run_id).as_dict()
        if run.get("job_run_id", run_id) != run_id:
            return self._add_run(run["job_run_id"])
        if not run.get("end_time"):
            raise SetupError(f"run {run_id} has not ended yet")
        self._saved.setdefault(run["job_id"], self._settings(run))
        by_key: dict[str, list[Json]] = {}
        for attempt in sorted(run["tasks"], key=lambda each: each.get("attempt_number", 0)):
            by_key.setdefault(attempt["task_key"], []).append(attempt)
        for attempts in by_key.values():
            self._add_task(run["job_id"], attempts)

    def _settings(self, run: Json) -> Json:
        """The run's parameters become the defaults. Triggers go, so that nothing starts by itself."""
        if run.get("run_type") == "SUBMIT_RUN":
            tasks = {
                task["task_key"]: {key: value for key, value in task.items() if key not in _OF_A_RUN}
                for task in run["tasks"]
            }
            environments = {task["environment_key"] for task in tasks.values() if "environment_key" in task}
            stand_ins = [{"environment_key": key, "spec": {"environment_version": "2"}} for key in sorted(environments)]
            return without_empty(name=run.get("run_name"), tasks=list(tasks.values()), environments=stand_ins) | pick(
                run, "git_source"
            )
        settings = self._jobs.get(run["job_id"]).as_dict()["settings"]
        parameters = [
            {"name": each["name"], "default": each.get("value", each.get("default", ""))}
            for each in run.get("job_parameters", ())
        ]
        return {
            key: value for key, value in settings.items() if key not in ("schedule", "trigger", "continuous")
        } | without_empty(parameters=parameters)

    def _add_task(self, job_id: int, attempts: list[Json], *, is_iteration: bool = False) -> None:
        if attempts[-1]["state"].get("life_cycle_state") == "SKIPPED" and len(attempts) == 1:
            return
        first, kind = attempts[0], kind_of(attempts[0])
        detail = self._jobs.get_run(first["run_id"], include_resolved_values=True).as_dict()
        resolved = detail["tasks"][0].get("resolved_values", {}).get(kind, {})
        for written, value in _pairs(own_parameters(first), resolved):
            if reference := _TASK_VALUE.fullmatch(written):
                self._values.setdefault((job_id, reference[1]), {})[reference[2]] = value
        if kind == "for_each_task":
            self._add_iterations(job_id, first, detail.get("iterations", []))
        elif kind == "run_job_task":
            for child in filter(None, (self._jobs.get_run_output(each["run_id"]).run_job_output for each in attempts)):
                self._add_run(child.run_id or 0)
        elif kind != "condition_task":
            named = {
                key: value for field in resolved.values() if isinstance(field, dict) for key, value in field.items()
            }
            match = without_empty(
                job_id=job_id, task=first["task_key"], parameters=named if is_iteration and named else None
            )
            self._scripts.append({"match": match, "attempts": list(map(self._play, attempts))})

    def _add_iterations(self, job_id: int, loop: Json, iterations: list[Json]) -> None:
        if _TASK_VALUE.fullmatch(loop["for_each_task"]["inputs"]):
            raise SetupError(f"the inputs of the task {loop['task_key']} are a task value, which the API does not show")
        series: list[list[Json]] = []
        for iteration in iterations:
            series += [] if iteration.get("attempt_number") and series else [[]]
            series[-1].append(iteration)
        for attempts in series:
            self._add_task(job_id, attempts, is_iteration=True)

    def _play(self, attempt: Json) -> Json:
        state, details = attempt["state"], attempt.get("status", {}).get("termination_details", {})
        output = self._jobs.get_run_output(attempt["run_id"]).as_dict()
        spent = {name: attempt.get(field, 0) for field, name in _PHASES.items()}
        # The phases are whole seconds, so what they leave over goes to the running.
        spent["RUNNING"] += max(attempt["end_time"] - attempt["start_time"] - sum(spent.values()), 0)
        return without_empty(
            states=[{name: f"{milliseconds}ms"} for name, milliseconds in spent.items() if milliseconds]
            or [{"RUNNING": "0s"}],
            result=state.get("result_state", "NONE"),
            life_cycle_state=state.get("life_cycle_state"),
            message=state.get("state_message"),
            termination_code=details.get("code") if details.get("code") in endings.CODES else None,
            termination_type=details.get("type"),
            exit_value=output.get("notebook_output", {}).get("result"),
            **pick(output, "error", "error_trace", "logs"),
        )


def _pairs(written: Any, resolved: Any) -> Iterator[tuple[str, str]]:
    if isinstance(written, str) and isinstance(resolved, str):
        yield written, resolved
    elif isinstance(written, dict) and isinstance(resolved, dict):
        for key in written:
            yield from _pairs(written[key], resolved.get(key))
    elif isinstance(written, list) and isinstance(resolved, list):
        for pair in zip(written, resolved, strict=False):
            yield from _pairs(*pair)
