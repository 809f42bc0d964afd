"""Many clients, many workspaces, bad clients, and the bounds on what a workspace remembers."""

import gc
import json
import os
import socket
import threading
import time
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import chain

import pytest
import urllib3

from fake_databricks import FakeDatabricks
from fake_databricks.control import journal
from fake_databricks.services.jobs.definition.saved_jobs import MAX_JOBS
from fake_databricks.services.jobs.scheduling import history
from support import Api, task

CLIENTS = 32
UC = "2.1/unity-catalog"


def address(fake):
    return "127.0.0.1", int(fake.url.rpartition(":")[2])


def listed(api, route, key):
    token = ""
    while True:
        page = api(f"GET {route}&page_token={token}")
        yield from page.get(key, ())
        token = page.get("next_page_token")
        if not token:
            return


def test_clients_that_write_at_once_lose_nothing(fake_workspace, api, effort):
    api.sql("CREATE TABLE rows (client int, number int)")
    api.sql("CREATE TABLE counter AS SELECT 0 AS total")
    shared_job = api.job(name="shared")
    deadline = time.monotonic() + effort(3, 60)

    def write(client):
        """Every client makes jobs of one name, runs of one job, and changes to one job and one row."""
        jobs, runs = [], []
        with urllib3.PoolManager(retries=False, headers={"Authorization": "Bearer t"}) as pool:

            def post(path, **body):
                response = pool.request("POST", f"{fake_workspace.url}/api/{path}", json=body)
                assert response.status == 200, response.data
                return response.json()

            def sql(text):
                reply = post(
                    "2.0/sql/statements", statement=text, warehouse_id=api.fake.warehouse_id, wait_timeout="50s"
                )
                assert reply["status"] == {"state": "SUCCEEDED"}

            while not jobs or (time.monotonic() < deadline and len(jobs) < MAX_JOBS // CLIENTS - 1):
                jobs.append(post("2.2/jobs/create", name="same", tasks=[task("a")])["job_id"])
                runs.append(post("2.2/jobs/run-now", job_id=shared_job)["run_id"])
                own_task = task(f"client_{client}", description=str(len(jobs)))
                post("2.2/jobs/update", job_id=shared_job, new_settings={"tasks": [own_task]})
                post(f"{UC}/schemas", catalog_name="main", name=f"s_{client}_{len(jobs)}")
                sql(f"INSERT INTO rows VALUES ({client}, {len(jobs)})")
                sql("UPDATE counter SET total = total + 1")
        return jobs, runs

    with ThreadPoolExecutor(CLIENTS) as clients:
        jobs_by_client, runs_by_client = zip(*clients.map(write, range(CLIENTS)), strict=True)

    jobs = list(chain.from_iterable(jobs_by_client))
    runs = list(chain.from_iterable(runs_by_client))
    assert len({*jobs, *runs}) == len(jobs) + len(runs)
    assert sorted(each["job_id"] for each in listed(api, "2.2/jobs/list?name=same&limit=100", "jobs")) == sorted(jobs)
    assert sorted(each["run_id"] for each in listed(api, "2.2/jobs/runs/list?", "runs")) == sorted(runs)
    schemas = [
        each["schema_id"]
        for each in listed(api, f"{UC}/schemas?catalog_name=main", "schemas")
        if each["name"].startswith("s_")
    ]
    assert len(set(schemas)) == len(jobs)
    tasks = api(f"GET 2.2/jobs/get?job_id={shared_job}")["settings"]["tasks"]
    last_writes = {f"client_{client}": str(len(own)) for client, own in enumerate(jobs_by_client)}
    assert {each["task_key"]: each.get("description") for each in tasks} == last_writes | {"a": None}
    assert api.sql(
        "SELECT count(*), count(DISTINCT client * 1000000 + number), (SELECT total FROM counter) FROM rows"
    ) == [[str(len(jobs))] * 3]


def test_workspaces_leave_no_thread_socket_or_memory(effort):
    def use_some(count):
        for index in range(count):
            with (
                FakeDatabricks({"clock": "wall" if index % 2 else "polls"}) as fake,
                socket.create_connection(address(fake)),
            ):
                api = Api(fake)
                api.run(api.start(api.job()))
                if index % 20 == 0:
                    assert api.sql("SELECT 1") == [["1"]]
                workspaces.add(fake.workspace)

    def held():
        gc.collect()
        return len(os.listdir("/dev/fd")), threading.active_count(), tracemalloc.get_traced_memory()[0]

    workspaces = weakref.WeakSet()
    count = effort(200, 1000)
    use_some(50)
    tracemalloc.start()
    try:
        use_some(150)  # Bounded caches fill.
        files, threads, memory = held()
        use_some(count)
        now = held()
    finally:
        tracemalloc.stop()
    assert not workspaces
    assert now[0] <= files and now[1] <= threads
    assert (now[2] - memory) / count < 1000, "bytes that each workspace left behind"


HEAD = b"POST /api/2.2/jobs/create HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer t\r\n"
STALLS = {
    "silent": b"",
    "in the request line": b"GET /_fake/hea",
    "in the headers": HEAD,
    "in the body": HEAD + b'Content-Length: 100\r\n\r\n{"name"',
    "in a chunk": HEAD + b"Transfer-Encoding: chunked\r\n\r\n10\r\n{",
    "in the TLS handshake": b"\x16\x03\x01\x02\x00",
    "not reading": b"GET /api/2.0/fs/files/Volumes/main/default/v/big HTTP/1.1\r\nAuthorization: Bearer t\r\n\r\n" * 3,
}


@pytest.mark.parametrize("half_open", [False, True], ids=["stalled", "half-open"])
@pytest.mark.parametrize("sent", STALLS.values(), ids=STALLS)
def test_bad_clients_block_neither_others_nor_the_stop(sent, half_open, capfd):
    with ExitStack() as bad_clients, FakeDatabricks() as fake:
        api = Api(fake)
        api.sql("CREATE VOLUME v")
        api("PUT 2.0/fs/files/Volumes/main/default/v/big", body=bytes(2**23))
        for _ in range(CLIENTS):
            client = bad_clients.enter_context(socket.create_connection(address(fake)))
            client.sendall(sent)
            if half_open:
                client.shutdown(socket.SHUT_WR)
        job_id = api.job()
        assert [each["job_id"] for each in api("GET 2.2/jobs/list", timeout=60)["jobs"]] == [job_id]
    assert capfd.readouterr().err == ""


def test_a_client_that_waits_to_be_asked_for_its_body(fake_workspace):
    with socket.create_connection(address(fake_workspace), timeout=60) as client, client.makefile("rb") as replies:
        client.sendall(HEAD + b"Expect: 100-continue\r\nContent-Length: 2\r\n\r\n")
        assert replies.readline() + replies.readline() == b"HTTP/1.1 100 Continue\r\n\r\n"
        client.sendall(b"{}")
        assert replies.readline() == b"HTTP/1.1 200 OK\r\n"


def test_the_journal_keeps_the_last_calls(fake_workspace):
    calls = fake_workspace.journal
    for number in range(journal.MAX_CALLS + 5):
        calls.record(journal.Call("GET", f"/{number}", {}, None, 200), b"")
    assert len(calls) == journal.MAX_CALLS and next(iter(calls)).path == "/5"
    assert [call.path for call in calls.since(calls.recorded - 1)] == [f"/{journal.MAX_CALLS + 4}"]


def test_the_journal_keeps_no_more_than_its_bytes(fake_workspace, api):
    body = json.dumps({"path": "/x", "padding": "x" * 30 * 2**20})
    for _ in range(6):
        api("POST 2.0/workspace/mkdirs", body=body)
    assert len(fake_workspace.journal) == journal.MAX_BYTES // len(body) == 4


@pytest.mark.fake_workspace(clock="manual", scripts=[{"match": {"name": "quick"}, "states": []}])
@pytest.mark.parametrize("stuck", [1, 1500])
def test_the_history_keeps_the_last_runs_and_the_active_ones(fake_workspace, api, stuck, effort, monkeypatch):
    most = effort(3000, history.MAX_RUNS)
    monkeypatch.setattr(history, "MAX_RUNS", most)
    workspace = fake_workspace.workspace

    def start(job_id):
        with workspace.lock:
            run_id = workspace.runs.run_now({"job_id": job_id}).run_id
            workspace.clock.settle()
        return run_id

    slow_job = api.job(name="slow")
    quick_job = api.job(name="quick")
    active = [start(slow_job) for _ in range(stuck)]
    ended = [start(quick_job) for _ in range(most + 1000)]
    assert most - 1000 <= len(workspace.runs.history.oldest_first()) <= most
    assert "does not exist" in api.refusal(f"GET 2.2/jobs/runs/get?run_id={ended[0]}")
    assert [api.run(each)["status"]["state"] for each in (active[0], ended[-1])] == ["RUNNING", "TERMINATED"]
