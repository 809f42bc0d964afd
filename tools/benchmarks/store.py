"""These rows measure what it costs to start from a store, and to write to one."""

import itertools
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measuring import Row, Work, at_most, median_seconds, medians, seconds
from benchmarks.runs import chain_of_tasks
from benchmarks.servers import OURS, Program, Server, running, start_seconds
from fake_databricks.core.json_objects import Json

_FEW_OVERWRITES = 5
_MANY_OVERWRITES = 500
_JOBS = 10_000
_ROWS = 1_000_000
_START_ROUNDS = 15
_WRITE_ROUNDS = 500


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from _start_after_overwrites(folder)
        yield from _start_when_full(folder)
        yield from _writes(folder)


def _start_after_overwrites(folder: Path) -> Iterator[Row]:
    many = _overwritten(folder / "many", _MANY_OVERWRITES)
    few = _overwritten(folder / "few", _FEW_OVERWRITES)
    work = f"Start from a store after {_MANY_OVERWRITES} overwrites of a one-row table, against after {_FEW_OVERWRITES}"
    return _starts(work, many, few, limit=1.5)


def _starts(work: str, ours: Program, baseline: Program, limit: float) -> Iterator[Row]:
    """The rows of tables are opened only by the first statement, so that is timed as well."""
    for name, measure in {work: start_seconds, "The same, up to the reply to a first query": _query_seconds}.items():
        our_time, baseline_time = medians(_START_ROUNDS, partial(measure, ours), partial(measure, baseline))
        yield at_most(name, our_time, baseline_time, limit)


def _query_seconds(program: Program) -> float:
    with running(program) as server:
        return server.start_seconds + seconds(lambda: _Sql(server).run("SELECT 1"))


def _overwritten(store: Path, times: int) -> Program:
    program = _stored_in(store)
    with running(program) as server:
        sql = _Sql(server)
        sql.run("CREATE TABLE latest (number int)")
        for number in range(1, times + 1):
            sql.run(f"INSERT OVERWRITE latest VALUES ({number})")
    with running(program) as server:
        assert _Sql(server).run("SELECT * FROM latest")["data_array"] == [[str(times)]]
    return program


def _start_when_full(folder: Path) -> Iterator[Row]:
    full = _stored_in(folder / "full")
    with running(full) as server:
        for number in range(_JOBS):
            last_job = _create_job(server, number)
        _Sql(server).run(f"CREATE TABLE sites AS SELECT id, concat('site ', id) AS name FROM range({_ROWS})")
    with running(full) as server:
        server.call("GET /api/2.2/jobs/get", **last_job)
        assert _Sql(server).run("SELECT count(*) FROM sites")["data_array"] == [[str(_ROWS)]]

    empty = _stored_in(folder / "empty")
    work = f"Start from a store with {_JOBS:,} jobs and {_ROWS:,} rows, against an empty one"
    return _starts(work, full, empty, limit=3)


def _writes(folder: Path) -> Iterator[Row]:
    with running(_stored_in(folder / "written")) as stored, running(OURS) as in_memory:
        for name, write_to in {"`jobs/create`": _job_creation, "`INSERT` of one row": _insertion}.items():
            ours, baseline = median_seconds(_WRITE_ROUNDS, write_to(stored), write_to(in_memory))
            yield at_most(f"A stored {name}, against one in memory", ours, baseline, limit=3)


def _job_creation(server: Server) -> Work:
    numbers = itertools.count()
    return lambda: _create_job(server, next(numbers))


def _insertion(server: Server) -> Work:
    sql = _Sql(server)
    sql.run("CREATE TABLE sites (kind string, height int)")
    return partial(sql.run, "INSERT INTO sites VALUES ('mast', 40)")


def _stored_in(store: Path) -> Program:
    *serve, port_flag = OURS.command
    return Program([*serve, "--state", store, port_flag], OURS.health_path)


def _create_job(server: Server, number: int) -> Json:
    return server.call("POST /api/2.2/jobs/create", name=f"job {number}", tasks=chain_of_tasks(1))


class _Sql:
    """This runs statements on a server's first warehouse."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._warehouse_id = server.call("GET /api/2.0/sql/warehouses")["warehouses"][0]["id"]

    def run(self, statement: str) -> Json:
        """Return the result of a statement that must succeed."""
        reply = self._server.call("POST /api/2.0/sql/statements", warehouse_id=self._warehouse_id, statement=statement)
        assert reply["status"]["state"] == "SUCCEEDED", reply["status"]
        return dict(reply["result"])
