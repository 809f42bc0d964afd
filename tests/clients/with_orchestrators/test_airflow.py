import asyncio
import json

import pytest
from airflow.providers.databricks.operators.databricks import (
    DatabricksCreateJobsOperator,
    DatabricksRunNowOperator,
    DatabricksSubmitRunOperator,
)
from airflow.sdk.exceptions import AirflowException, TaskDeferred

from support import task

QUICK = {"task_id": "t", "polling_period_seconds": 0, "do_xcom_push": False}


@pytest.fixture(autouse=True)
def connection(fake_workspace, monkeypatch):
    port = int(fake_workspace.url.rpartition(":")[2])
    settings = {"conn_type": "databricks", "host": "127.0.0.1", "port": port, "schema": "http", "password": "token"}
    monkeypatch.setenv("AIRFLOW_CONN_DATABRICKS_DEFAULT", json.dumps(settings))


def test_run_now(fake_workspace, api):
    received = []
    fake_workspace.scripts.add(received.append)
    operator = DatabricksRunNowOperator(
        job_id=api.job(), notebook_params={"day": "1"}, cancel_previous_runs=True, **QUICK
    )
    operator.execute({})
    assert received == [{"day": "1"}] and api.run(operator.run_id)["state"]["result_state"] == "SUCCESS"


def test_a_failure_shows_the_last_attempts_error(fake_workspace, api):
    fake_workspace.scripts.add(result="FAILED", attempts=[{"error": "first"}, {"error": "second"}])
    with pytest.raises(AirflowException, match="second") as failure:
        DatabricksRunNowOperator(job_id=api.job(task("a", max_retries=1)), **QUICK).execute({})
    assert "first" not in str(failure.value)


@pytest.mark.parametrize(
    "shape",
    [
        {"tasks": [task("a", timeout_seconds=60)]},
        {"notebook_task": {"notebook_path": "/a"}, "existing_cluster_id": "c"},
    ],
)
def test_submit(api, shape):
    operator = DatabricksSubmitRunOperator(**shape, **QUICK)
    operator.execute({})
    run = api.run(operator.run_id)
    assert (run["run_type"], run["run_name"], run["state"]["result_state"]) == ("SUBMIT_RUN", "t", "SUCCESS")


def test_create_jobs_makes_a_job_and_then_resets_it(api):
    def create(timeout):
        acl = [{"group_name": "users", "permission_level": "CAN_VIEW"}]
        options = {"name": "n", "tasks": [task("a")], "timeout_seconds": timeout, "access_control_list": acl}
        return DatabricksCreateJobsOperator(task_id="t", **options).execute({})

    job_id = create(60)
    assert create(90) == job_id
    assert api(f"GET 2.2/jobs/get?job_id={job_id}")["settings"]["timeout_seconds"] == 90
    assert "CAN_VIEW" in str(api(f"GET 2.0/permissions/jobs/{job_id}"))


def test_repair(fake_workspace, api):
    fake_workspace.scripts.add(result="FAILED", times=1)
    operator = DatabricksRunNowOperator(job_id=api.job(), repair_run=True, **QUICK)
    # This path of the operator raises the first failure even when its repair has succeeded.
    with pytest.raises(AirflowException, match="failed with terminal state"):
        operator.execute({})
    history = api.run(operator.run_id, "include_history=true")["repair_history"]
    assert [(each["type"], each["state"]["result_state"]) for each in history] == [
        ("ORIGINAL", "FAILED"),
        ("REPAIR", "SUCCESS"),
    ]


@pytest.mark.parametrize("result", ["SUCCESS", "FAILED"])
def test_deferrable(fake_workspace, api, result):
    fake_workspace.scripts.add(states=["PENDING"] + ["RUNNING"] * 6, result=result, error="boom")
    operator = DatabricksRunNowOperator(job_id=api.job(), deferrable=True, **QUICK)
    with pytest.raises(TaskDeferred) as deferred:
        operator.execute({})

    async def fire():
        return [event.payload async for event in deferred.value.trigger.run()]

    [event] = asyncio.run(fire())
    assert json.loads(event["run_state"])["result_state"] == result
    if result == "SUCCESS":
        operator.execute_complete({}, event)
    else:
        with pytest.raises(AirflowException, match="boom"):
            operator.execute_complete({}, event)
