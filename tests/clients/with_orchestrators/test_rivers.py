import asyncio
import logging

import pytest
import rivers as rs
from rivers.integrations.databricks import DatabricksResource, DatabricksRunError

from fake_databricks import FakeDatabricks
from support import Api, task


def resource(fake, **options):
    return DatabricksResource(host=fake.url, token="token", poll_interval=0.01, **options)


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def databricks(fake_workspace):
    return resource(fake_workspace)


def repository(assets, **resources):
    return rs.CodeRepository(assets=assets, resources=resources, default_executor=rs.Executor.in_process())


def metadata(repo, asset):
    [event] = [each for each in repo.storage.get_events_for_asset(asset) if each.event_type == "Materialization"]
    return dict(event.metadata)


def test_an_asset_gives_its_partition_to_the_job_and_keeps_the_exit_value(fake_workspace, api, databricks):
    fake_workspace.scripts.add(lambda parameters: f"loaded {parameters['region']}")
    asset = databricks.job_asset(
        api.job(parameters=[{"name": "region", "default": "none"}]),
        name="sales",
        partitions_def=rs.PartitionsDefinition.static_(["north", "south"]),
        job_parameters=lambda context: {"region": context.partition_key},
    )
    with repository([asset], databricks=databricks) as repo:
        assert repo.materialize(partition_key=rs.PartitionKey.single("south")).success
        assert "loaded south" in metadata(repo, "sales")["databricks/output/a"]


def test_each_task_is_an_output_and_a_subset_runs_through_only(fake_workspace, api, databricks):
    fake_workspace.scripts.add(lambda parameters: parameters.task_key.upper())
    job_id = api.job(task("orders"), task("refunds", "orders"))
    with repository(
        [databricks.job_asset(job_id, name="sales", tasks=["orders", "refunds"])], databricks=databricks
    ) as repo:
        assert repo.materialize(selection=["refunds"]).success
        assert "REFUNDS" in metadata(repo, "refunds")["databricks/output"]
        assert repo.materialize().success
        assert "ORDERS" in metadata(repo, "orders")["databricks/output"]
    assert [call.body.get("only") for call in fake_workspace.journal.calls("POST jobs/run-now")] == [["refunds"], None]


def test_a_failed_task_that_is_no_output_only_warns(fake_workspace, api, databricks, caplog):
    fake_workspace.scripts.add(match={"task": "audit"}, result="FAILED", error="audit broke")
    asset = databricks.job_asset(api.job(task("orders"), task("audit")), name="sales", tasks=["orders"])
    with repository([asset], databricks=databricks) as repo, caplog.at_level(logging.WARNING):
        assert repo.materialize().success
    assert "Task audit FAILED: audit broke" in caplog.text


def test_a_failure_carries_the_error_and_the_trace(fake_workspace, api, databricks):
    def notebook(parameters):
        raise ValueError("no rows")

    fake_workspace.scripts.add(notebook)
    with pytest.raises(DatabricksRunError, match=r"(?s)Task a FAILED: ValueError: no rows\nTraceback.*in notebook"):
        databricks.run_job(api.job())


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ({"match": {"task": "a"}, "result": "FAILED"}, "SUCCESS_WITH_FAILURES"),
        ({"result": "SKIPPED"}, "SKIPPED"),
        ({"result": "NONE"}, "INTERNAL_ERROR"),
    ],
)
def test_every_other_ending_raises(fake_workspace, api, databricks, script, status):
    fake_workspace.scripts.add(script)
    with pytest.raises(DatabricksRunError, match=f"ended with {status}"):
        databricks.run_job(api.job(task("a"), task("b", "a", run_if="ALL_DONE")))


@pytest.mark.fake_workspace(clock="manual")
@pytest.mark.parametrize(("cancels", "state"), [(True, "TERMINATED"), (False, "RUNNING")])
def test_a_poll_timeout_cancels_unless_told_not_to(fake_workspace, api, cancels, state):
    with pytest.raises(TimeoutError):
        resource(fake_workspace, poll_timeout=0.05, cancel_on_interrupt=cancels).run_job(api.job())
    assert api("GET 2.2/jobs/runs/list")["runs"][0]["state"]["life_cycle_state"] == state


def test_submit_and_the_async_forms(fake_workspace, api, databricks):
    fake_workspace.scripts.add(exit_value="done", states=[{"RUNNING": "57s"}])
    runs = [
        databricks.submit_run([task("a")], run_name="once"),
        asyncio.run(databricks.async_submit_run([task("a")])),
        asyncio.run(databricks.async_run_job(api.job())),
    ]
    assert [(run.outputs, run.duration) for run in runs] == [({"a": "done"}, 57)] * 3


def test_two_workspaces_at_once(fake_workspace, api, databricks):
    with FakeDatabricks({"scripts": [{"exit_value": "from the other"}]}) as other:
        second = resource(other)
        assets = [
            databricks.job_asset(api.job(), name="here"),
            second.job_asset(Api(other).job(), name="there", resource_key="second"),
        ]
        with repository(assets, databricks=databricks, second=second) as repo:
            assert repo.materialize().success
            assert "databricks/output/a" not in metadata(repo, "here")
            assert "from the other" in metadata(repo, "there")["databricks/output/a"]
        assert [len(fake.journal.calls("POST jobs/run-now")) for fake in (fake_workspace, other)] == [1, 1]
