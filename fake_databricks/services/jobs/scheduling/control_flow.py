"""The tasks that run no code of their own: condition, for-each and run-job."""

import json
import math
import operator
from collections.abc import Callable, Iterator
from functools import partial

from fake_databricks.control import endings
from fake_databricks.core.errors import ApiError, InvalidParameter
from fake_databricks.services.jobs.definition.validation import for_each_inputs
from fake_databricks.services.jobs.scheduling.attempts import Attempts
from fake_databricks.services.jobs.scheduling.model import Attempt, Run

MAX_INPUT_BYTES = 3000
MAX_NESTING = 3
_DEFAULT_CONCURRENCY = 20
_ORDERINGS = {
    "GREATER_THAN": operator.gt,
    "GREATER_THAN_OR_EQUAL": operator.ge,
    "LESS_THAN": operator.lt,
    "LESS_THAN_OR_EQUAL": operator.le,
}


def judge_condition(attempts: Attempts, attempt: Attempt) -> None:
    op, left, right = (
        attempt.task["condition_task"]["op"],
        *(attempt.resolved.get(side, "") for side in ("left", "right")),
    )
    try:
        holds = (
            _ORDERINGS[op](_number(left), _number(right)) if op in _ORDERINGS else (left == right) == (op == "EQUAL_TO")
        )
    except ValueError:
        return attempts.end(
            attempt, endings.FAILED.saying(f"{op} compares numbers, and was given '{left}' and '{right}'")
        )
    attempt.outcome = str(holds).lower()
    attempts.end(attempt, endings.SUCCESS)


def _number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


class Loops:
    def __init__(self, attempts: Attempts) -> None:
        self._attempts = attempts
        self._left: dict[Attempt, Iterator[object]] = {}
        self._going: dict[Attempt, int] = {}
        attempts.on_final.append(self._iteration_ended)

    def begin(self, loop: Attempt) -> None:
        try:
            inputs = inputs_of(loop)
        except InvalidParameter as error:
            return self._attempts.end(loop, endings.CANNOT_START.saying(str(error)))
        self._left[loop], self._going[loop] = iter(inputs), 0
        loop.cleanups.append(partial(self._stop, loop))
        self._attempts.enter(loop, "RUNNING")
        self._fill(loop)

    def _fill(self, loop: Attempt) -> None:
        settings = loop.task["for_each_task"]
        while self._going[loop] < (settings.get("concurrency") or _DEFAULT_CONCURRENCY):
            if (item := next(self._left[loop], None)) is None:
                break
            loop.iterations.append(series := list[Attempt]())
            self._going[loop] += 1
            self._attempts.later(
                self._attempts.new(loop.run, settings["task"], series, loop, item), 0, self._attempts.start
            )
        if not self._going[loop]:
            failed = any(series[-1].ending and series[-1].ending.failed for series in loop.iterations)
            message = "An error occurred during execution of task For each: Some iterations failed"
            self._attempts.end(loop, endings.FAILED.saying(message) if failed else endings.SUCCESS)

    def _iteration_ended(self, iteration: Attempt) -> None:
        if iteration.loop:
            self._going[iteration.loop] -= 1
            self._fill(iteration.loop)

    def _stop(self, loop: Attempt) -> None:
        del self._left[loop], self._going[loop]
        for series in loop.iterations:
            if not series[-1].ending:
                self._attempts.close(series[-1], endings.CANCELED)


def inputs_of(loop: Attempt) -> list[object]:
    inputs = for_each_inputs(loop.resolved.get("inputs", "[]"))
    for item in inputs:
        if len((item if isinstance(item, str) else json.dumps(item)).encode(errors="replace")) > MAX_INPUT_BYTES:
            raise InvalidParameter(
                f"Max length of a For each input parameter exceeds the limit of {MAX_INPUT_BYTES} bytes"
            )
    return inputs


class ChildRuns:
    def __init__(self, attempts: Attempts, start: Callable[[Attempt], Run], cancel: Callable[[Run], None]) -> None:
        self._attempts = attempts
        self._start = start
        self._cancel = cancel

    def begin(self, attempt: Attempt) -> None:
        chain = [run.job.job_id for run in (attempt.run, *attempt.run.callers)]
        try:
            if attempt.task["run_job_task"]["job_id"] in chain or len(chain) > MAX_NESTING:
                raise InvalidParameter(f"Jobs cannot run each other in a cycle, or nest more than {MAX_NESTING} deep.")
            attempt.child = child = self._start(attempt)
        except ApiError as error:
            return self._attempts.end(attempt, endings.CANNOT_START.saying(str(error)))
        attempt.cleanups.append(partial(self._cancel, child))
        self._attempts.enter(attempt, "RUNNING")

    def run_ended(self, child: Run) -> None:
        if (caller := child.caller) and not caller.ending and child.ending:
            said = f"Run {child.run_id} of job {child.job.job_id} ended: {child.ending.message}"
            ending = endings.FAILED.saying(said) if child.ending.failed else endings.SUCCESS
            self._attempts.later(caller, 0, partial(self._attempts.end, ending=ending))
