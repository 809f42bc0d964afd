"""These tests start scripted runs and poll them."""

import pytest
from databricks.sdk.errors import OperationFailed

from fake_databricks import FakeDatabricks
from support import Api, task

DBT = {
    "environments": [{"environment_key": "e", "spec": {"client": "1"}}],
    "tasks": [task("dbt", environment_key="e", dbt_task={"commands": ["dbt build"]})],
}


def states(api, run_id, reads):
    runs = [api.run(run_id) for _ in range(reads)]
    return [
        (run["state"].get("result_state") or run["state"]["life_cycle_state"], run["status"]["state"]) for run in runs
    ]


def test_an_unscripted_run_is_running_then_done(api):
    assert states(api, api.start(api.job()), 2) == [("RUNNING", "RUNNING"), ("SUCCESS", "TERMINATED")]


def test_a_poller_sees_every_scripted_state(fake_workspace, api):
    fake_workspace.scripts.add(states=["QUEUED", "PENDING", {"RUNNING": "57s"}], result="FAILED", error="e", logs="l")
    run_id = api.start(api.job(**DBT))
    assert [state for state, _ in states(api, run_id, 4)] == ["QUEUED", "PENDING", "RUNNING", "FAILED"]
    run = api.run(run_id)
    assert run["state"]["life_cycle_state"] == "INTERNAL_ERROR"
    assert run["status"]["termination_details"]["code"] == "RUN_EXECUTION_ERROR"
    assert (run["execution_duration"], run["run_duration"]) == (57_000, 59_000)
    assert run["run_page_url"] == f"{fake_workspace.url}/jobs/{run['job_id']}/runs/{run_id}"
    output = api.output(run["tasks"][0]["run_id"])
    assert (output["error"], output["logs"]) == ("e", "l")
    assert "multiple tasks is not supported" in api.refusal(f"GET 2.2/jobs/runs/get-output?run_id={run_id}")


def test_a_faulted_read_moves_nothing(fake_workspace, api):
    fake_workspace.faults.add(route="GET jobs/runs/get", status=500, after=True)
    run_id = api.start(api.job())
    assert api.send(f"GET 2.2/jobs/runs/get?run_id={run_id}").status == 500
    assert states(api, run_id, 1) == [("RUNNING", "RUNNING")]


def test_the_first_matching_script_plays_for_its_times(fake_workspace, client, api):
    fake_workspace.scripts.add(match={"name": "other"}, result="CANCELED")
    fake_workspace.scripts.add(match={"tags": {"a": "b"}}, states=[], result="FAILED", times=1)
    fake_workspace.scripts.add(states=[])
    job_id = api.job(tags={"a": "b"})
    with pytest.raises(OperationFailed, match="Task a failed with message"):
        client.jobs.run_now_and_wait(job_id)
    assert client.jobs.run_now_and_wait(job_id).state.result_state.value == "SUCCESS"


def test_a_token_gives_one_run_and_dbt_commands_hold_for_that_run_alone(client, api):
    job_id = api.job(**DBT)
    first, second = (api.start(job_id, idempotency_token="t", dbt_commands=["dbt run"]) for _ in range(2))
    assert [run.run_id for run in client.jobs.list_runs()] == [first] == [second]
    assert api.run(first)["overriding_parameters"] == {"dbt_commands": ["dbt run"]}
    assert client.jobs.get(job_id).settings.tasks[0].dbt_task.commands == ["dbt build"]


def test_a_second_run_queues_or_is_skipped_and_a_cancel_lets_it_in(client, api):
    job_id = api.job(queue={"enabled": False})
    first, skipped, queued = api.start(job_id), api.start(job_id), api.start(job_id, queue={"enabled": True})
    assert api.run(skipped)["state"]["life_cycle_state"] == "SKIPPED"
    active = [(run.run_id, run.status.state.value) for run in client.jobs.list_runs(job_id=job_id, active_only=True)]
    assert active == [(queued, "QUEUED"), (first, "RUNNING")]
    client.jobs.cancel_run(first)
    assert states(api, first, 1) == [("CANCELED", "TERMINATED")]
    assert states(api, queued, 1) == [("RUNNING", "RUNNING")]


def test_the_same_calls_give_the_same_ids_and_times():
    def history():
        with FakeDatabricks() as fake:
            run = Api(fake).finish(Api(fake).start(Api(fake).job(task("a"), task("b", "a"))))
            return str(run).replace(fake.url, "")

    assert history() == history()


def test_cancelling_a_task_of_a_queued_run_starts_no_later_task_before_its_turn(fake_workspace, api):
    fake_workspace.scripts.add(states=[{"RUNNING": "1h"}])
    child_id = api.job(name="child", max_concurrent_runs=2)
    job_id = api.job(task("a"), task("b", "a", run_if="ALL_DONE", run_job_task={"job_id": child_id}))
    first = api.start(job_id)
    queued = api.start(job_id)

    def children():
        return api(f"GET 2.2/jobs/runs/list?job_id={child_id}").get("runs", [])

    [queued_run] = [run for run in api("GET 2.2/jobs/runs/list?expand_tasks=true")["runs"] if run["run_id"] == queued]
    api("POST 2.2/jobs/runs/cancel", {"run_id": queued_run["tasks"][0]["run_id"]})
    fake_workspace.clock.advance("1s")
    assert children() == []
    api("POST 2.2/jobs/runs/cancel", {"run_id": first})
    fake_workspace.clock.advance("1s")
    assert len(children()) == 1
