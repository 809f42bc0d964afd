"""This module runs the statements of a SQL file task, one after the other in one session."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass

from fake_databricks.core.sql.tokens import split_statements
from fake_databricks.services.jobs.scheduling.workers import WorkResult
from fake_databricks.services.sql.duck import cells
from fake_databricks.services.sql.engine import Engine
from fake_databricks.services.sql.query_history import QueryOrigin
from fake_databricks.services.sql.session import Result, Session

_POLL_SECONDS = 0.05
_MAX_ROWS = 1000


@dataclass
class SqlFileRun:
    """This is the `Work` of a SQL file task. Its output is the first rows that the last statement gave."""

    engine: Engine
    session: Session
    text: str
    parameters: Mapping[str, str]
    origin: QueryOrigin | None

    def __call__(self, stop: threading.Event) -> WorkResult:
        parameters = {name: {"value": value} for name, value in self.parameters.items()}
        result = Result()
        for statement in split_statements(self.text):
            with self.session.lock:
                execution = self.engine.start(self.session, statement, parameters, self.origin)
                while execution.state == "RUNNING" and not stop.is_set():
                    execution.wait(_POLL_SECONDS)
                execution.cancel()  # It is still running only if `stop` was set.
            if execution.state != "SUCCEEDED":
                return WorkResult(error=str(execution.error or "The statement was cancelled."))
            result = execution.result
        return WorkResult(rows=_rows_as_text(result))


def _rows_as_text(result: Result) -> tuple[dict[str, str], ...]:
    """Each row maps a column's name to its value. NULL becomes an empty text."""
    rows = []
    for values in result.rows[:_MAX_ROWS]:
        row = {}
        for column, value in zip(result.columns, values, strict=True):
            row[column.name] = cells.cell(value, column.type) or ""
        rows.append(row)
    return tuple(rows)
