"""A script says what a task does; the clock says when."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple

from fake_databricks.control import endings
from fake_databricks.control.endings import Ending
from fake_databricks.core.documents import Field
from fake_databricks.core.errors import SetupError
from fake_databricks.core.json_objects import Json

STATES = ("QUEUED", "PENDING", "RUNNING", "TERMINATING", "BLOCKED", "WAITING_FOR_RETRY")
_DEFAULT_MS = 1000
_TEXTS = ("error", "error_trace", "logs", "exit_value")
_ENDING_KEYS = ("result", "life_cycle_state", "message", "termination_code", "termination_type")
_PLAY_KEYS = ("states", "values", "rows", "function", "execute", *_TEXTS, *_ENDING_KEYS)


class Parameters(dict[str, str]):
    """A task's named parameters. `arguments` has its positional ones, or its dbt commands."""

    def __init__(self, resolved: Json, task_key: str, attempt: int, run_id: int) -> None:
        super().__init__(pair for value in resolved.values() if isinstance(value, dict) for pair in value.items())
        self.arguments: list[str] = [item for value in resolved.values() if isinstance(value, list) for item in value]
        self.task_key = task_key
        self.attempt = attempt
        self.run_id = run_id
        """The id of the job's run."""


Function = Callable[[Parameters], object]


class Stage(NamedTuple):
    state: str
    milliseconds: int
    message: str | None = None


class Play(NamedTuple):
    """What one attempt of a task does."""

    states: tuple[Stage, ...] = (Stage("RUNNING", _DEFAULT_MS),)
    ending: Ending = endings.SUCCESS
    ends_run: bool = False
    """The run ends just as the task does, instead of as its graph would work out."""
    error: str | None = None
    error_trace: str | None = None
    logs: str | None = None
    exit_value: str | None = None
    values: Mapping[str, str] = {}
    rows: tuple[Mapping[str, str], ...] = ()
    function: Function | None = None
    execute: bool = False
    """A dbt or SQL file task really runs, and ends as that decides."""


class Subject(NamedTuple):
    """What a script is matched against. A for-each iteration has its own task key and its loop's."""

    job_id: int
    name: str
    tags: Mapping[str, str]
    task_keys: tuple[str, ...]
    parameters: Mapping[str, str] | None
    """None while they are not known yet."""
    pipeline: str | None = None


@dataclass(eq=False)
class Script:
    plays: tuple[Play, ...]
    """One for each attempt; the last goes on."""
    name: str | None
    job_id: int | None
    tags: Mapping[str, str]
    task: str | None
    parameters: Mapping[str, str]
    pipeline: str | None
    times: int | None

    @property
    def executes(self) -> bool:
        return any(play.execute for play in self.plays)

    def matches(self, subject: Subject) -> bool:
        return (
            self.job_id in (None, subject.job_id)
            and self.pipeline == subject.pipeline
            and self.name in (None, subject.name)
            and self.task in (None, *subject.task_keys)
            and self.tags.items() <= subject.tags.items()
            and (subject.parameters is None or self.parameters.items() <= subject.parameters.items())
        )


def read_script(field: Field) -> Script:
    field.allow("match", "times", "attempts", *_PLAY_KEYS)
    match = field["match"].allow("name", "job_id", "tags", "task", "parameters", "pipeline")
    attempts = [each.allow(*_PLAY_KEYS) for each in field["attempts"]] or [field]
    return Script(
        plays=tuple(_read_play(each, field, whole_job=not match["task"]) for each in attempts),
        name=match["name"].optional_text(),
        job_id=match["job_id"].integer() if match["job_id"] else None,
        tags=match["tags"].text_map(),
        task=match["task"].optional_text(),
        parameters=match["parameters"].text_map(),
        pipeline=match["pipeline"].optional_text(),
        times=field["times"].integer(least=1) if field["times"] else None,
    )


def _read_play(attempt: Field, script: Field, *, whole_job: bool) -> Play:
    """What an attempt leaves out is as its script says."""
    given = {key: attempt[key] or script[key] for key in _PLAY_KEYS}
    function = given["function"].value
    if not (function is None or callable(function)):
        given["function"].fail("must be a Python function, which a workspace file cannot hold")
    base = endings.BY_RESULT[given["result"].choice(endings.BY_RESULT, "SUCCESS")]
    ending = base._replace(
        life_cycle=given["life_cycle_state"].choice(endings.FINAL_STATES, base.life_cycle),
        message=given["message"].text(base.message),
        code=given["termination_code"].choice(endings.CODES, base.code),
        type=given["termination_type"].choice(endings.TYPES, base.type),
    )
    is_ordinary = ending == endings.SUCCESS or (base == endings.FAILED and not given["life_cycle_state"])
    error, error_trace, logs, exit_value = (given[key].optional_text() for key in _TEXTS)
    return Play(
        states=tuple(map(_read_stage, given["states"])) if given["states"] else Play().states,
        ending=ending,
        ends_run=whole_job and not is_ordinary,
        error=error,
        error_trace=error_trace,
        logs=logs,
        exit_value=exit_value,
        values=given["values"].text_map(),
        rows=tuple(row.text_map() for row in given["rows"]),
        function=function,
        execute=given["execute"].flag(),
    )


def _read_stage(field: Field) -> Stage:
    if not isinstance(field.value, Mapping):
        return Stage(field.choice(STATES), _DEFAULT_MS)
    states = [(state, duration) for state, duration in field.allow(*STATES, "message").items() if state != "message"]
    if len(states) != 1:
        field.fail("must be one state and its duration, such as {RUNNING: 57s}")
    return Stage(states[0][0], states[0][1].milliseconds(), field["message"].optional_text())


class Scripts:
    def __init__(
        self, lock: AbstractContextManager[object], scripts: Iterable[Script], *, execute: bool, is_open: bool
    ) -> None:
        self.executes_by_default = execute
        self._is_open = is_open
        self._lock = lock
        self._left = {script: script.times for script in scripts}

    def add(self, script: Mapping[str, object] | Function | None = None, /, **fields: object) -> None:
        """Takes a script in the workspace file's shape, as a mapping or as keywords. The first that matches plays.

        A function is given the task's resolved parameters. It returns the exit value, or raises to fail the task.
        """
        read = read_script(Field({**({"function": script} if callable(script) else script or {}), **fields}, "script"))
        if read.executes and self._is_open:
            raise SetupError("script.execute: it runs the caller's code, so the workspace must list its tokens")
        with self._lock:
            self._left[read] = read.times

    def take(self, subject: Subject, in_use: set[Script]) -> Script | None:
        """A run uses up one of a script's `times`, however many of its tasks and attempts play it."""
        for script, left in self._left.items():
            if (left != 0 or script in in_use) and script.matches(subject):
                if left and script not in in_use:
                    self._left[script] = left - 1
                in_use.add(script)
                return script
        return None

    def least_milliseconds(self, subject: Subject) -> int:
        """The shortest that this task could take."""
        plays: list[Play] = []
        for script, left in self._left.items():
            if left != 0 and script.matches(subject):
                plays += script.plays
                if left is None and not script.parameters:
                    break
        else:
            plays.append(Play())
        return min(sum(stage.milliseconds for stage in play.states) for play in plays)
