"""These tests repair, submit, cancel and delete runs, and meet the limits on concurrency."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from databricks.sdk.errors import InvalidParameterValue, OperationFailed, ResourceDoesNotExist, TooManyRequests
from databricks.sdk.service.jobs import RunType, SubmitTask

from support import task
from tofu_harness.driver.target import Target

REPAIR = "POST 2.2/jobs/runs/repair"
manual = pytest.mark.fake_workspace(clock="manual")


def states(api, *run_ids):
    run_states = [api.run(run_id)["state"] for run_id in run_ids]
    return [state.get("result_state", state["life_cycle_state"]) for state in run_states]


def test_a_repair_appends_attempts_and_uses_the_current_settings(fake_workspace, api):
    fake_workspace.scripts.add(match={"task": "b"}, result="FAILED", times=2)
    job_id = api.job(task("a"), task("b", "a"), task("c", "b"), parameters=[{"name": "p", "default": "d"}])
    run_id = api.start(job_id, job_parameters={"p": "first"})
    assert "active" in api.refusal(REPAIR, {"run_id": run_id, "rerun_all_failed_tasks": True})
    assert [each["type"] for each in api.finish(run_id, "include_history=true")["repair_history"]] == ["ORIGINAL"]

    first = api(REPAIR, {"run_id": run_id, "rerun_all_failed_tasks": True})["repair_id"]
    assert states(api, run_id, run_id, run_id)[::2] == ["RUNNING", "FAILED"]
    assert "latest repair ID needs to be provided" in api.refusal(REPAIR, {"run_id": run_id, "rerun_tasks": ["b"]})
    again = {"run_id": run_id, "latest_repair_id": first, "rerun_dependent_tasks": True}
    assert "duplicate task keys" in api.refusal(REPAIR, again | {"rerun_tasks": ["b", "b"]})
    api("POST 2.2/jobs/update", {"job_id": job_id, "new_settings": {"tasks": [task("b", "a", description="mended")]}})
    second = api(REPAIR, again | {"rerun_tasks": ["b"]})["repair_id"]

    run = api.finish(run_id, "include_history=true")
    assert [f"{each['task_key']}{each['attempt_number']}" for each in run["tasks"]] == [
        "a0",
        "b0",
        "b1",
        "b2",
        "c0",
        "c1",
        "c2",
    ]
    assert run["tasks"][3]["description"] == "mended" and run["job_parameters"] == [{"name": "p", "default": "d"}]
    history = [
        (each.get("id"), each["state"]["result_state"], len(each["task_run_ids"])) for each in run["repair_history"]
    ]
    assert history == [(None, "FAILED", 3), (first, "FAILED", 2), (second, "SUCCESS", 2)]


@pytest.mark.fake_workspace(
    oauth_clients={"robot": "robot-secret"}, scripts=[{"states": [], "result": "FAILED", "times": 1}, {"states": []}]
)
def test_the_sdks_waiters_and_paging_with_oauth(client):
    tasks = [SubmitTask.from_dict(task("a"))]
    waiter = client.jobs.submit(tasks=tasks, run_name="once")
    with pytest.raises(OperationFailed, match="INTERNAL_ERROR"):
        waiter.result()
    assert (
        client.jobs.repair_run_and_wait(waiter.run_id, rerun_all_failed_tasks=True).state.result_state.value
        == "SUCCESS"
    )
    later = [client.jobs.submit_and_wait(tasks=tasks).run_id for _ in range(30)]
    assert [run.run_id for run in client.jobs.list_runs(run_type=RunType.SUBMIT_RUN)] == [*later[::-1], waiter.run_id]
    assert list(client.jobs.list()) == list(client.jobs.list_runs(run_type=RunType.JOB_RUN)) == []


@manual
def test_cancelling_one_task_lets_the_graph_go_on(fake_workspace, client, api):
    run_id = api.start(api.job(task("a"), task("b", "a"), task("c", "a", run_if="AT_LEAST_ONE_FAILED")))
    client.jobs.cancel_run(api.run(run_id)["tasks"][0]["run_id"])
    fake_workspace.clock.advance("1m")
    assert [each["state"]["result_state"] for each in api.run(run_id)["tasks"]] == [
        "CANCELED",
        "UPSTREAM_CANCELED",
        "SUCCESS",
    ]


@manual
def test_cancelling_a_run_cancels_its_iterations_and_children(client, api):
    inner = task("one", run_job_task={"job_id": api.job(name="child")})
    run_id = api.start(api.job(task("loop", for_each_task={"inputs": "[1, 2]", "task": inner})))
    assert len(list(client.jobs.list_runs(active_only=True))) == 3
    assert client.jobs.cancel_run_and_wait(run_id).status.termination_details.code.value == "USER_CANCELED"
    assert [run.state.result_state.value for run in client.jobs.list_runs()] == ["CANCELED"] * 3


@manual
def test_cancel_all(client, api):
    one, other = api.job(), api.job()
    runs = [api.start(job_id) for job_id in (one, one, other, other)]
    client.jobs.cancel_all_runs(job_id=one)
    assert states(api, *runs) == ["CANCELED", "CANCELED", "RUNNING", "QUEUED"]
    client.jobs.cancel_all_runs(all_queued_runs=True)
    assert states(api, *runs[2:]) == ["RUNNING", "CANCELED"]


def test_a_deleted_run_is_gone_and_its_token_is_an_error(client, api):
    job_id = api.job()
    run_id = api.start(job_id, idempotency_token="t")
    with pytest.raises(InvalidParameterValue, match="active"):
        client.jobs.delete_run(run_id)
    task_id = api.finish(run_id)["tasks"][0]["run_id"]
    client.jobs.delete_run(run_id)
    with pytest.raises(ResourceDoesNotExist):
        client.jobs.get_run(task_id)
    with pytest.raises(InvalidParameterValue):
        client.jobs.run_now(job_id, idempotency_token="t")


@pytest.mark.fake_workspace(clock="manual", task_limit=5)
def test_tasks_beyond_the_workspaces_limit_wait(fake_workspace, api):
    wide = api.start(api.job(*map(task, "abcdefg")))
    queued = api.start(api.job())
    skipped = api.start(api.job(queue={"enabled": False}))
    assert [each["status"]["state"] for each in api.run(wide)["tasks"]] == ["RUNNING"] * 5 + ["QUEUED"] * 2
    assert api.run(queued)["state"]["queue_reason"].endswith("allowed active runs (5)")
    assert api.run(skipped)["status"]["termination_details"]["code"] == "WORKSPACE_RUN_LIMIT_EXCEEDED"
    fake_workspace.clock.advance("2s")
    assert states(api, wide, queued) == ["SUCCESS"] * 2 and api.run(queued)["queue_duration"] == 1000


@pytest.mark.fake_workspace(clock="manual", run_expiry=True, scripts=[{"states": [{"RUNNING": "3d"}]}])
def test_the_queue_lasts_two_days_and_history_sixty(fake_workspace, api):
    job_id = api.job()
    first = api.start(job_id)
    second = api.start(job_id)
    assert states(api, api.start(api.job(max_concurrent_runs=0))) == ["MAXIMUM_CONCURRENT_RUNS_REACHED"]
    fake_workspace.clock.advance("2d")
    assert states(api, first, second) == ["RUNNING", "SKIPPED"]
    fake_workspace.clock.advance("60d")
    assert [run["run_id"] for run in api("GET 2.2/jobs/runs/list")["runs"]] == [first]


def test_sixteen_threads_with_one_token_get_one_run(api):
    job_id = api.job()
    together = threading.Barrier(16)

    def start(_):
        together.wait()
        return api.start(job_id, idempotency_token="one")

    with ThreadPoolExecutor(16) as threads:
        assert len(set(threads.map(start, range(16)))) == 1
    assert len(api("GET 2.2/jobs/runs/list")["runs"]) == 1


@pytest.mark.fake_workspace(rate_limits=True)
def test_rate_limits_when_the_workspace_file_turns_them_on(fake_workspace, monkeypatch):
    jobs = Target.of(fake_workspace).client().jobs
    monkeypatch.setattr("fake_databricks.control.rate_limits.monotonic", lambda: 0)
    for _ in range(5):
        jobs.cancel_all_runs(all_queued_runs=True)
    with pytest.raises(TooManyRequests):
        jobs.cancel_all_runs(all_queued_runs=True)
    monkeypatch.setattr("fake_databricks.control.rate_limits.monotonic", lambda: 1)
    jobs.cancel_all_runs(all_queued_runs=True)


@manual
def test_each_mix_of_filters_lists_the_runs_that_it_should(fake_workspace, api):
    def listed(**filters):
        reply = api("GET 2.2/jobs/runs/list", {"limit": 3, **filters})
        token = reply.get("next_page_token")
        return reply.get("runs", []) + (listed(**filters | {"page_token": token}) if token else [])

    jobs = [api.job(max_concurrent_runs=9) for _ in range(2)]
    started = []
    for _ in range(3):
        fake_workspace.clock.advance("1h")
        started += [*map(api.start, jobs), api("POST 2.2/jobs/runs/submit", {"tasks": [task("a")]})["run_id"]]
    api("POST 2.2/jobs/runs/cancel", {"run_id": started[6]})
    api(REPAIR, {"run_id": started[0], "rerun_tasks": [api.run(started[0])["tasks"][0]["task_key"]]})
    api("POST 2.2/jobs/runs/delete", {"run_id": started.pop(1)})
    everything = listed()
    assert [run["run_id"] for run in everything] == started[::-1]

    middle = api.run(started[3])["start_time"]
    choices = [
        [({"job_id": jobs[0]}, lambda run: run["job_id"] == jobs[0])],
        [
            ({"active_only": True}, lambda run: not run["end_time"]),
            ({"completed_only": True}, lambda run: run["end_time"]),
        ],
        [({"run_type": "SUBMIT_RUN"}, lambda run: run["run_type"] == "SUBMIT_RUN")],
        [({"start_time_from": middle}, lambda run: run["start_time"] >= middle)],
        [({"start_time_to": middle}, lambda run: run["start_time"] <= middle)],
    ]
    for mix in itertools.product(*([({}, bool), *choice] for choice in choices)):
        filters = {name: value for given, _ in mix for name, value in given.items()}
        assert listed(**filters) == [run for run in everything if all(passes(run) for _, passes in mix)], filters
