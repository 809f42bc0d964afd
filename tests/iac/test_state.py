"""`serve --state`, as a process that is killed."""

import itertools
import shlex
import shutil
import socket
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from types import SimpleNamespace

import pytest
from fake_databricks.persistence.entry_file import FILE_NAME, FORMAT
from urllib3.exceptions import HTTPError

from fake_databricks.control.journal import Journal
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


def test_every_acknowledged_write_outlives_a_kill_in_the_midst_of_writes(state):
    acknowledged = {}

    def create_jobs(api, kill_at):
        with suppress(HTTPError):
            for number in itertools.count():
                acknowledged.update({api.job(name=str(number)): str(number)})
                if number == kill_at:
                    api.fake.process.kill()

    for kill_at in (0, 3, 11):
        with serving(state) as api, ThreadPoolExecutor(4) as threads:
            list(threads.map(create_jobs, [api] * 4, [kill_at, None, None, None]))
    with serving(state) as api:
        stored = {job_id: api(f"GET 2.2/jobs/get?job_id={job_id}")["settings"]["name"] for job_id in acknowledged}
    assert stored == acknowledged and len(stored) >= 17


@pytest.mark.parametrize("name", ["access", "lakehouse", "team"])
def test_every_service_outlives_a_kill(state, name):
    created = load(FOLDER / f"{name}.yaml").recorded()[0]["requests"]
    # A command's context and result last only as long as the process.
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
    assert done.returncode != 0 and reason in done.output, done.output
    assert {path: path.read_bytes() for path in state.iterdir()} == before


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda state: execute(state, f"PRAGMA user_version = {FORMAT + 1}"), "newer"),
        (lambda state: execute(state, "UPDATE entries SET entry = replace(entry, 'job', 'jab')"), "damaged"),
        (lambda state: execute(state, "DELETE FROM entries"), "damaged"),
        (lambda state: (state / FILE_NAME).write_bytes((state / FILE_NAME).read_bytes()[:5000]), "damaged"),
        (lambda state: (state / FILE_NAME).write_text("not a database, but long enough to pass for one"), "damaged"),
    ],
)
def test_a_newer_or_damaged_store_is_left_as_it_is(state, spoil, reason):
    with serving(state) as api:
        api.job()
    execute(state, "VACUUM")
    spoil(state)
    assert_refused(state, reason)


def test_a_second_server_and_another_workspace_file_are_refused(state, tmp_path):
    with serving(state) as api:
        assert_refused(state, "in use by another server")
        api.job()
    execute(state, "VACUUM")
    file = write(tmp_path, {"w.yaml": "region: eu-west-1"}) / "w.yaml"
    assert_refused(state, "another workspace file", "--workspace", file)


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_every_format_still_opens(state, version):
    """Each fixture is what the release that wrote that format kept. None is ever made again."""
    shutil.copytree(FIXTURES / f"stores/format-{version}/smallest/state", state)
    with serving(state) as api:
        assert api.sql("SELECT * FROM main.default.kept ORDER BY id") == [["1", "one"], ["2", "two"]]
        [run] = api("GET 2.2/jobs/runs/list")["runs"]
        assert (run["run_name"], run["state"]["result_state"]) == ("kept", "SUCCESS")
        assert api(f"GET 2.2/jobs/get?job_id={run['job_id']}")["settings"]["name"] == "kept"
