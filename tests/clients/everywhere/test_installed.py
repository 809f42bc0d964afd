"""The installed package does its main jobs with whatever versions of its dependencies this environment has."""

import socket
import sys
import sysconfig
from pathlib import Path

import pytest
from databricks import sql
from databricks.sdk.errors import ResourceDoesNotExist
from databricks.sdk.service import jobs

import fake_databricks
import tofu_harness
from fake_databricks import FakeDatabricks
from support import FIXTURES, SCHEMA, check, command, module

NOTEBOOK = jobs.Task(task_key="load", notebook_task=jobs.NotebookTask(notebook_path="/load"))


@pytest.fixture(autouse=True)
def away_from_the_sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_to_the_end(client, job_id):
    """Polls with no pause, where the SDK's own wait would sleep for seconds."""
    run_id = client.jobs.run_now(job_id).run_id
    for _ in range(100):
        run = client.jobs.get_run(run_id)
        if run.end_time:
            return run
    raise AssertionError(f"the run never ended: {run.state}")


def test_both_packages_come_from_the_wheel():
    for package in (fake_databricks, tofu_harness):
        assert Path(package.__file__).is_relative_to(sysconfig.get_path("purelib"))


def test_the_protocols_stubs_load_with_no_warning(tmp_path):
    program = "from tofu_harness.provider.plugin import messages; print(messages.Schema(version=3).version)"
    result = command(sys.executable, "-W", "error", "-c", program, cwd=tmp_path)
    assert result.output == "3\n"


def test_the_client_runs_a_job_and_raises_the_sdks_errors(fake_workspace):
    fake_workspace.scripts.add(exit_value="12 rows")
    client = fake_workspace.client()
    run = run_to_the_end(client, client.jobs.create(name="nightly", tasks=[NOTEBOOK]).job_id)
    assert run.state.result_state == jobs.RunResultState.SUCCESS
    assert client.jobs.get_run_output(run.tasks[0].run_id).notebook_output.result == "12 rows"
    with pytest.raises(ResourceDoesNotExist):
        client.workspace.get_status("/absent")


def test_the_client_ignores_the_users_proxy_and_profile(fake_workspace, monkeypatch):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        for name in ("DATABRICKS_HOST", "http_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{refusing.getsockname()[1]}")
        monkeypatch.setenv("DATABRICKS_CONFIG_PROFILE", "production")
        monkeypatch.setenv("no_proxy", "")
        assert fake_workspace.client().metastores.summary().region == "eu-central-1"


@pytest.mark.fake_workspace(service_principals=["robot"], oauth_clients={"robot": "robot-secret"})
def test_the_client_signs_in_as_a_service_principal(fake_workspace):
    client = fake_workspace.client(auth_type="oauth-m2m", client_id="robot", client_secret="robot-secret")
    assert client.current_user.me().user_name == "robot"


def test_the_connector_reads_what_the_sdk_wrote(fake_workspace):
    statements = fake_workspace.client().statement_execution
    statements.execute_statement("CREATE TABLE sites AS SELECT 'mast' AS kind", fake_workspace.warehouse_id)
    env = fake_workspace.env
    connection = sql.connect(
        env["DATABRICKS_SERVER_HOSTNAME"],
        env["DATABRICKS_HTTP_PATH"],
        env["DATABRICKS_TOKEN"],
        _tls_trusted_ca_file=env["DATABRICKS_CA_FILE"],
        enable_telemetry=False,
    )
    with connection, connection.cursor() as cursor:
        assert cursor.execute("SELECT upper(kind) FROM sites").fetchone()[0] == "MAST"


def test_a_captured_run_replays(fake_workspace, tmp_path):
    fake_workspace.scripts.add(result="FAILED", error="no rows")
    client = fake_workspace.client()
    job_id = client.jobs.create(name="nightly", tasks=[NOTEBOOK]).job_id
    run_id = run_to_the_end(client, job_id).run_id

    arguments = ("capture", "--run-id", str(run_id), "--out", "run.yaml")
    result = command("fake-databricks", *arguments, cwd=tmp_path, **fake_workspace.env)
    assert result.returncode == 0, result.output

    with FakeDatabricks(tmp_path / "run.yaml") as replaying:
        client = replaying.client()
        [attempt] = run_to_the_end(client, job_id).tasks
        assert client.jobs.get_run_output(attempt.run_id).error == "no rows"


def test_the_tofu_fixture_applies_a_module(fake_workspace, tofu, tmp_path):
    assert tofu(module(tmp_path, SCHEMA)).apply().counts == "+1 ~0 -0"
    assert fake_workspace.client().schemas.get("main.s").name == "s"


def test_check_builds_two_versions(tmp_path):
    result = check(
        *(FIXTURES / "sites/v1", FIXTURES / "sites/v2"),
        *("--expect", "+12 ~0 -0", "--expect", "+0 ~2 -0"),
        *("--build", "--workspace", FIXTURES / "workspaces/dbt-succeeds.yaml"),
        cwd=tmp_path,
    )
    assert result.returncode == 0 and "SUCCESS" in result.output, result.output


def test_check_explains_a_failed_build(tmp_path):
    result = check(
        FIXTURES / "sites/v1", "--build", "--workspace", FIXTURES / "workspaces/dbt-fails.yaml", cwd=tmp_path
    )
    assert result.returncode == 1 and "ERROR=1" in result.output, result.output
