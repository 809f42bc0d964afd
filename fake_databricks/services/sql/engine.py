"""The one SQL engine of a workspace, behind the Statement Execution API, Thrift and SQL tasks."""

import threading
from collections.abc import Callable, Mapping

from fake_databricks.core.errors import ApiError
from fake_databricks.core.json_objects import Json
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.sql.duck.storage import Storage
from fake_databricks.services.sql.execution import Execution, Terms
from fake_databricks.services.sql.session import Session

MAX_RUNNING = 200


class Engine:
    def __init__(
        self,
        metastore: Metastore,
        lock: threading.RLock,
        time_limit_ms: int,
        report: Callable[[str], None],
        record_change: Callable[..., None],
    ) -> None:
        self._record_change = record_change
        self._lock = lock
        self._metastore = metastore
        self._seconds = time_limit_ms / 1000
        self._report = report
        self.storage = Storage()
        self.seed = 0
        self._running: list[Execution] = []
        metastore.on_drop.append(self.storage.discard)

    def session(self, catalog: str | None = None, schema: str | None = None) -> Session:
        metastore = self._metastore
        return Session(
            metastore,
            self.storage,
            self._lock,
            metastore.identity.caller,
            (catalog or metastore.default_catalog).lower(),
            (schema or "default").lower(),
        )

    def start(self, session: Session, statement: str, parameters: Mapping[str, Json]) -> Execution:
        self._running = [each for each in self._running if each.state == "RUNNING"]
        if len(self._running) >= MAX_RUNNING:
            raise ApiError(f"{MAX_RUNNING} statements are already running.", code="RESOURCE_EXHAUSTED", status=429)
        self.seed += 1
        terms = Terms(self._seconds, self.seed, self._report, self._record_change)
        self._running.append(Execution(session, statement, parameters, terms))
        return self._running[-1]

    def cancel_all(self) -> None:
        for execution in list(self._running):
            execution.cancel()
