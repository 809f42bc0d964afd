"""This module runs the tasks that have no code of their own: conditions, for-each tasks and run-job tasks."""

import json
import math
import operator
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from fake_databricks.control import endings
from fake_databricks.control.endings import Ending
from fake_databricks.core.errors import ApiError, InvalidParameter
from fake_databricks.services.jobs.definition.task_validation import ConditionOperator, parse_loop_inputs
from fake_databricks.services.jobs.scheduling.attempts import Attempts
from fake_databricks.services.jobs.scheduling.model import Attempt, Run

MAX_INPUT_BYTES = 3000
MAX_NESTING = 3
_DEFAULT_CONCURRENCY = 20
_NUMBER_COMPARISONS: dict[ConditionOperator, Callable[[float, float], bool]] = {
    "GREATER_THAN": operator.gt,
    "GREATER_THAN_OR_EQUAL": operator.ge,
    "LESS_THAN": operator.lt,
    "LESS_THAN_OR_EQUAL": operator.le,
}
_ITERATIONS_FAILED = endings.FAILED.with_message(
    "An error occurred during execution of task For each: Some iterations failed"
)


class ConditionTasks:
    """This class runs condition tasks, which compare two values and end at once."""

    def __init__(self, attempts: Attempts) -> None:
        self._attempts = attempts

    def begin(self, attempt: Attempt) -> None:
        op: ConditionOperator = attempt.task["condition_task"]["op"]
        left = attempt.resolved.get("left", "")
        right = attempt.resolved.get("right", "")
        try:
            holds = _compare(op, left, right)
        except ValueError:
            message = f"{op} compares numbers, and was given '{left}' and '{right}'"
            self._attempts.end(attempt, endings.FAILED.with_message(message))
            return
        attempt.outcome = "true" if holds else "false"
        self._attempts.end(attempt, endings.SUCCESS)


def _compare(op: ConditionOperator, left: str, right: str) -> bool:
    """Equality is of texts, so `12.0` does not equal `12`. The other operators compare numbers."""
    if op == "EQUAL_TO":
        return left == right
    if op == "NOT_EQUAL":
        return left != right
    return _NUMBER_COMPARISONS[op](_finite_number(left), _finite_number(right))


def _finite_number(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(text)
    return number


@dataclass
class _LoopProgress:
    waiting_inputs: deque[object]
    active_iterations: int = 0


class ForEachTasks:
    """This class runs for-each tasks, or loops. A loop runs its inner task once for each input, some at a time."""

    def __init__(self, attempts: Attempts) -> None:
        self._attempts = attempts
        self._progress: dict[Attempt, _LoopProgress] = {}

    def begin(self, loop: Attempt) -> None:
        try:
            inputs = inputs_of(loop)
        except InvalidParameter as error:
            self._attempts.fail_to_start(loop, str(error))
            return
        self._progress[loop] = _LoopProgress(deque(inputs))
        loop.cleanups.append(partial(self._cancel_iterations, loop))
        self._attempts.enter(loop, "RUNNING")
        self._go_on(loop)

    def iteration_ended(self, loop: Attempt) -> None:
        """One of this loop's iterations has ended, and is not retried."""
        self._progress[loop].active_iterations -= 1
        self._go_on(loop)

    def _go_on(self, loop: Attempt) -> None:
        """Starts as many iterations as the loop's concurrency allows, or ends the loop if none is left."""
        settings = loop.task["for_each_task"]
        concurrency = settings.get("concurrency") or _DEFAULT_CONCURRENCY
        progress = self._progress[loop]
        while progress.waiting_inputs and progress.active_iterations < concurrency:
            series: list[Attempt] = []
            loop.iterations.append(series)
            progress.active_iterations += 1
            iteration = self._attempts.create(
                loop.run, settings["task"], series, loop, progress.waiting_inputs.popleft()
            )
            self._attempts.schedule(iteration, 0, self._attempts.start)
        if not progress.active_iterations:
            self._attempts.end(loop, _loop_ending(loop))

    def _cancel_iterations(self, loop: Attempt) -> None:
        del self._progress[loop]
        for iteration in latest_iterations(loop):
            if not iteration.ending:
                self._attempts.close(iteration, endings.CANCELED)


def latest_iterations(loop: Attempt) -> list[Attempt]:
    """Returns the latest attempt of each iteration that a loop has scheduled."""
    return [series[-1] for series in loop.iterations]


def _loop_ending(loop: Attempt) -> Ending:
    for iteration in latest_iterations(loop):
        if iteration.ending and iteration.ending.failed:
            return _ITERATIONS_FAILED
    return endings.SUCCESS


def inputs_of(loop: Attempt) -> list[object]:
    """Returns the inputs of a loop that has started, or raises `InvalidParameter`."""
    inputs = parse_loop_inputs(loop.resolved.get("inputs", "[]"))
    for item in inputs:
        text = item if isinstance(item, str) else json.dumps(item)
        if len(text.encode(errors="replace")) > MAX_INPUT_BYTES:
            raise InvalidParameter(
                f"Max length of a For each input parameter exceeds the limit of {MAX_INPUT_BYTES} bytes"
            )
    return inputs


class RunJobTasks:
    """This class runs run-job tasks. Each starts a run of another job, its child, and ends when the child does."""

    def __init__(
        self, attempts: Attempts, *, start_child: Callable[[Attempt], Run], cancel_child: Callable[[Run], None]
    ) -> None:
        self._attempts = attempts
        self._start_child = start_child
        self._cancel_child = cancel_child

    def begin(self, attempt: Attempt) -> None:
        try:
            _check_nesting(attempt)
            child = self._start_child(attempt)
        except ApiError as error:
            self._attempts.fail_to_start(attempt, str(error))
            return
        attempt.child = child
        attempt.cleanups.append(partial(self._cancel_child, child))
        self._attempts.enter(attempt, "RUNNING")

    def run_ended(self, run: Run, ending: Ending) -> None:
        """Ends the task that waits for this run, if one does."""
        if run.caller is None or run.caller.ending:
            return
        if ending.failed:
            message = f"Run {run.run_id} of job {run.job.job_id} ended: {ending.message}"
            callers_ending = endings.FAILED.with_message(message)
        else:
            callers_ending = endings.SUCCESS
        self._attempts.schedule(run.caller, 0, partial(self._attempts.end, ending=callers_ending))


def _check_nesting(attempt: Attempt) -> None:
    calling_job_ids = [run.job.job_id for run in attempt.run.call_chain]
    if attempt.task["run_job_task"]["job_id"] in calling_job_ids or len(calling_job_ids) > MAX_NESTING:
        raise InvalidParameter(f"Jobs cannot run each other in a cycle, or nest more than {MAX_NESTING} deep.")
