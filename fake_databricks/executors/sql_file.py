"""Runs the statements of a SQL file task, one after the other in one session."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass

from fake_databricks.core.sql.tokens import split_statements
from fake_databricks.services.jobs.scheduling.task_runner import Done
from fake_databricks.services.sql.duck import cells
from fake_databricks.services.sql.engine import Engine
from fake_databricks.services.sql.session import Result, Session

_LOOK_SECONDS = 0.05
_KEPT_ROWS = 1000


@dataclass
class SqlFileRun:
    engine: Engine
    session: Session
    script: str
    parameters: Mapping[str, str]

    def __call__(self, stop: threading.Event) -> Done:
        parameters, result = {name: {"value": value} for name, value in self.parameters.items()}, Result()
        for statement in split_statements(self.script):
            with self.session.lock:
                execution = self.engine.start(self.session, statement, parameters)
                while execution.state == "RUNNING" and not stop.is_set():
                    execution.wait(_LOOK_SECONDS)
                execution.cancel()
            if execution.state != "SUCCEEDED":
                return Done(str(execution.error or "The statement was cancelled."))
            result = execution.result
        rows = (
            {
                column.name: cells.cell(value, column.type) or ""
                for column, value in zip(result.columns, row, strict=True)
            }
            for row in result.rows[:_KEPT_ROWS]
        )
        return Done(rows=tuple(rows))
