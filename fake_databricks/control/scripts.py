"""A script says what a task does; the clock says when."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from typing import NamedTuple

from fake_databricks.documents import Field
from fake_databricks.jobs.endings import BY_RESULT

STATES = ("QUEUED", "PENDING", "RUNNING", "TERMINATING", "BLOCKED", "WAITING_FOR_RETRY")
_DEFAULT_MS = 1000


class Play(NamedTuple):
    """What one attempt of a task does."""

    states: tuple[tuple[str, int], ...] = (("RUNNING", _DEFAULT_MS),)
    result: str = "SUCCESS"
    error: str | None = None
    error_trace: str | None = None
    logs: str | None = None
    exit_value: str | None = None


class Script(NamedTuple):
    play: Play
    name: str | None
    job_id: int | None
    tags: Mapping[str, str]
    task: str | None
    times: int | None

    def matches(self, job_id: int, name: str, tags: Mapping[str, str], task: str) -> bool:
        return (
            self.job_id in (None, job_id)
            and self.name in (None, name)
            and self.task in (None, task)
            and self.tags.items() <= tags.items()
        )


def read_script(field: Field) -> Script:
    field.allow("match", "times", *Play._fields)
    match = field["match"].allow("name", "job_id", "tags", "task")
    return Script(
        play=Play(
            states=tuple(map(_read_state, field["states"])) if field["states"] else Play().states,
            result=field["result"].choice(BY_RESULT, "SUCCESS"),
            error=field["error"].optional_text(),
            error_trace=field["error_trace"].optional_text(),
            logs=field["logs"].optional_text(),
            exit_value=field["exit_value"].optional_text(),
        ),
        name=match["name"].optional_text(),
        job_id=match["job_id"].integer() if match["job_id"] else None,
        tags=match["tags"].text_map(),
        task=match["task"].optional_text(),
        times=field["times"].integer(least=1) if field["times"] else None,
    )


def _read_state(field: Field) -> tuple[str, int]:
    if not isinstance(field.value, Mapping):
        return field.choice(STATES), _DEFAULT_MS
    if len(field.allow(*STATES).items()) != 1:
        field.fail("must be one state and its duration, such as {RUNNING: 57s}")
    [(state, duration)] = field.items()
    return state, duration.milliseconds()


class Scripts:
    def __init__(self, lock: AbstractContextManager[object], scripts: Iterable[Script]) -> None:
        self._lock = lock
        self._scripts = list(scripts)

    def add(self, script: Mapping[str, object] | None = None, /, **fields: object) -> None:
        """Takes a script in the workspace file's shape, as a mapping or as keywords. The first that matches plays."""
        read = read_script(Field({**(script or {}), **fields}, "script"))
        with self._lock:
            self._scripts.append(read)

    def take(self, job_id: int, name: str, tags: Mapping[str, str], tasks: Iterable[str]) -> dict[str, Script]:
        """The script of each task of one run. A run uses up one of a script's `times`, however many tasks play it."""
        chosen: dict[str, int] = {}
        for task in tasks:
            for index, script in enumerate(self._scripts):
                if script.times != 0 and script.matches(job_id, name, tags, task):
                    chosen[task] = index
                    break
        for index in set(chosen.values()):
            if times := self._scripts[index].times:
                self._scripts[index] = self._scripts[index]._replace(times=times - 1)
        return {task: self._scripts[index] for task, index in chosen.items()}
