"""These tests cover the export of a run, and the arguments of the Jobs API that few clients send."""

import base64
import json
import re
from urllib.parse import unquote

import pytest
from databricks.sdk.errors import InvalidParameterValue
from databricks.sdk.service.compute import ClusterSpec
from databricks.sdk.service.jobs import JobCluster, NotebookTask, PauseStatus, PipelineParams, SubmitTask, ViewsToExport
from databricks.sdk.service.workspace import Language

from support import task


def test_a_notebook_tasks_run_is_exported_with_its_cells(client, api):
    client.workspace.upload("/Shared/load", b"print(1 < 2)", language=Language.PYTHON)
    load = task("load", notebook_task={"notebook_path": "/Shared/load"})
    gate = task("gate", condition_task={"op": "EQUAL_TO", "left": "a", "right": "a"})
    run = api.finish(api.start(api.job(load, gate)))
    run_ids = {each["task_key"]: each["run_id"] for each in run["tasks"]}

    [view] = client.jobs.export_run(run_ids["load"]).views
    model = re.search("__DATABRICKS_NOTEBOOK_MODEL = '(.*?)'", view.content)[1]
    [cell] = json.loads(unquote(base64.b64decode(model)))["commands"]
    assert (view.name, cell["command"]) == ("load", "print(1 < 2)")
    assert not client.jobs.export_run(run_ids["load"], views_to_export=ViewsToExport.DASHBOARDS).views
    for run_id in (run["run_id"], run_ids["gate"]):
        with pytest.raises(InvalidParameterValue):
            client.jobs.export_run(run_id)


def test_the_older_shapes_have_no_unknown_field_but_a_misspelt_one(fake_workspace, api):
    settings = {"notebook_task": {"notebook_path": "/a"}, "existing_cluster_id": "c", "max_retries": 1}
    job_id = api("POST 2.0/jobs/create", settings)["job_id"]
    api("POST 2.0/jobs/reset", {"job_id": job_id, "new_settings": settings | {"access_control_list": []}})
    api.run(api("POST 2.0/jobs/runs/submit", settings)["run_id"], "only_latest=true")
    api("POST 2.0/jobs/create", {"notebook_task": {"notebook_path": "/a", "base_paramters": {}}})
    assert [call.unknown_fields for call in fake_workspace.journal if call.unknown_fields] == [("base_paramters",)]


def test_a_triggers_state_is_shown_when_it_is_asked_for(client, api):
    job_id = api.job(trigger={"file_arrival": {"url": "s3://lake/in/"}, "pause_status": "PAUSED"})
    assert client.jobs.get(job_id).trigger_state is None
    assert client.jobs.get(job_id, include_trigger_state=True).trigger_state.pause_status == PauseStatus.PAUSED


def test_a_duration_target_is_one_of_those_on_offer(client, api):
    job_id = api.job()
    with pytest.raises(InvalidParameterValue, match="duration_target"):
        client.jobs.run_now(job_id, duration_target="5h")
    assert client.jobs.run_now(job_id, duration_target="4h").run_id


def test_a_jobs_cluster_may_take_the_presets_of_its_policy(client, api):
    rules = {"spark_version": {"type": "fixed", "value": "16.4.x-scala2.12"}}
    policy_id = client.cluster_policies.create(name="pinned", definition=json.dumps(rules)).policy_id
    cluster = {"policy_id": policy_id, "node_type_id": "i3.xlarge", "num_workers": 1}
    job_id = api.job(task("a", new_cluster=cluster | {"apply_policy_default_values": True}))
    assert client.jobs.get(job_id).settings.tasks[0].new_cluster.spark_version == "16.4.x-scala2.12"


def test_a_value_that_only_the_provider_documents_is_accepted(client, api):
    cluster = {"spark_version": "16.4.x-scala2.12", "node_type_id": "i3.xlarge", "data_security_mode": "NO_ISOLATION"}
    assert client.jobs.get(api.job(task("a", new_cluster=cluster | {"num_workers": 1}))).settings.tasks


def test_a_run_shows_its_pipeline_parameters_beside_the_jobs_own(client, api):
    job_id = api.job(task("a", pipeline_task={"pipeline_id": "p"}), parameters=[{"name": "day", "default": "1"}])
    run_id = client.jobs.run_now(job_id, pipeline_params=PipelineParams(full_refresh=True)).run_id
    assert client.jobs.get_run(run_id).overriding_parameters.pipeline_params.full_refresh


def test_a_schedule_may_name_its_zone_by_a_short_id(fake_workspace, client, api):
    job_id = api.job(schedule={"quartz_cron_expression": "0 0 6 * * ?", "timezone_id": "PST"})
    midnight = fake_workspace.clock.now
    fake_workspace.clock.advance("1d")
    [run] = client.jobs.list_runs(job_id=job_id)
    assert run.start_time - midnight == 14 * 3_600_000


@pytest.mark.parametrize(
    "size",
    [
        {"num_workers": -3},
        {"autoscale": {"min_workers": 5, "max_workers": 2}},
        {"aws_attributes": {"ebs_volume_count": -1}},
    ],
)
def test_a_jobs_cluster_must_have_a_possible_size(client, size):
    cluster = ClusterSpec.from_dict({"spark_version": "16.4.x-scala2.12", "node_type_id": "i3.xlarge"} | size)
    with pytest.raises(InvalidParameterValue, match=r"at least 0|cannot exceed"):
        client.jobs.create(job_clusters=[JobCluster(job_cluster_key="shared", new_cluster=cluster)])
    with pytest.raises(InvalidParameterValue, match=r"at least 0|cannot exceed"):
        client.jobs.submit(tasks=[SubmitTask("a", new_cluster=cluster, notebook_task=NotebookTask("/etl"))])
    assert list(client.jobs.list()) == []
