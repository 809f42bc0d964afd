"""These tests drive `databricks-sql-connector`, unmodified, over Thrift and TLS."""

import sys
import textwrap
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from databricks import sql

from support import command

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")


@pytest.fixture
def connect(fake_workspace):
    env = fake_workspace.env
    place = (env["DATABRICKS_SERVER_HOSTNAME"], env["DATABRICKS_HTTP_PATH"], env["DATABRICKS_TOKEN"])
    return lambda: sql.connect(*place, _tls_trusted_ca_file=env["DATABRICKS_CA_FILE"], enable_telemetry=False)


@pytest.fixture
def cursor(connect):
    with connect() as connection, connection.cursor(arraysize=1000) as cursor:
        yield cursor


def test_what_exec_hands_out_is_enough():
    program = textwrap.dedent("""
        import os
        from databricks import sql
        place = (os.environ[f"DATABRICKS_{name}"] for name in ("SERVER_HOSTNAME", "HTTP_PATH", "TOKEN"))
        with sql.connect(*place, enable_telemetry=False) as connection:
            print(connection.cursor().execute("SELECT 6 * 7").fetchone()[0])
    """)
    done = command("fake-databricks", "exec", sys.executable, "-c", program)
    assert (done.returncode, done.stdout) == (0, "42\n"), done.stderr


def test_values_go_in_and_come_back_typed(cursor):
    values = [
        1,
        2**40,
        "it's ü",
        None,
        True,
        1.5,
        Decimal("1.25"),
        date(2026, 1, 2),
        datetime(2026, 1, 2, 3, 4, 5, 6, UTC),
    ]
    assert list(cursor.execute("SELECT " + ", ".join("?" * len(values)), values).fetchone()) == values
    assert cursor.execute("SELECT :a AS named, '?'", {"a": 1}).fetchone().named == 1


def test_a_session_keeps_its_catalog_and_temporary_views_to_itself(connect, cursor):
    for statement in ("CREATE CATALOG c", "USE CATALOG c", "CREATE TEMPORARY VIEW v AS SELECT current_catalog()"):
        cursor.execute(statement)
    assert cursor.execute("SELECT * FROM v").fetchone()[0] == "c"
    with connect() as other, pytest.raises(sql.exc.ServerOperationError, match=r"\[TABLE_OR_VIEW_NOT_FOUND\]"):
        other.cursor().execute("SELECT * FROM v")


def test_results_are_paged(cursor):
    assert [row.id for row in cursor.execute("SELECT * FROM range(2500)").fetchall()] == list(range(2500))


def test_each_null_stays_in_its_own_row(cursor):
    rows = cursor.execute("SELECT nullif(id % 3, 0) FROM range(20)").fetchall()
    null_rows = [index for index, row in enumerate(rows) if row[0] is None]
    assert null_rows == [0, 3, 6, 9, 12, 15, 18]


def test_a_statement_is_polled_and_cancelled(cursor):
    cursor.execute_async("SELECT max(a.id * b.id) FROM range(10000000) a, range(10000000) b")
    assert cursor.is_query_pending()
    cursor.cancel()
    assert cursor.get_query_state().name == "CANCELLED"
    cursor.execute_async("SELECT 1")
    assert cursor.get_async_execution_result().fetchone()[0] == 1


def test_the_metadata_calls(cursor):
    cursor.execute("CREATE TABLE my_t (a int)")
    assert [row.TABLE_NAME for row in cursor.tables(schema_name="default", table_name="my%").fetchall()] == ["my_t"]
    assert [(row.COLUMN_NAME, row.TYPE_NAME) for row in cursor.columns(table_name="my_t").fetchall()] == [("a", "INT")]
    assert [row.TABLE_CAT for row in cursor.catalogs().fetchall()] == ["main"]


def test_bytes_that_are_not_thrift_are_a_400(fake_workspace, api):
    path = fake_workspace.env["DATABRICKS_HTTP_PATH"]
    assert api.refusal(f"POST {path}", body=b"\x80\x01\xff\xff\xff\xff").startswith("400")
