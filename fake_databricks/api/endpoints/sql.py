"""SQL warehouses, the Statement Execution API and Thrift."""

from flask import Response, request

from fake_databricks.api.http.exchange import BodyFormat, current_exchange
from fake_databricks.api.http.replies import reply
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.json_objects import Json
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("sql", "/api/2.0")
thrift = ServiceBlueprint("thrift", "/sql/1.0", body_format=BodyFormat.BYTES)
BLUEPRINTS = [api, thrift]


@api.serves("GET preview/sql/data_sources")
def data_sources(workspace: Workspace, arguments: Json) -> list[Json]:
    return workspace.warehouses.data_sources()


@api.serves("POST sql/statements", "statement_execution.execute_statement", runs_sql=True)
def execute(workspace: Workspace, arguments: Json) -> Json:
    result = workspace.statements.submit(arguments)
    # The provider throws this text away, so the journal is the only place to find it.
    current_exchange().error = result["status"].get("error", {}).get("message")
    return result


@api.serves("GET sql/statements/<statement_id>")
def get_statement(workspace: Workspace, arguments: Json, statement_id: str) -> Json:
    return workspace.statements.get(statement_id).reply()


@api.serves("GET sql/statements/<statement_id>/result/chunks/<int:index>")
def get_chunk(workspace: Workspace, arguments: Json, statement_id: str, index: int) -> Json:
    return workspace.statements.get(statement_id).chunk(index)


@api.serves("POST sql/statements/<statement_id>/cancel", runs_sql=True)
def cancel(workspace: Workspace, arguments: Json, statement_id: str) -> None:
    workspace.statements.get(statement_id).execution.cancel()


@api.serves("GET connector-service/feature-flags/<client>/<version>")
def feature_flags(workspace: Workspace, arguments: Json, client: str, version: str) -> Json:
    """With no flag, the connector keeps its telemetry off."""
    return {"flags": [], "ttl_seconds": 3600}


@thrift.serves("POST <any(warehouses, endpoints):word>/<warehouse_id>", runs_sql=True)
def call(workspace: Workspace, arguments: Json, word: str, warehouse_id: str) -> Response:
    workspace.warehouses.use(warehouse_id)
    result, current_exchange().body, current_exchange().error = workspace.thrift().answer(request.get_data())
    return reply(result, "application/x-thrift")
