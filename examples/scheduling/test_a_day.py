"""This test plays one day of a job's life through `databricks-sdk`, on a clock that the test moves."""

import hashlib
from datetime import UTC, datetime, timedelta

import pytest
from databricks.sdk.service import compute, jobs

NOTEBOOK = jobs.NotebookTask("/Shared/report")
CLUSTER = compute.ClusterSpec(spark_version="15.4.x-scala2.12", node_type_id="i3.xlarge", num_workers=1)


@pytest.mark.fake_workspace(clock="manual")
def test_a_day(fake_workspace):
    api = fake_workspace.client().jobs
    report = jobs.Task("report", notebook_task=NOTEBOOK, new_cluster=CLUSTER)
    job_id = api.create(name="report", tasks=[report], schedule=jobs.CronSchedule("0 0 6 * * ?", "Europe/Paris")).job_id

    # An update of the schedule leaves the tasks alone.
    before = api.get(job_id).settings
    api.update(job_id, new_settings=jobs.JobSettings(schedule=jobs.CronSchedule("0 30 7 * * ?", "Europe/Paris")))
    assert api.get(job_id).settings.tasks == before.tasks
    fake_workspace.clock.advance("1d")
    [scheduled] = api.list_runs(job_id=job_id)
    assert datetime.fromtimestamp(scheduled.start_time / 1000, UTC).strftime("%H:%M") == "06:30"

    # A one-off run that is sent twice with one token starts once. It ends only when the clock moves.
    token = hashlib.sha256(b"report for 2026-01-02").hexdigest()
    once = [jobs.SubmitTask("report", notebook_task=NOTEBOOK, new_cluster=CLUSTER)]
    first = api.submit(run_name="one-off", tasks=once, idempotency_token=token)
    second = api.submit(run_name="one-off", tasks=once, idempotency_token=token)
    assert len(token) == 64 and first.run_id == second.run_id
    with pytest.raises(TimeoutError):
        first.result(timeout=timedelta(seconds=1))
    fake_workspace.clock.advance("1m")
    assert first.result().state.result_state == jobs.RunResultState.SUCCESS
