"""Every run that the workspace remembers, by id, by job and by idempotency token."""

from bisect import bisect_left
from operator import attrgetter

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.services.jobs.scheduling.model import Attempt, Run

MAX_RUNS = 50_000
_FORGOTTEN_AT_ONCE = 1000


class History:
    def __init__(self) -> None:
        self._by_id: dict[int, Run | Attempt] = {}
        self._by_token: dict[str, int] = {}
        self._by_job: dict[int, list[Run]] = {}
        self._oldest_first: list[Run] = []
        self.active: dict[Run, None] = {}
        """An ordered set."""

    def find(self, run_id: int) -> Run | Attempt | None:
        return self._by_id.get(run_id)

    def get(self, run_id: int) -> Run | Attempt:
        if run_id not in self._by_id:
            raise InvalidParameter(f"Run {run_id} does not exist.")
        return self._by_id[run_id]

    def get_run(self, run_id: int) -> Run:
        if not isinstance(run := self.get(run_id), Run):
            raise InvalidParameter(f"Run {run_id} is the run of a task; give the id of its job's run.")
        return run

    def of_token(self, token: str | None) -> Run | None:
        """A token whose run has been deleted is an error, never a second run."""
        return self.get_run(self._by_token[token]) if token in self._by_token else None

    def oldest_first(self, job_id: int | None = None, *, active_only: bool = False) -> list[Run]:
        if active_only:
            return sorted((run for run in self.active if job_id in (None, run.job.job_id)), key=attrgetter("order"))
        return self._oldest_first if job_id is None else self._by_job.get(job_id, [])

    def add(self, run: Run) -> None:
        if len(self._oldest_first) >= max(MAX_RUNS, len(self.active) + 1):
            for old in self._oldest_ended():
                self.forget(old)
        self._by_id[run.run_id] = run
        self._oldest_first.append(run)
        self._by_job.setdefault(run.job.job_id, []).append(run)
        if token := run.request.get("idempotency_token"):
            self._by_token[token] = run.run_id

    def _oldest_ended(self) -> list[Run]:
        """Those in the oldest batch of runs that has any. An active run is never forgotten."""
        for start in range(0, len(self._oldest_first), _FORGOTTEN_AT_ONCE):
            if ended := [run for run in self._oldest_first[start : start + _FORGOTTEN_AT_ONCE] if run.ending]:
                return ended
        return []

    def add_attempt(self, attempt: Attempt) -> None:
        self._by_id[attempt.run_id] = attempt

    def forget(self, run: Run) -> None:
        if not self._by_id.pop(run.run_id, None):
            return
        for attempt in (*run.created, *(attempt for earlier in run.passes for attempt in earlier.attempts)):
            del self._by_id[attempt.run_id]
        for runs in (self._oldest_first, self._by_job[run.job.job_id]):
            del runs[bisect_left(runs, run.order, key=attrgetter("order"))]
        if not self._by_job[run.job.job_id]:
            del self._by_job[run.job.job_id]
