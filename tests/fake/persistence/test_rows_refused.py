"""These tests cover rows that a full disk cannot take, and a file of rows that is damaged."""

import hashlib
import os
import resource
import shutil
import struct
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import duckdb
import pytest

from fake_databricks import SetupError
from fake_databricks.services.sql.duck.file_database import FileDatabase
from kept import KeptFake, assert_all_is_stored, no_room_for_records
from support import FIXTURES, ROOT, Api, command

FILE = "workspace.duckdb"
LOG = "workspace.duckdb.wal"
TABLE = "2.1/unity-catalog/tables/main.default.t"
NOT_STORED = "[INSUFFICIENT_STORAGE] fake-databricks could not store this change, so it was not made: "
CREATE = "CREATE TABLE t (id bigint GENERATED ALWAYS AS IDENTITY, a string)"
WRITES = (
    "INSERT INTO t (a) VALUES ('more')",
    "UPDATE t SET a = 'other'",
    "TRUNCATE TABLE t",
    "ALTER TABLE t ADD COLUMN b int",
    "CREATE OR REPLACE TABLE t AS SELECT 1 AS b",
    "CREATE TABLE u AS SELECT * FROM t",
)


def insert(count):
    return f"INSERT INTO t (a) SELECT md5(string(id)) FROM range({count})"


def seen(api):
    queries = ("SELECT count(*), max(id), max(a) FROM t", "DESCRIBE HISTORY t", "SHOW TABLES")
    return api(f"GET {TABLE}"), [api.sql(query) for query in queries]


def check_that_writes_work_again(fake):
    """Identity values go on as if no write had been refused."""
    api = Api(fake)
    api.sql(insert(1))
    before = seen(api)
    fake.restart()
    assert seen(api) == before
    assert api.sql("SELECT count(*) = max(id) FROM t") == [["true"]]


@pytest.fixture
def fake(tmp_path):
    with KeptFake(tmp_path / "state") as kept:
        Api(kept).sql(CREATE)
        Api(kept).sql(insert(2))
        kept.clock.advance("1s")
        yield kept
        assert_all_is_stored(kept.workspace)


def test_with_no_room_for_records_rows_stay_as_they_are(fake):
    api = Api(fake)
    api.sql("CREATE TABLE unwritten (a int)")
    before = seen(api)
    with no_room_for_records():
        for statement in (
            *WRITES,
            "CREATE OR REPLACE TABLE t (b int)",
            "DROP TABLE t",
            "INSERT INTO unwritten VALUES (1)",
        ):
            assert api.sql_error(statement).startswith(f"{NOT_STORED}database or disk is full")
        assert api.refusal(f"DELETE {TABLE}").startswith("507 ")
        assert seen(api) == before
        assert api.sql("SELECT * FROM unwritten") == []
    check_that_writes_work_again(fake)


def test_a_disk_that_fills_between_a_writes_two_commits_shows_none_of_it(fake):
    api = Api(fake)
    before = seen(api)
    for statement in WRITES:
        with mock.patch.object(FileDatabase, "commit", side_effect=duckdb.IOException("No space left on device")):
            assert api.sql_error(statement).startswith(f"{NOT_STORED}No space left on device")
        with no_room_for_records():
            assert seen(api) == before
    api.sql(insert(1))
    with mock.patch.object(FileDatabase, "commit", side_effect=duckdb.IOException("No space left on device")):
        before = seen(api)
        api.sql_error("DELETE FROM t")
    with no_room_for_records():
        fake.restart()
        assert seen(api) == before
    check_that_writes_work_again(fake)


def test_rows_are_read_while_their_file_cannot_be_opened_to_write(fake):
    api = Api(fake)
    before = seen(api)
    fake.restart()
    attach = FileDatabase._attach

    def attach_only_to_read(database, connection, mode):
        if mode == "READ_WRITE":
            raise duckdb.IOException("No space left on device")
        attach(database, connection, mode)

    with mock.patch.object(FileDatabase, "_attach", attach_only_to_read):
        assert api.sql_error(insert(1)).startswith(f"{NOT_STORED}No space left on device")
        assert seen(api) == before
    check_that_writes_work_again(fake)


@contextmanager
def files_of_at_most(size):
    """The limit is for the whole process, so this is used only in a child."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def no_file_can_be_written(fake):
    api = Api(fake)
    with files_of_at_most(0):
        assert api.sql("SELECT * FROM t") == []
        assert api.sql_error(insert(1)).startswith(NOT_STORED)
    api.sql(insert(2))
    before = seen(api)
    with files_of_at_most(0):
        for statement in (*WRITES, "DROP TABLE t"):
            assert api.sql_error(statement).startswith(NOT_STORED)
        assert api.refusal(f"DELETE {TABLE}").startswith("507 ")
        assert seen(api) == before
        fake.restart()
        assert seen(api) == before


def only_the_rows_have_no_room(fake):
    api = Api(fake)
    api.sql(insert(20_000))
    before = seen(api)
    with files_of_at_most(500_000):
        # The first goes to DuckDB's log, and the second straight to its file.
        for statement in (insert(20_000), insert(300_000), "ALTER TABLE t ADD COLUMN b int"):
            error = api.sql_error(statement)
            assert error.startswith(NOT_STORED) and FILE in error and "File too large" in error, error
            assert seen(api) == before


def the_log_cannot_be_folded_into_the_file(fake):
    api = Api(fake)
    api.sql(insert(100_000))
    with files_of_at_most(3_000_000):
        api.sql(insert(30_000))
        assert (fake.path / LOG).exists()
        assert api.sql("SELECT count(*) FROM t") == [["130000"]]
        api.sql(insert(1))
        fake.restart()
        assert api.sql("SELECT count(*) FROM t") == [["130001"]]


SCENARIOS = {
    scenario.__name__: scenario
    for scenario in (no_file_can_be_written, only_the_rows_have_no_room, the_log_cannot_be_folded_into_the_file)
}


def play(scenario_name, folder):
    with KeptFake(Path(folder)) as fake:
        Api(fake).sql(CREATE)
        SCENARIOS[scenario_name](fake)
        check_that_writes_work_again(fake)


@pytest.mark.parametrize("scenario_name", SCENARIOS)
def test_a_disk_that_is_really_full(tmp_path, scenario_name):
    done = command(sys.executable, __file__, scenario_name, tmp_path, PYTHONPATH=str(ROOT / "tests"))
    assert done.returncode == 0, done.output


def remove_the_file(folder):
    (folder / FILE).unlink()


def empty_the_file(folder):
    os.truncate(folder / FILE, 0)


def cut_the_file_short(folder):
    os.truncate(folder / FILE, (folder / FILE).stat().st_size - 100_000)


def spoil_some_rows(folder):
    content = (folder / FILE).read_bytes()
    cell = hashlib.md5(b"20000").hexdigest().encode()
    (folder / FILE).write_bytes(content.replace(cell, cell[::-1]))


def write_text_into_the_file(folder):
    (folder / FILE).write_text("This is no database.\n" * 1000)


def put_another_database_there(folder):
    remove_the_file(folder)
    remove_the_log(folder)
    duckdb.connect(folder / FILE).close()


def claim_a_later_version(folder):
    """DuckDB's first block has its checksum, four letters, and then the version."""
    with (folder / FILE).open("r+b") as file:
        block = bytearray(file.read(4096))
        block[12:20] = (9999).to_bytes(8, "little")
        checksum = 5381
        for (word,) in struct.iter_unpack("<Q", block[8:]):
            checksum ^= word * 0xBF58476D1CE4E5B9 % 2**64
        block[:8] = checksum.to_bytes(8, "little")
        file.seek(0)
        file.write(block)


def remove_the_log(folder):
    (folder / LOG).unlink()


def cut_the_log_short(folder):
    os.truncate(folder / LOG, (folder / LOG).stat().st_size - 10)


@pytest.fixture(scope="module")
def killed_store(tmp_path_factory):
    """Its file has most of its rows, and its log has the last write."""
    with KeptFake(tmp_path_factory.mktemp("state")) as fake:
        for statement in (CREATE, insert(1), insert(40_000), insert(40_000), insert(1)):
            Api(fake).sql(statement)
        return shutil.copytree(fake.path, tmp_path_factory.mktemp("killed") / "state")


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (remove_the_file, "is missing"),
        (empty_the_file, "cannot be read"),
        (cut_the_file_short, "cannot be read"),
        (spoil_some_rows, "cannot be read"),
        (write_text_into_the_file, "cannot be read"),
        (put_another_database_there, "cannot be read"),
        (claim_a_later_version, "cannot be read .*newer"),
        (remove_the_log, "lacks rows that were stored in it"),
        (cut_the_log_short, "lacks rows that were stored in it"),
    ],
)
def test_a_damaged_file_is_refused_and_nothing_is_touched(killed_store, tmp_path, damage, problem):
    path = shutil.copytree(killed_store, tmp_path / "state")
    damage(path)
    before = {each.name: each.read_bytes() for each in path.iterdir() if not each.name.endswith("-journal")}
    with pytest.raises(SetupError, match=f"^the state in {path} is damaged: {FILE} {problem}.*; it was left as it is$"):
        KeptFake(path)
    assert {each.name: each.read_bytes() for each in path.iterdir() if not each.name.endswith("-journal")} == before


def test_a_backup_that_is_copied_over_a_killed_store_is_refused(fake, tmp_path):
    fake.restart()
    backup = shutil.copytree(fake.path, tmp_path / "backup")
    Api(fake).sql("DELETE FROM t WHERE id = 1")
    mixed = shutil.copytree(fake.path, tmp_path / "mixed")
    shutil.copytree(backup, mixed, dirs_exist_ok=True)
    with pytest.raises(SetupError, match=f"is damaged: {FILE} has rows from a later time than its records"):
        KeptFake(mixed)


def test_a_file_that_another_program_has_open_is_in_use(killed_store, tmp_path):
    path = shutil.copytree(killed_store, tmp_path / "state")
    with duckdb.connect(path / FILE):
        done = command(sys.executable, "-m", "fake_databricks", "serve", "--state", path)
    assert done.returncode == 2 and f"is in use by another program, which has {FILE} open" in done.output


@pytest.mark.parametrize("name", ["a?b", "a\\b", "a\udcffb"], ids=ascii)
def test_a_path_that_duckdb_would_misread_is_named_as_the_cause(killed_store, tmp_path, name):
    with KeptFake(tmp_path / name / "new") as fake:
        error = Api(fake).sql_error("CREATE TABLE t AS SELECT 1 AS a")
    assert error.startswith(f"{NOT_STORED}rows cannot be kept under a path")
    for store in (killed_store, FIXTURES / "stores/format-1/smallest/state"):
        with pytest.raises(SetupError, match=r"rows cannot be kept under a path .* move the folder"):
            KeptFake(shutil.copytree(store, tmp_path / name / store.parent.name))
    assert [each.name for each in tmp_path.iterdir()] == [name]


if __name__ == "__main__":
    play(*sys.argv[1:])
