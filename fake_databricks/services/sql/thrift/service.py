"""The Thrift service that `databricks-sql-connector` talks to, on the connector's own generated types."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from databricks.sql.thrift_api.TCLIService import ttypes

from fake_databricks.core.errors import NotFound, NotServed
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.iam.identity import Identity
from fake_databricks.services.sql.engine import Engine
from fake_databricks.services.sql.execution import Execution
from fake_databricks.services.sql.session import Result, Session, listing
from fake_databricks.services.sql.syntax import markers
from fake_databricks.services.sql.thrift import metadata, rows, wire
from fake_databricks.services.sql.thrift.rows import row_set

Handled = TypeVar("Handled")

MAX_OPEN = 1000
_DIRECT_SECONDS = 2
_POLL_SECONDS = 0.25
_OK = ttypes.TStatus(ttypes.TStatusCode.SUCCESS_STATUS)
_STATES = {"RUNNING": "RUNNING", "SUCCEEDED": "FINISHED", "FAILED": "ERROR", "CANCELED": "CANCELED"}


@dataclass
class _Operation:
    session: Session
    execution: Execution | None
    listed: Result | None = None
    fetched: int = 0

    @property
    def state(self) -> str:
        return self.execution.state if self.execution else "SUCCEEDED"

    @property
    def result(self) -> Result:
        return self.execution.result if self.execution else self.listed or Result()


class ThriftService:
    def __init__(self, engine: Engine, identity: Identity, ids: Ids) -> None:
        self._engine = engine
        self._identity = identity
        self._ids = ids
        self._sessions: dict[bytes, Session] = {}
        self._operations: dict[bytes, _Operation] = {}
        self._calls: dict[str, Callable[[Any], Json]] = {
            "OpenSession": self._open_session,
            "CloseSession": self._close_session,
            "ExecuteStatement": self._execute,
            "GetOperationStatus": self._poll,
            "GetResultSetMetadata": lambda request: _metadata(self._operation(request)),
            "FetchResults": lambda request: _fetch(self._operation(request), request.maxRows, request.startRowOffset),
            "CancelOperation": self._cancel,
            "CloseOperation": self._close_operation,
            **{
                f"Get{name.title()}": partial(self._list, getattr(metadata, name))
                for name in ("catalogs", "schemas", "tables", "columns")
            },
        }

    def answer(self, raw: bytes) -> tuple[bytes, Json, str | None]:
        """The reply; and for the journal, what was asked and why it failed."""
        name, serial, request = wire.read_call(raw)
        if name not in self._calls:
            raise NotServed(f"the Thrift call {name}")
        try:
            fields = {"status": _OK} | self._calls[name](request)
        except NotFound as error:
            fields = {"status": ttypes.TStatus(ttypes.TStatusCode.INVALID_HANDLE_STATUS, errorMessage=str(error))}
            fields |= {"serverProtocolVersion": 0} if name == "OpenSession" else {}
        response = getattr(ttypes, f"T{name}Resp")(**fields)
        status = fields["directResults"].operationStatus if "directResults" in fields else response
        return (
            wire.write_reply(name, serial, response),
            without_empty(call=name, statement=getattr(request, "statement", None)),
            getattr(status, "displayMessage", None),
        )

    def _remember(self, held: dict[bytes, Handled], item: Handled) -> Any:
        guid = uuid.UUID(self._ids.uuid("thrift handle")).bytes
        held[guid] = item
        if len(held) > MAX_OPEN:
            del held[next(iter(held))]
        return ttypes.THandleIdentifier(guid, guid)

    def _session(self, request: Any) -> Session:
        session = self._sessions.get(request.sessionHandle.sessionId.guid)
        if not session or session.user != self._identity.caller:
            raise NotFound("Invalid SessionHandle")
        return session

    def _operation(self, request: Any) -> _Operation:
        operation = self._operations.get(request.operationHandle.operationId.guid)
        if not operation or operation.session.user != self._identity.caller:
            raise NotFound("Invalid OperationHandle")
        return operation

    def _open_session(self, request: Any) -> Json:
        for name, value in (request.configuration or {}).items():
            if name.lower() in ("timezone", "ansi_mode", "spark.sql.session.timezone") and value.upper() not in (
                "UTC",
                "TRUE",
            ):
                raise NotServed(f"the session setting {name}={value}")
        namespace = request.initialNamespace or ttypes.TNamespace()
        session = self._engine.session(namespace.catalogName, namespace.schemaName)
        version = ttypes.TProtocolVersion.SPARK_CLI_SERVICE_PROTOCOL_V8
        handle = ttypes.TSessionHandle(self._remember(self._sessions, session), version)
        return {"serverProtocolVersion": version, "sessionHandle": handle, "canUseMultipleCatalogs": True}

    def _close_session(self, request: Any) -> Json:
        session = self._session(request)
        del self._sessions[request.sessionHandle.sessionId.guid]
        for operation in [each for each in self._operations.values() if each.session is session and each.execution]:
            assert operation.execution
            operation.execution.cancel()
        return {}

    def _execute(self, request: Any) -> Json:
        session = self._session(request)
        execution = self._engine.start(session, request.statement, _parameters(request.parameters or ()))
        execution.wait(_DIRECT_SECONDS if request.getDirectResults else 0)
        return self._started(_Operation(session, execution), request)

    def _list(self, lister: Callable[[Session, Any], Result], request: Any) -> Json:
        session = self._session(request)
        return self._started(_Operation(session, None, lister(session, request)), request)

    def _started(self, operation: _Operation, request: Any) -> Json:
        identifier = self._remember(self._operations, operation)
        fields: Json = {
            "operationHandle": ttypes.TOperationHandle(identifier, ttypes.TOperationType.EXECUTE_STATEMENT, True)
        }
        if not request.getDirectResults or operation.state == "RUNNING":
            return fields
        direct = ttypes.TSparkDirectResults(ttypes.TGetOperationStatusResp(_OK, **_status(operation)))
        if operation.state == "SUCCEEDED":
            direct.resultSetMetadata = ttypes.TGetResultSetMetadataResp(_OK, **_metadata(operation))
            direct.resultSet = ttypes.TFetchResultsResp(_OK, **_fetch(operation, request.getDirectResults.maxRows, 0))
            if not direct.resultSet.hasMoreRows:
                direct.closeOperation = ttypes.TCloseOperationResp(_OK)
                del self._operations[identifier.guid]
        return fields | {"directResults": direct}

    def _poll(self, request: Any) -> Json:
        """It holds the reply a moment, as the connector polls without a pause."""
        if execution := (operation := self._operation(request)).execution:
            execution.wait(_POLL_SECONDS)
        return _status(operation)

    def _cancel(self, request: Any) -> Json:
        if execution := self._operation(request).execution:
            execution.cancel()
        return {}

    def _close_operation(self, request: Any) -> Json:
        self._cancel(request)
        self._operations.pop(request.operationHandle.operationId.guid, None)
        return {}


def _parameters(given: Any) -> dict[str, Json]:
    if any(each.arguments for each in given):
        raise NotServed("SQL parameters of the types ARRAY and MAP")
    return {
        each.name or markers.positional(index): without_empty(
            value=each.value and each.value.stringValue, type=each.type if each.type != "VOID" else None
        )
        for index, each in enumerate(given)
    }


def _status(operation: _Operation) -> Json:
    error = operation.execution.error if operation.execution and operation.state == "FAILED" else None
    state = getattr(ttypes.TOperationState, f"{_STATES[operation.state]}_STATE")
    return without_empty(
        operationState=state,
        displayMessage=error and str(error),
        errorMessage=error and str(error),
        sqlState=getattr(error, "sql_state", None),
    )


def _columns(operation: _Operation) -> Result:
    """A statement with no result still has a column, as the connector needs one."""
    return operation.result if operation.result.columns else listing("Result", [])


def _metadata(operation: _Operation) -> Json:
    return {
        "schema": rows.schema(_columns(operation).columns),
        "resultFormat": ttypes.TSparkRowSetType.COLUMN_BASED_SET,
        "lz4Compressed": False,
    }


def _fetch(operation: _Operation, most: int, offset: int | None) -> Json:
    (columns, rows), start = _columns(operation), operation.fetched if offset is None else max(offset, 0)
    page = rows[start : start + max(most, 1)]
    operation.fetched = start + len(page)
    metadata = ttypes.TGetResultSetMetadataResp(_OK, **_metadata(operation))
    return {
        "hasMoreRows": operation.fetched < len(rows),
        "results": row_set(columns, page, start),
        "resultSetMetadata": metadata,
    }
