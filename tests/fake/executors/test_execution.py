"""These tests cover the tasks that really run."""

import os
import time

import pytest

from fake_databricks import FakeDatabricks, SetupError
from fake_databricks.host.dbt_environment import SETTING
from support import FIXTURES, Api, task

pytestmark = pytest.mark.fake_workspace(execute=True, groups=["analysts"])


def dbt_job(api, *commands, **fields):
    settings = {
        "commands": commands,
        "project_directory": "/Shared/p",
        "warehouse_id": api.fake.warehouse_id,
        "catalog": "main",
        "schema": "dbt",
    }
    return api.job(
        task("dbt", environment_key="e", dbt_task=settings, **fields),
        environments=[{"environment_key": "e", "spec": {"client": "1"}}],
    )


def sql_job(api, **settings):
    return api.job(
        task("sql", sql_task={"warehouse_id": api.fake.warehouse_id, "file": {"path": "/Shared/q.sql"}}), **settings
    )


def until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def outcome(api, run_id):
    until(lambda: api.run(run_id)["end_time"])
    run = api.run(run_id)
    return run["tasks"][0]["state"]["result_state"], api.output(run["tasks"][0]["run_id"])


def test_seeds_snapshots_tests_grants_and_enforced_contracts(client, api, upload, dbt):
    project = FIXTURES / "dbt-features"
    upload({f"/Shared/p/{path.relative_to(project)}": path.read_text() for path in project.rglob("*.*")})
    job_id = dbt_job(api, "dbt build")

    result, output = outcome(api, api.start(job_id))
    assert result == "SUCCESS" and output["logs"].startswith("+ dbt build") and "Done. PASS=8" in output["logs"], (
        output["logs"]
    )
    assert api.sql("SELECT * FROM dbt.tall") == [["1", "2020"]]
    kinds = client.tables.get("main.dbt.kinds")
    assert (kinds.comment, kinds.columns[0].nullable, len(kinds.table_constraints)) == ("Each site's kind", False, 1)
    assert api.sql("SHOW GRANTS ON dbt.kinds")[0][:2] == ["analysts", "SELECT"]

    upload({"/Shared/p/seeds/sites.csv": "id,kind,height_m,built\n1,pole,40.5,2020-01-31\n3,mast,9,\n"})
    result, output = outcome(api, api.start(job_id))
    assert result == "SUCCESS", output["logs"]
    assert api.sql("SELECT kind, dbt_valid_to IS NULL FROM dbt.history WHERE id = 1 ORDER BY dbt_valid_from") == [
        ["mast", "false"],
        ["pole", "true"],
    ]
    assert api.sql("SELECT * FROM dbt.ledger ORDER BY id") == [["pole", "1"], ["roof", "2"], ["mast", "3"]]

    upload({"/Shared/p/seeds/sites.csv": "id,kind,height_m,built\n1,tree,1,2020-01-31\n"})
    result, output = outcome(api, api.start(job_id))
    assert (result, output["error"]) == ("FAILED", "Command 'dbt build' returned non-zero exit status 1.")
    assert "FAIL 1 accepted_values_kinds_kind" in output["logs"]


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


@pytest.mark.parametrize("way", ["cancel", "time-out", "stop"])
def test_the_process_ends_with_its_task(fake_workspace, client, api, upload, tmp_path, monkeypatch, way):
    """Any program will do for this, and one that never ends does best."""
    program = tmp_path / "endless"
    program.write_text(f"#!/bin/sh\necho $$ > {tmp_path}/new; mv {tmp_path}/new {tmp_path}/pid; exec sleep 600\n")
    program.chmod(0o755)
    monkeypatch.setenv(SETTING, str(program))
    upload({"/Shared/p/dbt_project.yml": ""})
    run_id = api.start(dbt_job(api, "dbt run", timeout_seconds=2 if way == "time-out" else 0))
    until((tmp_path / "pid").exists)
    now = fake_workspace.clock.now
    if way == "stop":
        fake_workspace.stop()
    elif way == "cancel":
        assert api.run(run_id)["status"]["state"] == "RUNNING" and fake_workspace.clock.now == now
        client.jobs.cancel_run(run_id)
    else:
        assert outcome(api, run_id)[0] == "TIMEDOUT"
    until(lambda: not is_running(int((tmp_path / "pid").read_text())))


def test_a_sql_file_runs_with_the_jobs_parameters(api, upload):
    upload(
        {
            "/Shared/q.sql": "\ufeff-- it's; a comment\r\nCREATE TABLE t AS SELECT :day AS day, ';' AS s;"
            "\r\nSELECT * FROM t;\r\n-- end"
        }
    )
    job_id = sql_job(api, parameters=[{"name": "day", "default": "{{job.start_time.iso_date}}"}])
    result, output = outcome(api, api.start(job_id))
    assert (result, output["sql_output"]["file_output"]["rows"]) == ("SUCCESS", [{"day": "2026-01-01", "s": ";"}])
    result, output = outcome(api, api.start(job_id))
    assert result == "FAILED" and output["error"].startswith("[TABLE_OR_VIEW_ALREADY_EXISTS]")


@pytest.mark.fake_workspace(users=["ana@example.com"], scripts=[{"execute": True}])
def test_a_task_acts_as_its_run_as_and_fails_without_its_file(api, upload):
    job_id = sql_job(api, run_as={"user_name": "ana@example.com"})
    assert "doesn't exist" in outcome(api, api.start(job_id))[1]["error"]
    upload({"/Shared/q.sql": "CREATE TABLE t (a int)"})
    assert "USE CATALOG" in outcome(api, api.start(job_id))[1]["error"]


def test_a_workspace_that_runs_code_never_takes_just_any_token(api):
    assert api.send("GET 2.2/jobs/list", token="fake-databricks-token").status == 401
    with FakeDatabricks(execute=True) as other, FakeDatabricks() as plain:
        assert other.env["DATABRICKS_TOKEN"] != api.token
        with pytest.raises(SetupError, match="must list its tokens"):
            plain.scripts.add(execute=True)
        assert "must list its tokens" in Api(plain).refusal("POST /_fake/scripts", {"attempts": [{"execute": True}]})
