"""SQL warehouses and the Statement Execution API."""

from flask import g

from fake_databricks.api.service import Service
from fake_databricks.shapes import Json
from fake_databricks.workspace import Workspace

api = Service("sql", "/api/2.0")


@api.serves("GET sql/warehouses")
def list_warehouses(workspace: Workspace, arguments: Json) -> Json:
    return {"warehouses": workspace.warehouses.all()}


@api.serves("GET sql/warehouses/<warehouse_id>")
def get_warehouse(workspace: Workspace, arguments: Json, warehouse_id: str) -> Json:
    return workspace.warehouses.get(warehouse_id)


@api.serves("GET preview/sql/data_sources")
def data_sources(workspace: Workspace, arguments: Json) -> list[Json]:
    return workspace.warehouses.data_sources()


@api.serves("POST sql/statements", "statement_execution.execute_statement")
def execute(workspace: Workspace, arguments: Json) -> Json:
    reply = workspace.statements.submit(arguments)
    # The provider throws this text away, so the journal is the only place to find it.
    g.error = workspace.statements.get(reply["statement_id"])["status"].get("error", {}).get("message")
    return reply


@api.serves("GET sql/statements/<statement_id>")
def get_statement(workspace: Workspace, arguments: Json, statement_id: str) -> Json:
    return workspace.statements.get(statement_id)


@api.serves("GET sql/statements/<statement_id>/result/chunks/<int:index>")
def get_chunk(workspace: Workspace, arguments: Json, statement_id: str, index: int) -> Json:
    return workspace.statements.chunk(statement_id, index)


@api.serves("POST sql/statements/<statement_id>/cancel")
def cancel(workspace: Workspace, arguments: Json, statement_id: str) -> None:
    """The statement has already ended, so a cancel always loses the race."""
    workspace.statements.get(statement_id)
