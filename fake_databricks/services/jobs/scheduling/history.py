"""This module remembers the runs of a workspace, and finds them by id, by job and by idempotency token."""

from collections.abc import Iterator, Sequence

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.state import State
from fake_databricks.services.jobs.scheduling.model import Attempt, Run
from fake_databricks.services.jobs.scheduling.run_lists import RunFilter, RunLists

MAX_RUNS = 50_000
_FORGOTTEN_AT_ONCE = 1000


class History:
    """The history holds every run and attempt. Past `MAX_RUNS` it forgets the oldest runs that have ended."""

    def __init__(self, state: State) -> None:
        self._runs = state.table("runs", int, Run)
        self._attempts = state.table("attempts", int, Attempt)
        self._run_id_by_token = state.table("run idempotency tokens", str, int)
        state.on_load(self._build_indexes)

    def _build_indexes(self) -> None:
        self._lists = RunLists(self._runs.values())

    def find(self, run_id: int) -> Run | Attempt | None:
        return self._runs.get(run_id) or self._attempts.get(run_id)

    def get(self, run_id: int) -> Run | Attempt:
        item = self.find(run_id)
        if item is None:
            raise InvalidParameter(f"Run {run_id} does not exist.")
        return item

    def get_run(self, run_id: int) -> Run:
        run = self.get(run_id)
        if not isinstance(run, Run):
            raise InvalidParameter(f"Run {run_id} is the run of a task; give the id of its job's run.")
        return run

    def run_for_token(self, token: str | None) -> Run | None:
        """Returns the run that an idempotency token started. If that run was deleted, it raises."""
        if token is None or token not in self._run_id_by_token:
            return None
        return self.get_run(self._run_id_by_token[token])

    def oldest_first(self, job_id: int | None = None, *, active_only: bool = False) -> Sequence[Run]:
        """Returns the runs of one job, or of all. The active ones are a copy, so the caller may end them."""
        if active_only:
            return list(self.matching(RunFilter(job_id, is_active=True)))
        return self.matching(RunFilter(job_id))

    def matching(self, wanted: RunFilter) -> Sequence[Run]:
        """Returns the history's own list, oldest first, at a cost that does not grow with it."""
        return self._lists.oldest_first(wanted)

    def attempt(self, attempt_id: int) -> Attempt:
        """Returns an attempt that a record names, and that therefore exists."""
        return self._attempts[attempt_id]

    def run_of(self, item: Run | Attempt) -> Run:
        return item if isinstance(item, Run) else self._runs[item.job_run_id]

    def latest(self, run: Run, key: str) -> Attempt:
        """Returns the latest attempt of one of a run's tasks."""
        return self._attempts[run.attempt_ids[key][-1]]

    def latest_attempts(self, run: Run) -> list[Attempt]:
        return [self._attempts[series[-1]] for series in run.attempt_ids.values()]

    def latest_iterations(self, loop: Attempt) -> list[Attempt]:
        """Returns the latest attempt of each iteration that a for-each task has scheduled."""
        return [self._attempts[series[-1]] for series in loop.iterations]

    def attempts_within(self, run: Run) -> Iterator[Attempt]:
        """Yields the attempts of a run's latest pass, and of the runs that they started."""
        for attempt_id in run.pass_attempt_ids:
            attempt = self._attempts[attempt_id]
            yield attempt
            if attempt.child_run_id and attempt.child_run_id in self._runs:
                yield from self.attempts_within(self._runs[attempt.child_run_id])

    def series_of(self, attempt: Attempt) -> list[int]:
        """Returns the ids of all the attempts of the same task or iteration."""
        if attempt.iteration:
            return self._attempts[attempt.iteration.loop_id].iterations[attempt.iteration.position]
        return self._runs[attempt.job_run_id].attempt_ids[attempt.key]

    def active_attempts(self) -> list[Attempt]:
        """Returns every attempt that has not ended."""
        runs = self.oldest_first(active_only=True)
        attempts = [self._attempts[attempt_id] for run in runs for attempt_id in run.pass_attempt_ids]
        return [attempt for attempt in attempts if not attempt.ending]

    def save(self, item: Run | Attempt) -> None:
        """Writes a run or an attempt that has changed, or a new attempt."""
        if isinstance(item, Run):
            self._runs[item.run_id] = item
        else:
            self._attempts[item.run_id] = item

    def add(self, run: Run) -> None:
        if len(self._runs) >= MAX_RUNS and self.matching(RunFilter(is_active=False)):
            self._forget_oldest()
        self.save(run)
        self._lists.add(run)
        if token := run.request.get("idempotency_token"):
            self._run_id_by_token[token] = run.run_id

    def refile(self, run: Run) -> None:
        """Notes that a run has ended, or is active again."""
        self._lists.refile(run)

    def _forget_oldest(self) -> None:
        """Forgets the ended runs in the oldest batch of runs that has any. An active run is never forgotten."""
        runs = self.oldest_first()
        for start in range(0, len(runs), _FORGOTTEN_AT_ONCE):
            ended = [run for run in runs[start : start + _FORGOTTEN_AT_ONCE] if self._lists.has_ended(run)]
            for run in ended:
                self.forget(run)
            if ended:
                return

    def forget(self, run: Run) -> None:
        del self._runs[run.run_id]
        attempt_ids = list(run.pass_attempt_ids)
        for earlier_pass in run.earlier_passes:
            attempt_ids += earlier_pass.attempt_ids
        for attempt_id in attempt_ids:
            del self._attempts[attempt_id]
        self._lists.remove(run)
