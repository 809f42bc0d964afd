"""This module holds a workspace's one SQL engine, which serves the Statement Execution API, Thrift and SQL tasks."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress

from fake_databricks.core.errors import ApiError, NotStored
from fake_databricks.core.json_objects import Json
from fake_databricks.core.state import State
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.sql.duck.storage import Storage
from fake_databricks.services.sql.execution import Execution, ExecutionSettings
from fake_databricks.services.sql.session import DEFAULT_SCHEMA, Session

MAX_RUNNING = 200
SEED = "sql seed"
"""This counter holds the seed of the latest statement's `rand` and `uuid`. Each statement takes the next number."""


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
        self._state = state
        self._metastore = metastore
        self._lock = lock
        self._settings = ExecutionSettings(time_limit_ms / 1000, report)
        self._running: list[Execution] = []
        self.storage = Storage(state, metastore.history)
        metastore.on_drop.append(self.storage.discard)

    def session(self, catalog: str | None = None, schema: str | None = None) -> Session:
        """Opens a session for the present caller."""
        return Session(
            state=self._state,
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
        seed = self._state.counters.get(SEED, 0) + 1
        self._state.counters[SEED] = seed
        self.try_to_commit()
        execution = Execution(session, statement, parameters, seed, self._settings)
        self._running.append(execution)
        return execution

    def try_to_commit(self) -> None:
        """Stores what any statement changes, such as ids and the seed. A query must run even if that is refused."""
        with suppress(NotStored):
            self._state.commit()

    def cancel_all(self) -> None:
        """Cancels every running statement, and waits for each to end. One that starts meanwhile is cancelled too."""
        while self._running:
            execution = self._running[0]
            execution.cancel()
            self._running = [other for other in self._running if other is not execution]
