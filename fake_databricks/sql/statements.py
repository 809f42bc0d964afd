"""The Statement Execution API. A statement runs to its end before the first reply."""

import re
from collections.abc import Callable
from functools import partial

from fake_databricks.catalog.metastore import Metastore
from fake_databricks.errors import ApiError, InvalidParameter, NotFound, NotServed
from fake_databricks.ids import Ids
from fake_databricks.shapes import Json, pick, present, required
from fake_databricks.sql import alter, create
from fake_databricks.sql.errors import SqlError
from fake_databricks.sql.session import Result, Session
from fake_databricks.sql.storage import Storage
from fake_databricks.sql.tokens import Tokens
from fake_databricks.sql.warehouses import Warehouses

MAX_STATEMENT_BYTES = 16 * 2**20
KEPT_RESULTS = 1000
_DDL: dict[str, Callable[[Session, Tokens], None]] = {
    "CREATE TABLE": partial(create.create_table, replace=False),
    "CREATE OR REPLACE TABLE": partial(create.create_table, replace=True),
    "CREATE VIEW": partial(create.create_view, replace=False),
    "CREATE OR REPLACE VIEW": partial(create.create_view, replace=True),
    **{f"DROP {kind}": partial(create.drop, keyword=kind) for kind in ("TABLE", "VIEW")},
    **{f"ALTER {kind}": partial(alter.alter, keyword=kind) for kind in ("TABLE", "VIEW")},
    **{f"COMMENT ON {kind}": partial(alter.comment_on, keyword=kind) for kind in ("TABLE", "VIEW", "COLUMN")},
}
_QUERIES = ("SELECT", "WITH", "VALUES", "INSERT", "(")
_OTHER_COMMANDS = (
    "ALTER ANALYZE BEGIN CACHE CALL COMMENT CONVERT COPY CREATE DECLARE DELETE DENY DESC DESCRIBE DROP "
    "EXECUTE EXPLAIN FROM "
    "FSCK GET GRANT LIST MERGE MSCK OPTIMIZE PUT REFRESH REMOVE REORG REPLACE RESET RESTORE REVOKE SET SHOW SYNC TABLE "
    "TRUNCATE UNDROP UNSET UPDATE USE VACUUM"
)


def execute(session: Session, statement: str) -> Result:
    tokens = Tokens(statement)
    if command := tokens.accept_any(*_DDL):
        _DDL[command](session, tokens)
        return Result([], [])
    if tokens.accept_any(*_QUERIES):
        from fake_databricks.sql import queries  # sqlglot and DuckDB load only for a statement that needs them.

        return queries.run(session, statement)
    if command := tokens.accept_any(*_OTHER_COMMANDS.split()):
        raise NotServed(f"the SQL statement {command} {tokens.next.text.upper()[:40]}".strip())
    return tokens.fail()


class Statements:
    def __init__(self, metastore: Metastore, warehouses: Warehouses, ids: Ids) -> None:
        self._metastore = metastore
        self._warehouses = warehouses
        self._ids = ids
        self._storage = Storage()
        self._replies: dict[str, Json] = {}
        metastore.on_drop.append(self._storage.discard)

    def submit(self, request: Json) -> Json:
        statement = required(request, "statement")
        self._warehouses.get(required(request, "warehouse_id"))
        _check_request(request)
        parameters = {required(each, "name", "parameters."): each for each in request.get("parameters", ())}
        catalog, schema = request.get("catalog") or self._metastore.default_catalog, request.get("schema") or "default"
        try:
            result = execute(Session(self._metastore, self._storage, catalog, schema, parameters), statement)
            reply = _succeeded(result, request)
        except SqlError as error:
            reply = _failed(error)
        except RecursionError:
            reply = _failed(SqlError("PARSE_SYNTAX_ERROR", "The statement is nested too deeply."))
        except NotServed:
            raise
        except ApiError as error:
            reply = _failed(SqlError(error.code, str(error)))
        statement_id = self._ids.uuid("statement", *sorted(re.findall(r"\w+", statement[:1000])))
        self._replies[statement_id] = reply = {"statement_id": statement_id} | reply
        if len(self._replies) > KEPT_RESULTS:
            del self._replies[next(iter(self._replies))]
        if request.get("wait_timeout") == "0s":
            return {"statement_id": statement_id, "status": {"state": "PENDING"}}
        return reply

    def get(self, statement_id: str) -> Json:
        if statement_id not in self._replies:
            raise NotFound(f"The statement {statement_id} was not found.", code="NOT_FOUND")
        return self._replies[statement_id]

    def chunk(self, statement_id: str, index: int) -> Json:
        if index or not (chunk := self.get(statement_id).get("result")):
            raise InvalidParameter(f"The result has no chunk {index}.")
        return dict(chunk)


def _check_request(request: Json) -> None:
    if len(request["statement"].encode()) > MAX_STATEMENT_BYTES:
        raise InvalidParameter("The statement cannot exceed 16 MiB.")
    if not re.fullmatch(r"(0|[5-9]|[1-4][0-9]|50)s", request.get("wait_timeout", "10s")):
        raise InvalidParameter("wait_timeout must be 0s, or between 5s and 50s.")
    if any(limit < 0 for limit in pick(request, "row_limit", "byte_limit").values()):
        raise InvalidParameter("row_limit and byte_limit must not be negative.")
    if request.get("disposition", "INLINE") != "INLINE":
        raise NotServed(f"SQL results with the disposition {request['disposition']}")
    if request.get("format", "JSON_ARRAY") != "JSON_ARRAY":
        raise InvalidParameter(f"The format {request['format']} needs the disposition EXTERNAL_LINKS.")


def _failed(error: SqlError) -> Json:
    details = {"error_code": "BAD_REQUEST", "message": str(error)}
    return {"status": {"state": "FAILED", "error": details, "sql_state": error.sql_state}}


def _succeeded(result: Result, request: Json) -> Json:
    rows = result.rows[: request.get("row_limit") or None]
    if budget := request.get("byte_limit"):
        rows = [row for row in rows if (budget := budget - sum(len(value or "") + 3 for value in row)) >= 0]
    chunk = {"chunk_index": 0, "row_offset": 0, "row_count": len(rows)}
    columns = [
        pick(column.describe(position, []), "name", "position", "type_name")
        | {"type_text": column.type.text.upper()}
        | present(type_precision=column.type.precision or None, type_scale=column.type.scale or None)
        for position, column in enumerate(result.columns)
    ]
    manifest = present(
        format="JSON_ARRAY",
        schema=present(column_count=len(columns), columns=columns),
        total_row_count=len(rows),
        total_chunk_count=int(bool(rows)),
        chunks=[chunk] if rows else None,
        truncated=len(rows) < len(result.rows),
    )
    return {
        "status": {"state": "SUCCEEDED"},
        "manifest": manifest,
        "result": chunk | {"data_array": rows} if rows else {},
    }
