"""These tests cover the Statement Execution API's chunks, polling, cancelling and limits."""

import pytest

ENDLESS = "SELECT max(a.id * b.id) FROM range(10000000) a, range(10000000) b"
STATEMENTS = "2.0/sql/statements"


def test_results_come_in_chunks(fake_workspace, client):
    statements = client.statement_execution
    reply = statements.execute_statement("SELECT id FROM range(25000)", fake_workspace.warehouse_id)
    assert [chunk.row_count for chunk in reply.manifest.chunks] == [10_000, 10_000, 5000]
    assert reply.result.next_chunk_index == 1
    last = statements.get_statement_result_chunk_n(reply.statement_id, 2)
    assert last.data_array[-1] == ["24999"]
    assert last.next_chunk_index is None
    cut = statements.execute_statement("SELECT id FROM range(9)", fake_workspace.warehouse_id, row_limit=2)
    assert cut.manifest.truncated
    assert cut.manifest.total_row_count == 2


def test_a_byte_limit_keeps_the_rows_that_fit(api):
    assert api.sql("SELECT id FROM range(9)", byte_limit=7) == [["0"]]
    assert api.sql("SELECT id FROM range(9)", byte_limit=8) == [["0"], ["1"]]


def test_a_running_statement_blocks_nothing_and_a_cancel_undoes_it(api):
    api.sql("CREATE TABLE t AS SELECT 1L AS a")
    started = api.statement(f"INSERT OVERWRITE t {ENDLESS}", wait_timeout="0s")
    route = f"{STATEMENTS}/{started['statement_id']}"
    assert started["status"]["state"] == "PENDING"
    assert api(f"GET {route}")["status"]["state"] == "RUNNING"
    assert api.sql("SELECT * FROM t") == [["1"]]
    api(f"POST {route}/cancel")
    assert api(f"GET {route}")["status"] == {"state": "CANCELED"}
    assert api.sql("SELECT * FROM t") == [["1"]]


def test_a_stop_does_not_wait_for_a_statement(api):
    assert api.statement(ENDLESS, wait_timeout="0s")["status"]["state"] == "PENDING"
    api("POST /_fake/reset")
    assert api.sql("SELECT 1") == [["1"]]


@pytest.mark.fake_workspace(sql_time_limit="1s")
def test_the_time_limit(api):
    assert api.sql_error(ENDLESS).startswith("[QUERY_TIMEOUT]")


def test_the_limits_on_memory_and_on_a_result(api):
    needs_ten_gigabytes = "SELECT count(DISTINCT repeat('x', 100000) || id) FROM range(100000)"
    assert api.sql_error(needs_ten_gigabytes).startswith("[OUT_OF_MEMORY]")
    assert "25 MiB" in api.sql_error("SELECT repeat('x', 1000) FROM range(30000)")
