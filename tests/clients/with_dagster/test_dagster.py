import pytest
from dagster import job
from dagster_databricks import DatabricksClientResource, create_databricks_run_now_op


@pytest.mark.parametrize("result", ["SUCCESS", "FAILED"])
def test_the_run_now_op_reads_the_result_while_the_run_is_terminating(fake_workspace, api, result):
    fake_workspace.scripts.add(states=["PENDING", "RUNNING", "TERMINATING"], result=result)
    run_now = create_databricks_run_now_op(api.job(), poll_interval_seconds=0.01)

    @job(resource_defs={"databricks": DatabricksClientResource(host=fake_workspace.url, token="token")})
    def nightly():
        run_now()

    assert nightly.execute_in_process(raise_on_error=False).success == (result == "SUCCESS")
    assert len(fake_workspace.journal.calls("GET jobs/runs/get")) == 3
