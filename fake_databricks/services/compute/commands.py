"""This module runs commands on a cluster. SQL is served, and of Python only the provider's programs for mounts."""

from dataclasses import replace
from typing import NamedTuple

from fake_databricks.core.errors import ApiError, InvalidParameter, NotServed
from fake_databricks.core.ids import Ids, ShortLivedIds
from fake_databricks.core.json_objects import Json, required
from fake_databricks.core.state import State
from fake_databricks.resources.collection import Collection
from fake_databricks.services.catalog.metastore import LEGACY_CATALOG
from fake_databricks.services.catalog.securables import Securable
from fake_databricks.services.compute.legacy_grants import LegacyGrants, LegacyObject
from fake_databricks.services.compute.mounts import Mounts
from fake_databricks.services.compute.results import error_results, table_results
from fake_databricks.services.sql.duck.cells import cell
from fake_databricks.services.sql.engine import Engine
from fake_databricks.services.sql.execution import Execution
from fake_databricks.services.sql.session import Session

_MAX_KEPT_COMMANDS = 1000
_MAX_RESULT_ROWS = 1000


class _Context(NamedTuple):
    """An execution context is a SQL session that outlasts its client's connection. This is what it remembers."""

    user: str
    catalog: str
    schema: str
    temporary_views: dict[str, Securable]


class ClusterCommands:
    """This serves the Command Execution API, for the clusters in a collection."""

    def __init__(
        self, state: State, clusters: Collection, engine: Engine, mounts: Mounts, legacy_grants: LegacyGrants, ids: Ids
    ) -> None:
        self._mounts = mounts
        self._legacy_grants = legacy_grants
        self._clusters = clusters
        self._engine = engine
        self._ids = ids
        self._command_ids = ShortLivedIds(state, "command id draws", _MAX_KEPT_COMMANDS)
        self._contexts = state.table("command contexts", str, _Context)
        self._sessions: dict[str, Session] = {}
        """The session of each context that is in use, which commands that overlap must share."""
        state.on_load(self._sessions.clear)
        self._commands: dict[str, Json] = {}

    def open_context(self, request: Json) -> str:
        """Opens an execution context, which is a SQL session of the caller's, and gives its id."""
        cluster = self._clusters.get(required(request, "clusterId"))
        if cluster["state"] != "RUNNING":
            raise ApiError(f"Cluster {cluster['cluster_id']} is not running.", code="INVALID_STATE")
        context_id = str(self._ids.number("context", cluster["cluster_id"]))
        self._contexts[context_id] = _context_of(self._engine.session())
        return context_id

    def context(self, request: Json) -> Session:
        context_id = str(request.get("contextId"))
        if context_id not in self._contexts:
            raise InvalidParameter(f"Context {context_id} does not exist.")
        if context_id not in self._sessions:
            context = self._contexts[context_id]
            session = self._engine.session(context.catalog, context.schema)
            views = dict(context.temporary_views)
            self._sessions[context_id] = replace(session, user=context.user, temporary_views=views)
        return self._sessions[context_id]

    def close_context(self, request: Json) -> None:
        self.context(request)
        del self._contexts[request["contextId"]]
        del self._sessions[request["contextId"]]

    def run_command(self, request: Json, caller: str) -> str:
        """Runs a command to its end, and gives the id under which `command` has its results."""
        language = request.get("language")
        if language not in ("sql", "python"):
            raise NotServed(f"commands in the language {language}")
        session = self.context(request)
        if session.user != caller:
            raise InvalidParameter("The context is another user's.")
        command = required(request, "command")
        results = self._mounts.run(command) if language == "python" else self._run_sql(session, command)

        command_id = self._command_ids.uuid("command", request["contextId"])
        while command_id in self._commands:  # Its draw was forgotten, or could not be stored.
            command_id = self._command_ids.uuid("command", request["contextId"])
        self._engine.try_to_commit()
        self._remember(request["contextId"], session)
        self._commands[command_id] = {"id": command_id, "status": "Finished", "results": results}
        if len(self._commands) > _MAX_KEPT_COMMANDS:
            oldest_id = next(iter(self._commands))
            del self._commands[oldest_id]
        return command_id

    def _run_sql(self, session: Session, statement: str) -> Json:
        def exists(target: LegacyObject) -> bool:
            kind = "SCHEMA" if target.type == "DATABASE" else "TABLE"
            quoted_name = ".".join(f"`{part}`" for part in target.name.split("."))
            return self._execute(session, f"DESCRIBE {kind} {quoted_name}").state == "SUCCEEDED"

        results = self._legacy_grants.run(statement, is_in_hive=session.catalog == LEGACY_CATALOG, exists=exists)
        return results or _command_results(self._execute(session, statement))

    def _execute(self, session: Session, statement: str) -> Execution:
        execution = self._engine.start(session, statement, {})
        execution.wait(None)
        if isinstance(execution.error, NotServed):
            raise execution.error
        return execution

    def _remember(self, context_id: str, session: Session) -> None:
        """Keeps what a command has changed in its context, unless that was closed meanwhile."""
        context = _context_of(session)
        if context_id in self._contexts and self._contexts[context_id] != context:
            self._contexts[context_id] = context
            self._sessions[context_id] = session

    def command(self, request: Json) -> Json:
        self.context(request)
        command_id = request.get("commandId")
        if command_id not in self._commands:
            raise InvalidParameter(f"Command {command_id} does not exist.")
        return self._commands[command_id]


def _context_of(session: Session) -> _Context:
    return _Context(session.user, session.catalog, session.schema, dict(session.temporary_views))


def _command_results(execution: Execution) -> Json:
    if execution.state != "SUCCEEDED":
        return error_results(str(execution.error))
    columns, rows = execution.result
    data = []
    for row in rows[:_MAX_RESULT_ROWS]:
        data.append([cell(value, column.type) for value, column in zip(row, columns, strict=True)])
    return table_results([column.name for column in columns], data)
