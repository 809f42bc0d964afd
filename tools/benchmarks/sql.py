"""This module measures what the catalog and the API add to a statement."""

from collections.abc import Iterator

import duckdb
import sqlglot

from benchmarks.calls import InProcessApi
from benchmarks.measuring import Row, at_most, median_seconds
from fake_databricks import Workspace
from fake_databricks.core.json_objects import Json

_ROUNDS = 500
_SET_UP = ("CREATE TABLE sites (kind string, height int)", "INSERT INTO sites VALUES ('mast', 40), ('roof', 20)")
_QUERY = "SELECT kind, max(height) AS tallest FROM sites WHERE height > 10 GROUP BY kind ORDER BY kind"


def rows() -> Iterator[Row]:
    workspace = Workspace()
    api = InProcessApi(workspace)
    warehouse_id = workspace.warehouses.default_id
    database = duckdb.connect(config={"threads": 1})

    def run_through_api(statement: str) -> Json:
        return api.call("POST 2.0/sql/statements", warehouse_id=warehouse_id, statement=statement)

    def run_directly(statement: str) -> object:
        [translated] = sqlglot.transpile(statement, "databricks", "duckdb")
        return database.execute(translated).fetchall()

    for statement in _SET_UP:
        run_through_api(statement)
        run_directly(statement)
    assert run_through_api(_QUERY)["manifest"]["total_row_count"] == 2
    ours, direct = median_seconds(_ROUNDS, lambda: run_through_api(_QUERY), lambda: run_directly(_QUERY))
    yield at_most("A small query through the API, against sqlglot and DuckDB called directly", ours, direct, limit=3)
