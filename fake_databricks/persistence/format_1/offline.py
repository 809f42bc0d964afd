"""This module holds the workspace that a log is replayed into. It calls no webhook, and really runs no task."""

from collections.abc import Callable, Collection

from fake_databricks.control.workspace_file import Settings
from fake_databricks.core.errors import NotServed
from fake_databricks.core.json_objects import Json
from fake_databricks.core.state import State
from fake_databricks.services.jobs.scheduling.model import Attempt, Run
from fake_databricks.services.jobs.scheduling.workers import PreparedWork, Workers, WorkListener
from fake_databricks.workspace import Workspace

# A statement that succeeded once must not fail only because this machine is slower.
_SQL_TIME_LIMIT_MS = 24 * 3_600_000


class OfflineWorkspace(Workspace):
    """`finished_work_ids` are the attempts for which the log has the result of real work."""

    def __init__(self, settings: Settings, *, state: State, finished_work_ids: Collection[int]) -> None:
        self._finished_work_ids = finished_work_ids
        super().__init__(settings._replace(sql_time_limit=_SQL_TIME_LIMIT_MS), state=state)

    def _call_webhook(self, webhook: Json, body: Json) -> str:
        return "sent before the restart"  # The log does not have the receiver's answer.

    def _new_workers(self) -> Workers:
        return _IdleWorkers(self, self._prepare_work, self._finished_work_ids)


class _IdleWorkers(Workers):
    """These prepare each task, since one that could not start must fail again. The log says what came of the rest."""

    def __init__(
        self, workspace: Workspace, prepare: Callable[[Run, Attempt], PreparedWork], finished_work_ids: Collection[int]
    ) -> None:
        super().__init__(workspace.state, workspace.lock, workspace.clock, workspace.identity, prepare)
        self._finished_work_ids = finished_work_ids

    def start(self, run: Run, attempt: Attempt, on_done: WorkListener) -> None:
        try:
            self._prepare(run, attempt)
        except NotServed:
            # It may have run where dbt was installed, which it need not be here.
            if attempt.run_id not in self._finished_work_ids:
                raise
