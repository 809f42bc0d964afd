"""What the catalog and the API add to a statement."""

from collections.abc import Iterator
from functools import partial

import duckdb
import sqlglot

from benchmarks.calls import caller
from benchmarks.measuring import Row, at_most, medians, seconds
from fake_databricks import Workspace

_SET_UP = ("CREATE TABLE sites (kind string, height int)", "INSERT INTO sites VALUES ('mast', 40), ('roof', 20)")
_QUERY = "SELECT kind, max(height) AS tallest FROM sites WHERE height > 10 GROUP BY kind ORDER BY kind"


def rows() -> Iterator[Row]:
    workspace, database = Workspace(), duckdb.connect(config={"threads": 1})
    call = partial(caller(workspace), "POST 2.0/sql/statements", warehouse_id=workspace.warehouses.default_id)

    def direct(statement: str) -> object:
        return database.execute(sqlglot.transpile(statement, "databricks", "duckdb")[0]).fetchall()

    for statement in _SET_UP:
        call(statement=statement)
        direct(statement)
    assert call(statement=_QUERY)["manifest"]["total_row_count"] == 2
    ours, bare = medians(
        500, partial(seconds, partial(call, statement=_QUERY)), partial(seconds, partial(direct, _QUERY))
    )
    yield at_most("A small query through the API, against sqlglot and DuckDB called directly", ours, bare, 3)
