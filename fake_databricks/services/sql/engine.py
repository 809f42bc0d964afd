"""This module holds a workspace's one SQL engine, which serves the Statement Execution API, Thrift and SQL tasks."""

import threading
from collections.abc import Callable, Mapping

from fake_databricks.core.errors import ApiError
from fake_databricks.core.json_objects import Json
from fake_databricks.core.state import State
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.sql.duck.storage import Storage
from fake_databricks.services.sql.execution import Execution, ExecutionSettings
from fake_databricks.services.sql.session import DEFAULT_SCHEMA, Session

MAX_RUNNING = 200


class Engine:
    """The engine opens sessions, starts statements in them, and knows which statements are still running."""

    def __init__(
        self,
        state: State,
        metastore: Metastore,
        lock: threading.RLock,
        time_limit_ms: int,
        report: Callable[[str], None],
    ) -> None:
        self._metastore = metastore
        self._lock = lock
        self._settings = ExecutionSettings(time_limit_ms / 1000, report)
        self._running: list[Execution] = []
        self.storage = Storage()
        self.seed = 0
        """The seed of the latest statement's `rand` and `uuid`. Each statement takes the next number."""
        metastore.on_drop.append(self.storage.discard)

    def session(self, catalog: str | None = None, schema: str | None = None) -> Session:
        """Opens a session for the present caller."""
        return Session(
            metastore=self._metastore,
            storage=self.storage,
            lock=self._lock,
            user=self._metastore.identity.caller,
            catalog=(catalog or self._metastore.default_catalog).lower(),
            schema=(schema or DEFAULT_SCHEMA).lower(),
        )

    def start(self, session: Session, statement: str, parameters: Mapping[str, Json]) -> Execution:
        """Starts a statement, and returns without waiting for it."""
        self._running = [execution for execution in self._running if execution.state == "RUNNING"]
        if len(self._running) >= MAX_RUNNING:
            raise ApiError(f"{MAX_RUNNING} statements are already running.", code="RESOURCE_EXHAUSTED", status=429)
        self.seed += 1
        execution = Execution(session, statement, parameters, self.seed, self._settings)
        self._running.append(execution)
        return execution

    def cancel_all(self) -> None:
        """Cancels every running statement, and waits for each to end."""
        for execution in list(self._running):
            execution.cancel()
