"""The Statement Execution API."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from fake_databricks.core.errors import InvalidParameter, NotFound, NotServed
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, pick, required, without_empty
from fake_databricks.iam.identity import Identity
from fake_databricks.services.sql.duck import cells
from fake_databricks.services.sql.engine import Engine
from fake_databricks.services.sql.execution import Execution
from fake_databricks.services.sql.warehouses import Warehouses

MAX_STATEMENT_BYTES = 16 * 2**20
KEPT_RESULTS = 1000
CHUNK_ROWS = 10_000


@dataclass
class Statement:
    id: str
    user: str
    request: Json
    execution: Execution

    @cached_property
    def rows(self) -> Sequence[list[str | None]]:
        columns, values = self.execution.result
        kinds = [column.type for column in columns]
        rows = [list(map(cells.cell, row, kinds)) for row in values[: self.request.get("row_limit") or None]]
        if budget := self.request.get("byte_limit"):
            rows = [row for row in rows if (budget := budget - sum(len(value or "") + 3 for value in row)) >= 0]
        return rows

    @property
    def chunks(self) -> list[Json]:
        offsets = enumerate(range(0, len(self.rows), CHUNK_ROWS))
        return [
            {"chunk_index": index, "row_offset": offset, "row_count": min(CHUNK_ROWS, len(self.rows) - offset)}
            for index, offset in offsets
        ]

    def chunk(self, index: int) -> Json:
        if self.execution.state != "SUCCEEDED" or index >= len(chunks := self.chunks):
            raise InvalidParameter(f"The result has no chunk {index}.")
        link = f"/api/2.0/sql/statements/{self.id}/result/chunks/{index + 1}"
        following = {"next_chunk_index": index + 1, "next_chunk_internal_link": link} if index + 1 < len(chunks) else {}
        return chunks[index] | following | {"data_array": self.rows[index * CHUNK_ROWS :][:CHUNK_ROWS]}

    def reply(self) -> Json:
        execution, status = self.execution, dict[str, object](state=self.execution.state)
        if execution.state == "FAILED":
            if isinstance(execution.error, NotServed):
                raise execution.error
            assert execution.error
            status |= {
                "error": {"error_code": "BAD_REQUEST", "message": str(execution.error)},
                "sql_state": execution.error.sql_state,
            }
        if execution.state != "SUCCEEDED":
            return {"statement_id": self.id, "status": status}
        columns = [
            {
                "name": column.name,
                "position": position,
                "type_name": column.type.name,
                "type_text": column.type.text.upper(),
            }
            | without_empty(type_precision=column.type.precision or None, type_scale=column.type.scale or None)
            for position, column in enumerate(execution.result.columns)
        ]
        manifest = without_empty(
            format="JSON_ARRAY",
            schema=without_empty(column_count=len(columns), columns=columns),
            total_row_count=len(self.rows),
            total_chunk_count=len(self.chunks),
            chunks=self.chunks,
            truncated=len(self.rows) < len(execution.result.rows),
        )
        return {
            "statement_id": self.id,
            "status": status,
            "manifest": manifest,
            "result": self.chunk(0) if self.rows else {},
        }


class Statements:
    def __init__(self, engine: Engine, warehouses: Warehouses, identity: Identity, ids: Ids) -> None:
        self._engine = engine
        self._warehouses = warehouses
        self._identity = identity
        self._ids = ids
        self._statements: dict[str, Statement] = {}

    def submit(self, request: Json) -> Json:
        text = required(request, "statement")
        self._warehouses.use(required(request, "warehouse_id"))
        _check_request(request)
        parameters = {required(each, "name", "parameters."): each for each in request.get("parameters", ())}
        session = self._engine.session(request.get("catalog"), request.get("schema"))
        statement_id = self._ids.uuid("statement", *sorted(re.findall(r"\w+", text[:1000])))
        statement = Statement(statement_id, session.user, request, self._engine.start(session, text, parameters))
        self._statements[statement_id] = statement
        if len(self._statements) > KEPT_RESULTS:
            del self._statements[next(iter(self._statements))]
        statement.execution.wait(seconds := int(request.get("wait_timeout", "10s")[:-1]))
        if not seconds:
            return {"statement_id": statement_id, "status": {"state": "PENDING"}}
        if request.get("on_wait_timeout") == "CANCEL":
            statement.execution.cancel()
        return statement.reply()

    def get(self, statement_id: str) -> Statement:
        """Its rows were masked and filtered for the user who ran it, so nobody else may read them."""
        statement = self._statements.get(statement_id)
        if not statement or statement.user != self._identity.caller:
            raise NotFound(f"The statement {statement_id} was not found.", code="NOT_FOUND")
        return statement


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
