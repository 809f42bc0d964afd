"""`serve --state`, as a process that is killed."""

import itertools
import os
import resource
import shlex
import shutil
import signal
import socket
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from types import SimpleNamespace

import pytest
import urllib3
from urllib3.exceptions import HTTPError

from fake_databricks.control.journal import Journal
from fake_databricks.persistence.folder import FILE_NAME
from fake_databricks.persistence.record_file import FORMAT
from recording.exchanges import send
from recording.scenario import FOLDER, load
from support import FIXTURES, Api, command, shell_environment, task, write


@pytest.fixture
def state(tmp_path):
    return tmp_path / "my state"


@contextmanager
def serving(state, *flags):
    arguments = ["fake-databricks", "serve", "--state", state, *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(arguments, env=shell_environment(), text=True, **pipes) as process:
        try:
            lines = itertools.takewhile(lambda line: not line.startswith("#"), process.stdout)
            env = dict(shlex.split(line)[1].split("=", 1) for line in lines)
            url, warehouse_id = env["DATABRICKS_HOST"], env["DATABRICKS_WAREHOUSE_ID"]
            yield Api(
                SimpleNamespace(env=env, url=url, warehouse_id=warehouse_id, process=process, journal=Journal([]))
            )
        finally:
            process.kill()


def test_rows_and_an_active_run_outlive_a_kill(state, tmp_path):
    file = write(tmp_path, {"w.yaml": "scripts: [{states: [PENDING, RUNNING], result: FAILED}]"}) / "w.yaml"
    with serving(state, "--workspace", file) as api:
        api.sql("CREATE TABLE main.default.t AS SELECT uuid() AS id, rand() AS x, current_timestamp() AS t")
        api.sql("INSERT INTO main.default.t SELECT uuid(), rand(), current_timestamp()")
        rows = api.sql("SELECT * FROM main.default.t ORDER BY id")
        run = api.run(api.start(api.job(task("a"), task("b", "a"))))
    with serving(state) as api:
        assert api.sql("SELECT * FROM main.default.t ORDER BY id") == rows
        assert [each["run_id"] for each in api("GET 2.2/jobs/runs/list?active_only=true")["runs"]] == [run["run_id"]]
        ended = api.finish(run["run_id"])
    with serving(state) as api:
        assert api.run(run["run_id"])["state"] == ended["state"] and ended["state"]["result_state"] == "FAILED"


def test_every_acknowledged_write_outlives_a_kill_under_nine_writers(state):
    acknowledged = {"jobs": set(), "secrets": set(), "rows": set()}
    numbers = itertools.count()
    writes = {
        "jobs": lambda api, name: api.job(name=name),
        "secrets": lambda api, name: api("POST 2.0/secrets/put", {"scope": "s", "key": name, "string_value": "x"}),
        "rows": lambda api, name: api.sql(f"INSERT INTO main.default.t VALUES ('{name}')"),
    }

    def write_until_killed(api, kind, kill_at):
        with suppress(HTTPError):
            for count in itertools.count():
                name = str(next(numbers))
                writes[kind](api, name)
                acknowledged[kind].add(name)
                if count == kill_at:
                    api.fake.process.kill()

    with serving(state) as api:
        api("POST 2.0/secrets/scopes/create", {"scope": "s"})
        api.sql("CREATE TABLE main.default.t (name STRING)")
    for kill_at in (0, 1, 3):
        with serving(state) as api, ThreadPoolExecutor(9) as threads:
            list(threads.map(write_until_killed, [api] * 9, [*writes] * 3, [None] * 8 + [kill_at]))
    with serving(state) as api:
        assert all(api(f"GET 2.2/jobs/list?name={name}").get("jobs") for name in acknowledged["jobs"])
        assert acknowledged["secrets"] <= {each["key"] for each in api("GET 2.0/secrets/list?scope=s")["secrets"]}
        assert acknowledged["rows"] <= {name for [name] in api.sql("SELECT * FROM main.default.t")}
    assert all(len(names) >= 7 for names in acknowledged.values())


def test_a_write_that_the_disk_refuses_has_no_effect_and_says_why(state):
    def limit_file_size(api, limit):
        resource.prlimit(api.fake.process.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))

    def job_names(api):
        return [job["settings"]["name"] for job in api("GET 2.2/jobs/list")["jobs"]]

    with serving(state) as api:
        api.job(name="before")
        api.sql("CREATE TABLE main.default.t AS SELECT 1 AS id")
        # The first limit lets the file be changed but not grow, and the second allows no write at all.
        for limit in ((state / FILE_NAME).stat().st_size, 0):
            limit_file_size(api, limit)
            refusal = api.refusal("POST 2.2/jobs/create", {"name": "refused", "tasks": [task("a", x="x" * 200_000)]})
            assert refusal.startswith("507 INSUFFICIENT_STORAGE: fake-databricks could not store this change")
            assert job_names(api) == ["before"]
        assert "could not store this change" in api.sql_error("INSERT INTO main.default.t VALUES (2)")
        assert api.sql("SELECT * FROM main.default.t") == [["1"]]
        limit_file_size(api, resource.RLIM_INFINITY)
        api.job(name="after")
        api.sql("INSERT INTO main.default.t VALUES (3)")
    with serving(state) as api:
        assert job_names(api) == ["after", "before"]
        assert api.sql("SELECT * FROM main.default.t") == [["1"], ["3"]]


def test_only_the_owner_can_read_the_files_even_in_a_folder_that_others_can(state):
    state.mkdir(mode=0o755)
    with serving(state) as api:
        api.sql("CREATE TABLE main.default.t AS SELECT 1 AS id")
        modes = {path.name: path.stat().st_mode & 0o777 for path in state.iterdir()}
    assert set(modes.values()) == {0o600} and {FILE_NAME, "workspace.duckdb"} <= modes.keys()


def test_a_server_that_took_a_free_port_can_be_restarted_on_it_while_a_client_is_connected(state):
    with urllib3.PoolManager() as client:
        with serving(state) as api:
            url = api.fake.url
            assert client.request("GET", f"{url}/_fake/health").status == 200
        with serving(state, "--port", url.rpartition(":")[2]) as api:
            assert api.fake.url == url


@pytest.mark.parametrize("name", ["access", "lakehouse", "team"])
def test_every_service_outlives_a_kill(state, name):
    created = load(FOLDER / f"{name}.yaml").recorded()[0]["requests"]
    # A command's result lasts only as long as the process.
    reads = [each for each in created if each["method"] == "GET" and "/1.2/" not in each["path"]]
    with serving(state) as api:
        for exchange in created:
            send(api.fake, exchange)
        before = [send(api.fake, each) for each in reads]
    with serving(state) as api:
        assert [send(api.fake, each) for each in reads] == before


def test_tofu_plans_nothing_after_a_kill(state, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])

    def harness(verb, *flags):
        with serving(state, "--port", port) as api:
            contract = FIXTURES / "contracts/sites-summary/v1"
            done = command("tofu-harness", verb, contract, "--state-dir", tmp_path / "tofu", *flags, **api.fake.env)
        assert done.returncode == 0, done.output
        return done.output

    assert "+21 ~0 -0" in harness("apply", "--mode", "amend")
    assert "+0 ~0 -0" in harness("plan")


def execute(state, statement):
    with closing(sqlite3.connect(state / FILE_NAME, isolation_level=None)) as database:
        database.execute(statement)


def assert_refused(state, reason, *flags):
    before = {path: path.read_bytes() for path in state.iterdir()}
    done = command("fake-databricks", "serve", "--state", state, *flags)
    assert done.returncode == 2 and reason in done.output, done.output
    assert {path: path.read_bytes() for path in state.iterdir()} == before


@pytest.fixture(params=range(1, FORMAT + 1), ids="format-{}".format)
def any_store(request, state):
    return shutil.copytree(FIXTURES / f"stores/format-{request.param}/smallest/state", state)


def change_a_letter(state):
    content = (state / FILE_NAME).read_bytes()
    (state / FILE_NAME).write_bytes(content.replace(b"kept", b"kapt"))


def delete_every_row(state):
    with closing(sqlite3.connect(state / FILE_NAME, isolation_level=None)) as database:
        [(table,)] = database.execute("SELECT name FROM sqlite_master WHERE name IN ('entries', 'records')")
        database.execute(f"DELETE FROM {table}")


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda state: execute(state, f"PRAGMA user_version = {FORMAT + 1}"), "comes from a later release"),
        (change_a_letter, "is damaged"),
        (delete_every_row, "is damaged"),
        (lambda state: execute(state, "PRAGMA user_version = 0"), "is damaged"),
        (lambda state: (state / FILE_NAME).write_bytes((state / FILE_NAME).read_bytes()[:5000]), "is damaged"),
        (lambda state: (state / FILE_NAME).write_text("not a database, but long enough to pass for one"), "is damaged"),
        (lambda state: (state / FILE_NAME).chmod(0o400), "is read-only"),
        (lambda state: state.chmod(0o500), "is read-only"),
    ],
)
def test_a_newer_damaged_or_read_only_store_is_left_as_it_is(any_store, spoil, reason):
    spoil(any_store)
    assert_refused(any_store, reason)


def test_a_second_server_and_another_workspace_file_are_refused(any_store, tmp_path):
    file = write(tmp_path, {"w.yaml": "region: eu-west-1"}) / "w.yaml"
    assert_refused(any_store, "another workspace file", "--workspace", file)
    with serving(any_store):
        assert_refused(any_store, "in use by another server")


def test_a_loss_must_be_accepted_and_is_then_listed(state):
    shutil.copytree(FIXTURES / "stores/format-1/unopenable-deleted-table/state", state)
    assert_refused(state, "Add --accept-loss to migrate all the rest")
    with serving(state, "--accept-loss") as api:
        # The first comment, which tells of the migration, has ended the environment.
        assert api.fake.process.stdout.readline().startswith("# Left out entry 10, INSERT INTO")


def test_every_format_still_opens(any_store, state):
    """Each fixture is what the release that wrote that format kept. None is ever made again."""
    with serving(state) as api:
        assert api.sql("SELECT * FROM main.default.kept ORDER BY id") == [["1", "one"], ["2", "two"]]
        [run] = api("GET 2.2/jobs/runs/list")["runs"]
        assert (run["run_name"], run["state"]["result_state"]) == ("kept", "SUCCESS")
        assert api(f"GET 2.2/jobs/get?job_id={run['job_id']}")["settings"]["name"] == "kept"


def test_a_signal_that_lands_on_another_thread_stops_the_server(state):
    with serving(state) as api:
        api.job()
        process = api.fake.process
        thread_ids = {int(name) for name in os.listdir(f"/proc/{process.pid}/task")} - {process.pid}
        os.kill(min(thread_ids), signal.SIGTERM)  # Linux gives the signal to the thread that is named.
        assert process.wait(60) == 0
