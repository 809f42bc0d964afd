"""A task that takes compute plays its script."""

import json
import traceback
from functools import partial

from fake_databricks.control.scripts import Function, Play, Scripts, Subject
from fake_databricks.jobs import endings
from fake_databricks.jobs.attempts import Attempts
from fake_databricks.jobs.parameters import Parameters
from fake_databricks.jobs.runs import Attempt, Run


class Player:
    def __init__(self, attempts: Attempts, scripts: Scripts) -> None:
        self._attempts = attempts
        self._scripts = scripts
        self.working: set[Attempt] = set()
        """Those whose real work is going on now. No clock says when it ends."""
        self._playing: set[Attempt] = set()

    def holds_back(self, run: Run) -> bool:
        """Whether moving the clock cannot bring this run on, since it waits for real work."""

        def serves(attempts: set[Attempt]) -> bool:
            return any(run in (attempt.run, *attempt.run.callers) for attempt in attempts)

        return bool(self.working) and (serves(self.working) or not serves(self._playing))

    def begin(self, attempt: Attempt) -> None:
        run, parameters = attempt.run, parameters_of(attempt)
        keys = (attempt.key, attempt.loop.key) if attempt.loop else (attempt.key,)
        subject = Subject(run.job.job_id, run.settings["name"], run.settings.get("tags", {}), keys, parameters)
        script = self._scripts.take(subject, run.scripts)
        attempt.scripted = bool(script)
        attempt.play = script.plays[min(attempt.number, len(script.plays) - 1)] if script else Play()
        self._playing.add(attempt)
        attempt.cleanups.append(partial(self._playing.discard, attempt))
        self._attempts.later(attempt, 0, partial(self._stage, 0))

    def _stage(self, index: int, attempt: Attempt) -> None:
        """The work is done before the run is seen TERMINATING, as that state already carries the result."""
        left = attempt.played.states[index:]
        if (function := attempt.played.function) and all(stage.state == "TERMINATING" for stage in left):
            self._call(function, attempt)
        if attempt.ending:
            return
        if left:
            self._attempts.enter(attempt, left[0].state, left[0].message)
            self._attempts.later(attempt, left[0].milliseconds, partial(self._stage, index + 1))
        else:
            self._attempts.end(attempt, attempt.played.ending)

    def _call(self, function: Function, attempt: Attempt) -> None:
        play = attempt.played._replace(function=None)
        if attempt.state != "RUNNING":
            self._attempts.enter(attempt, "RUNNING")
        self.working.add(attempt)
        done = self._attempts.clock.unlocked(lambda: _exit_value(function(parameters_of(attempt))))
        self.working.remove(attempt)
        if error := done.exception():
            trace = "".join(traceback.format_exception(error))
            attempt.play = play._replace(
                ending=endings.FAILED, ends_run=False, error=f"{type(error).__name__}: {error}", error_trace=trace
            )
        else:
            attempt.play = play if done.result() is None else play._replace(exit_value=done.result())


def parameters_of(attempt: Attempt) -> Parameters:
    commands = attempt.run.request.get("dbt_commands") if "dbt_task" in attempt.task else None
    resolved = {"commands": commands} if commands else attempt.resolved
    return Parameters(resolved, attempt.key, attempt.number, attempt.run.run_id)


def _exit_value(returned: object) -> str | None:
    return returned if isinstance(returned, str | None) else json.dumps(returned)
