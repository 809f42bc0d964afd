"""These tests restart a stored workspace while its runs go on, and compare it with one that never stops."""

import base64
import json
import threading
import time
from contextlib import ExitStack, contextmanager

import pytest

from fake_databricks import FakeDatabricks
from fake_databricks.core.errors import NotStored
from fake_databricks.executors.sql_file import SqlFileRun
from fake_databricks.services.jobs.scheduling.workers import WorkResult
from kept import KeptFake, no_room_for_records
from support import Api, task

STAGES = ["PENDING", {"RUNNING": "2s"}, "TERMINATING"]
WORKSPACE = {
    "task_limit": 2,
    "run_expiry": True,
    "scripts": [
        {"match": {"task": "flaky"}, "states": STAGES, "attempts": [{"result": "FAILED"}, {"values": {"n": "7"}}]},
        {"match": {"task": "each", "parameters": {"x": "2"}}, "times": 1, "result": "FAILED", "error": "two"},
        {"match": {"task": "slow"}, "states": [{"RUNNING": "1h"}]},
        {"states": STAGES},
    ],
}
ALERTS = {"email_notifications": {"on_failure": ["ana@example.com"], "on_success": ["ana@example.com"]}}
MAX_TICKS = 100


class Twins:
    """Each call goes to a stored fake that is restarted first, and to one in memory. They must answer alike."""

    def __init__(self, stored, in_memory):
        self.stored = stored
        self._in_memory = in_memory

    def __call__(self, route, body=None):
        self.stored.restart()
        replies = []
        for fake in (self.stored, self._in_memory):
            response = Api(fake).send(route, body)
            replies.append((response.status, response.data.decode().replace(fake.url, "URL")))
        assert replies[0] == replies[1]
        return json.loads(replies[0][1])


@pytest.fixture(params=["polls", "manual"])
def twins(request, tmp_path):
    workspace = WORKSPACE | {"clock": request.param}
    with KeptFake(tmp_path, workspace) as stored, FakeDatabricks(workspace) as in_memory:
        yield Twins(stored, in_memory)


def create_nested_job(twins):
    child_id = twins("POST 2.2/jobs/create", {"name": "child", "tasks": [task("inner", **ALERTS)]})["job_id"]
    notebook = {"notebook_path": "/each", "base_parameters": {"x": "{{input}}", "n": "{{tasks.flaky.values.n}}"}}
    loop = {"inputs": "[1, 2, 3, 4]", "concurrency": 3, "task": task("each", notebook_task=notebook, max_retries=1)}
    tasks = [
        task("flaky", max_retries=2, min_retry_interval_millis=6000, **ALERTS),
        task("slow", timeout_seconds=3),
        task("skipped", "slow"),
        task("loop", "flaky", for_each_task=loop),
        task("call", "flaky", run_job_task={"job_id": child_id}),
    ]
    health = {"rules": [{"metric": "RUN_DURATION_SECONDS", "op": "GREATER_THAN", "value": 5}]}
    return twins("POST 2.2/jobs/create", {"name": "parent", "tasks": tasks, "health": health, **ALERTS})["job_id"]


def tick_until_idle(twins, run_id):
    for tick in range(MAX_TICKS):
        twins(f"GET 2.2/jobs/runs/get?run_id={run_id}&include_history=true")
        if not twins("GET 2.2/jobs/runs/list?active_only=true&expand_tasks=true"):
            return tick
        twins("POST /_fake/clock", {"advance": "1s"})
    raise AssertionError("the runs never ended")


def results_of_tasks(twins, run_id):
    """Reads each attempt's output too, and gives the result of each task's latest attempt."""
    attempts = twins(f"GET 2.2/jobs/runs/get?run_id={run_id}")["tasks"]
    for attempt in attempts:
        twins(f"GET 2.2/jobs/runs/get-output?run_id={attempt['run_id']}")
    return {attempt["task_key"]: attempt["state"]["result_state"] for attempt in attempts}


def test_a_restart_at_each_tick_changes_no_reply(twins):
    job_id = create_nested_job(twins)
    first, queued = (twins("POST 2.2/jobs/run-now", {"job_id": job_id})["run_id"] for _ in range(2))
    assert tick_until_idle(twins, queued) >= 10
    results = {"flaky": "SUCCESS", "slow": "TIMEDOUT", "skipped": "UPSTREAM_FAILED", "call": "SUCCESS"}
    assert results_of_tasks(twins, first) == results | {"loop": "FAILED"}

    twins("POST 2.2/jobs/runs/repair", {"run_id": first, "rerun_all_failed_tasks": True})
    tick_until_idle(twins, first)
    assert results_of_tasks(twins, first) == results | {"loop": "SUCCESS"}  # Its script is used up.
    assert twins("GET /_fake/notifications")["emails"]
    twins("POST /_fake/clock", {"advance": "61d"})
    assert twins("GET 2.2/jobs/runs/list") == {}


def test_a_job_that_is_deleted_after_a_restart_cancels_its_child_and_sends_its_alerts(twins):
    job_id = create_nested_job(twins)
    twins("POST 2.2/jobs/run-now", {"job_id": job_id})
    twins("POST /_fake/clock", {"advance": "11s"})
    assert len(twins("GET 2.2/jobs/runs/list?active_only=true")["runs"]) == 2
    twins("POST 2.2/jobs/delete", {"job_id": job_id})
    [child] = twins("GET 2.2/jobs/runs/list")["runs"]
    assert child["state"]["result_state"] == "CANCELED"
    assert twins(f"GET 2.2/jobs/runs/get?run_id={child['run_id']}")["trigger_info"]
    assert twins("GET /_fake/notifications")["emails"][-1]["task_key"] == "inner"


def test_a_run_goes_on_from_where_it_was_once_there_is_room_again(tmp_path):
    with KeptFake(tmp_path, WORKSPACE) as fake:
        api = Api(fake)
        job_id = api.job(task("flaky", max_retries=1))
        run_id = api.start(job_id)
        listed = api("GET 2.2/jobs/runs/list?expand_tasks=true")
        writes = {
            "POST 2.2/jobs/run-now": {"job_id": job_id},
            "POST 2.2/jobs/runs/cancel": {"run_id": run_id},
            "POST 2.2/jobs/delete": {"job_id": job_id},
            "POST /_fake/clock": {"advance": "1h"},
            "POST /_fake/scripts": {"result": "FAILED"},
            "POST /_fake/faults": {"route": "GET *", "status": 503},
            f"GET 2.2/jobs/runs/get?run_id={run_id}": None,  # A poll moves the clock.
        }
        with no_room_for_records():
            for route, body in writes.items():
                assert api.refusal(route, body).endswith("so it was not made: database or disk is full")
                assert api("GET 2.2/jobs/runs/list?expand_tasks=true") == listed
        ended = api.finish(run_id)
        assert (ended["state"]["result_state"], ended["run_duration"]) == ("SUCCESS", 8000)


class SlowWork:
    """This takes the place of a SQL file's statements, so that a test decides when they end."""

    def __init__(self):
        self.stops = []
        self.has_started = threading.Event()
        self.may_end = threading.Event()

    def __call__(self, stop):
        self.stops.append(stop)
        self.has_started.set()
        while not self.may_end.wait(0.01) and not stop.is_set():
            pass
        return WorkResult(logs="done")


@pytest.fixture
def work(monkeypatch):
    work = SlowWork()
    monkeypatch.setattr(SqlFileRun, "__call__", work)
    return work


@pytest.fixture
def fake(tmp_path):
    with KeptFake(tmp_path, {"clock": "manual", "scripts": [{"execute": True, "states": STAGES}]}) as fake:
        yield fake


def start_sql_file(fake, **fields):
    """Its work begins once the clock has moved on by a second."""
    api = Api(fake)
    api("POST 2.0/workspace/import", {"path": "/q.sql", "format": "RAW", "content": base64.b64encode(b"").decode()})
    sql_task = {"warehouse_id": fake.warehouse_id, "file": {"path": "/q.sql"}}
    return api.start(api.job(task("a", sql_task=sql_task, **fields)))


@contextmanager
def refusals_counted(count):
    """Fills the disk, and gives an event that is set once this many writes were refused."""
    enough = threading.Event()

    def refuse(batch):
        if write.call_count >= count:
            enough.set()
        raise NotStored("database or disk is full")

    with no_room_for_records() as write:
        write.side_effect = refuse
        yield enough


def advance_until_ended(fake, run_id):
    deadline = time.monotonic() + 60
    while fake.workspace.is_working or not Api(fake).run(run_id)["end_time"]:
        assert time.monotonic() < deadline
        fake.clock.advance("0s" if fake.workspace.is_working else "1s")
    return Api(fake).run(run_id)


def test_real_work_is_neither_started_nor_stopped_by_a_call_that_is_refused(fake, work):
    api = Api(fake)
    run_id = start_sql_file(fake)
    with no_room_for_records():
        api.refusal("POST /_fake/clock", {"advance": "1s"})
    assert not fake.workspace.is_working
    fake.clock.advance("1s")
    assert work.has_started.wait(60)

    with refusals_counted(2) as refused_twice:
        api.refusal("POST 2.2/jobs/runs/cancel", {"run_id": run_id})
        work.may_end.set()
        assert refused_twice.wait(60)
    assert advance_until_ended(fake, run_id)["state"]["result_state"] == "SUCCESS"
    assert [stop.is_set() for stop in work.stops] == [False]


def test_real_work_that_times_out_on_a_full_disk_ends_once_there_is_room(fake, work):
    run_id = start_sql_file(fake, timeout_seconds=2)
    with ExitStack() as full_disk:
        with fake.workspace.lock:  # The work cannot report before the disk is full.
            fake.clock.advance("1s")
            refused_twice = full_disk.enter_context(refusals_counted(2))
        assert refused_twice.wait(60)
    assert advance_until_ended(fake, run_id)["tasks"][0]["state"]["result_state"] == "TIMEDOUT"


def test_real_work_that_a_stop_interrupts_says_so_and_is_retried_after_the_restart(fake, work):
    api = Api(fake)
    run_id = start_sql_file(fake, max_retries=1)
    fake.clock.advance("1s")
    assert work.has_started.wait(60)
    fake.restart()
    work.may_end.set()
    attempts = advance_until_ended(fake, run_id)["tasks"]
    assert [each["state"]["result_state"] for each in attempts] == ["FAILED", "SUCCESS"]
    output = api(f"GET 2.2/jobs/runs/get-output?run_id={attempts[0]['run_id']}")
    assert output["error"] == "The workspace was stopped while this task ran."


def test_a_write_that_is_refused_during_a_polls_webhook_does_not_let_the_clock_run_away(tmp_path, monkeypatch):
    def refuse_a_write(lock, webhook, body):
        history = fake.workspace.runs.history
        history.save(history.get_run(run_id))
        fake.workspace.state.counter("writes").take()
        with no_room_for_records(), pytest.raises(NotStored):
            fake.workspace.state.commit()
        return "200"

    monkeypatch.setattr("fake_databricks.workspace.call_webhook", refuse_a_write)
    file = {"webhooks": {"hook": "http://127.0.0.1/hook"}, "scripts": [{"states": [{"RUNNING": "5s"}]}]}
    with KeptFake(tmp_path, file) as fake:
        api = Api(fake)
        api.job(name="yearly", schedule={"quartz_cron_expression": "0 0 0 1 6 ?", "timezone_id": "UTC"})
        health = {"rules": [{"metric": "RUN_DURATION_SECONDS", "op": "GREATER_THAN", "value": 2}]}
        webhooks = {"on_duration_warning_threshold_exceeded": [{"id": "hook"}]}
        run_id = api.start(api.job(health=health, webhook_notifications=webhooks))
        assert api.finish(run_id)["state"]["result_state"] == "SUCCESS"
        assert len(fake.notifications.webhooks) == 1
        assert fake.clock.timestamp() == "2026-01-01T00:00:05Z"


def test_real_work_that_a_refused_reset_interrupts_ends_once_there_is_room(fake, work):
    run_id = start_sql_file(fake)
    fake.clock.advance("1s")
    assert work.has_started.wait(60)
    with no_room_for_records():
        assert Api(fake).refusal("POST /_fake/reset").startswith("507")
    assert advance_until_ended(fake, run_id)["state"]["result_state"] == "FAILED"
