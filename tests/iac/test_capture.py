"""A run captured from one fake plays the same on another."""

import pytest

from fake_databricks import FakeDatabricks
from support import Api, command, task

TOKEN = "dapi" + "0123456789abcdef" * 2


def capture(fake, run_id, file):
    return command("fake-databricks", "capture", "--run-id", str(run_id), "--out", file, **fake.env)


def story(api, run):
    def told(attempt):
        output = api(f"GET 2.2/jobs/runs/get-output?run_id={attempt['run_id']}")
        texts = [output.get(field) for field in ("error", "error_trace", "notebook_output")]
        return attempt["task_key"], attempt["state"], attempt["end_time"] - attempt["start_time"], texts

    return run["state"], run["end_time"] - run["start_time"], [told(attempt) for attempt in run["tasks"]]


def test_the_round_trip(fake_workspace, api, tmp_path):
    first = {"states": [{"PENDING": "8s"}, {"RUNNING": "57s"}], "result": "FAILED", "error": "e", "error_trace": "t"}
    fake_workspace.scripts.add(match={"task": "a"}, attempts=[first, {"exit_value": "12 rows"}])
    fake_workspace.scripts.add(match={"task": "b"}, result="FAILED", error="broken")
    job_id = api.job(task("a", max_retries=1), task("b", "a"), task("c", "b"))
    run = api.finish(api.start(job_id))
    fake_workspace.journal.clear()

    done = capture(fake_workspace, run["run_id"], file := tmp_path / "a run.yaml")
    assert done.returncode == 0 and fake_workspace.journal.writes() == [], done.output
    with FakeDatabricks(file) as second:
        again = Api(second)
        assert story(again, again.finish(again.start(job_id))) == story(api, run)


def test_credentials_are_masked(fake_workspace, api, tmp_path):
    fake_workspace.scripts.add(result="FAILED", error=f"denied for {TOKEN}")
    notebook = {"notebook_path": "/a", "base_parameters": {"db_password": "hunter2"}}
    run = api.finish(api.start(api.job(task("a", notebook_task=notebook))))
    capture(fake_workspace, run["run_id"], file := tmp_path / "run.yaml")
    text = file.read_text()
    assert "denied for" in text and TOKEN not in text and "hunter2" not in text


@pytest.mark.fake_workspace(clock="manual")
def test_a_run_that_is_absent_or_active_writes_nothing(fake_workspace, api, tmp_path):
    for run_id, reason in ((1, "cannot capture run 1"), (api.start(api.job()), "has not ended")):
        done = capture(fake_workspace, run_id, tmp_path / "run.yaml")
        assert done.returncode != 0 and reason in done.output and not list(tmp_path.iterdir())
