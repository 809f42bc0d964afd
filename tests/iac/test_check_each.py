"""`check --each`."""

import json
import signal
import time

import pytest

from support import SCHEMA, check, is_alive, module, write
from tofu_harness.provider.choice import choose_provider

CANNOT_LOAD = SCHEMA + SCHEMA


def test_each_has_its_own_workspace_and_they_are_reported_in_order(tmp_path):
    paths = ["fixtures/sites/v1", str(module(tmp_path / "a b", SCHEMA)), str(module(tmp_path / "same", SCHEMA))]
    expectations = [f"--expect=+{count} ~0 -0" for count in (12, 1, 1)]
    done = check("--each", "--jobs", "3", "--json", *paths, *expectations)
    assert done.returncode == 0, done.output
    report, names = json.loads(done.stdout), ("init", "plan", "apply", "re-plan", "destroy")
    assert [(step["path"], step["name"]) for step in report["steps"]] == [(a, b) for a in paths for b in names]
    assert report["provider"] == str(choose_provider(None, None))


@pytest.mark.parametrize(
    ("block", "code", "said"), [(SCHEMA.replace("main", "absent"), 1, "does not exist"), (CANNOT_LOAD, 2, "Duplicate")]
)
def test_one_that_fails_stops_no_other(tmp_path, block, code, said):
    done = check(
        "--each", module(tmp_path / "bad", block), module(tmp_path / "good", SCHEMA), "--junit", tmp_path / "x"
    )
    bad, _, good = done.stdout.partition(f"{tmp_path}/good\n")
    assert done.returncode == code and said in bad and "-1, all gone" in good and "FAILED: 1 of" in good
    assert 'failures="1"' in (tmp_path / "x").read_text()


def test_jobs_needs_each():
    done = check("fixtures/sites/v1", "--jobs", "2")
    assert (done.returncode, done.stderr) == (2, "Error: --jobs needs --each\n")


def test_they_run_at_once_and_an_interrupt_leaves_nothing(workspace_cli, tmp_path):
    pids, scratch = tmp_path / "pids", tmp_path / "scratch"
    scratch.mkdir()
    pids.touch()
    waits = f"echo $$ $PPID >> {pids}; trap '' INT TERM; sleep 600"
    blocks = f'resource "terraform_data" "d" {{\n provisioner "local-exec" {{\n command = "{waits}"\n }}\n}}'
    arguments = ["check", "--each", "--jobs=2", "--allow-provisioners", *[module(tmp_path / "m", blocks)] * 4]
    with workspace_cli.start("tofu-harness", *arguments, environment={"TMPDIR": str(scratch)}) as running:
        deadline = time.monotonic() + 120
        while len(pids.read_text().split()) < 4 and time.monotonic() < deadline:
            time.sleep(0.05)
        running.signal(signal.SIGINT)
        done = running.wait()
    assert done.exit_code == 130 and "stopped by SIGINT" in done.stderr and "Traceback" not in done.stderr
    assert [is_alive(pid) for pid in pids.read_text().split()] == [False] * 4
    assert list(scratch.iterdir()) == []


def test_a_module_with_no_job_is_a_note_and_a_failed_job_still_fails(tmp_path):
    workspace = write(tmp_path, {"fails.yaml": "scripts: [{result: FAILED}]"}) / "fails.yaml"
    no_job = module(tmp_path / "no job", SCHEMA)
    done = check("--each", "--build", "--json", "-v", no_job, "fixtures/sites/v1", "--workspace", workspace)
    builds = [(step["ok"], step["summary"]) for step in json.loads(done.stdout)["steps"] if step["name"] == "build"]
    assert builds[0] == (True, "nothing to run: this module has no job") and not builds[1][0]
    assert done.returncode == 1 and done.stderr.count("running tofu apply") == 2


def test_a_folder_that_cannot_be_read_stops_no_other(tmp_path):
    write(tmp_path, {"broken/main.tf": "a = {", "empty/notes.txt": ""})
    module(tmp_path / "good", SCHEMA)
    done = check("--each", "broken", "empty", "good", "--json", cwd=tmp_path)
    steps = json.loads(done.stdout)["steps"]
    assert [(step["path"], step["name"]) for step in steps if not step["ok"]] == [
        ("broken", "input"),
        ("empty", "input"),
    ]
    assert done.returncode == 2 and steps[-1]["summary"] == "-1, all gone"
