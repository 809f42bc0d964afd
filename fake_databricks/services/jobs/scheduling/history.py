"""This module remembers the runs of a workspace, and finds them by id, by job and by idempotency token."""

from bisect import bisect_left
from operator import attrgetter

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.services.jobs.scheduling.model import Attempt, Run

MAX_RUNS = 50_000
_FORGOTTEN_AT_ONCE = 1000
_ORDER = attrgetter("order")


class History:
    """The history holds every run and attempt. Past `MAX_RUNS` it forgets the oldest runs that have ended."""

    def __init__(self) -> None:
        self._by_id: dict[int, Run | Attempt] = {}
        self._run_id_by_token: dict[str, int] = {}
        self._by_job: dict[int, list[Run]] = {}
        self._oldest_first: list[Run] = []
        self._active: set[Run] = set()

    def find(self, run_id: int) -> Run | Attempt | None:
        return self._by_id.get(run_id)

    def get(self, run_id: int) -> Run | Attempt:
        if run_id not in self._by_id:
            raise InvalidParameter(f"Run {run_id} does not exist.")
        return self._by_id[run_id]

    def get_run(self, run_id: int) -> Run:
        run = self.get(run_id)
        if not isinstance(run, Run):
            raise InvalidParameter(f"Run {run_id} is the run of a task; give the id of its job's run.")
        return run

    def run_for_token(self, token: str | None) -> Run | None:
        """Returns the run that an idempotency token started. If that run was deleted, it raises."""
        if token not in self._run_id_by_token:
            return None
        return self.get_run(self._run_id_by_token[token])

    def oldest_first(self, job_id: int | None = None, *, active_only: bool = False) -> list[Run]:
        """Returns the runs of one job, or of all. The list may be the history's own, so do not change it."""
        if active_only:
            active = [run for run in self._active if job_id is None or run.job.job_id == job_id]
            return sorted(active, key=_ORDER)
        if job_id is None:
            return self._oldest_first
        return self._by_job.get(job_id, [])

    def add(self, run: Run) -> None:
        has_ended_runs = len(self._oldest_first) > len(self._active)
        if len(self._oldest_first) >= MAX_RUNS and has_ended_runs:
            self._forget_oldest()
        self._by_id[run.run_id] = run
        self._oldest_first.append(run)
        self._by_job.setdefault(run.job.job_id, []).append(run)
        if token := run.request.get("idempotency_token"):
            self._run_id_by_token[token] = run.run_id

    def add_attempt(self, attempt: Attempt) -> None:
        self._by_id[attempt.run_id] = attempt

    def mark_active(self, run: Run) -> None:
        self._active.add(run)

    def mark_ended(self, run: Run) -> None:
        self._active.discard(run)

    def _forget_oldest(self) -> None:
        """Forgets the ended runs in the oldest batch of runs that has any. An active run is never forgotten."""
        for start in range(0, len(self._oldest_first), _FORGOTTEN_AT_ONCE):
            batch = self._oldest_first[start : start + _FORGOTTEN_AT_ONCE]
            ended = [run for run in batch if run.ending]
            for run in ended:
                self.forget(run)
            if ended:
                return

    def forget(self, run: Run) -> None:
        if run.run_id not in self._by_id:
            return
        del self._by_id[run.run_id]
        attempts = list(run.pass_attempts)
        for earlier_pass in run.earlier_passes:
            attempts += earlier_pass.attempts
        for attempt in attempts:
            del self._by_id[attempt.run_id]
        _remove_from_sorted(self._oldest_first, run)
        _remove_from_sorted(self._by_job[run.job.job_id], run)
        if not self._by_job[run.job.job_id]:
            del self._by_job[run.job.job_id]


def _remove_from_sorted(runs: list[Run], run: Run) -> None:
    del runs[bisect_left(runs, run.order, key=_ORDER)]
