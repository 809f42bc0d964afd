"""`check --each`."""

import json
import os
import signal
import subprocess
import sys

import pytest

from checkouts import commit
from support import SCHEMA, check, is_alive, module, wait_until, write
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


def descendants(pid):
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout.split()
    return [each for child in children for each in (child, *descendants(child))]


@pytest.mark.parametrize(
    ("send", "number", "exit_code", "said"),
    [
        (os.kill, signal.SIGINT, 130, "Error: stopped by SIGINT\n"),
        (os.killpg, signal.SIGINT, 130, "Error: stopped by SIGINT\n"),  # This is a terminal's Ctrl-C.
        (os.kill, signal.SIGKILL, 137, ""),
    ],
)
def test_they_run_at_once_and_a_signal_leaves_nothing(workspace_cli, tmp_path, send, number, exit_code, said):
    waiting, parent, scratch = tmp_path / "waiting", tmp_path / "parent", tmp_path / "scratch"
    scratch.mkdir()
    waiting.touch()
    waits = f"echo $$ >> {waiting}; trap '' INT TERM; sleep 600"
    blocks = f'resource "terraform_data" "d" {{\n provisioner "local-exec" {{\n command = "{waits}"\n }}\n}}'
    repository = commit(write(tmp_path / "repository", {"README": "The modules are new."}))
    for index in range(9):
        module(repository / str(index), SCHEMA, blocks)
    arguments = ["check", "--each", "--jobs=2", "--allow-provisioners", "--base=HEAD", repository]
    script = f'echo $$ > {parent}; exec tofu-harness "$@"'
    with workspace_cli.start("sh", "-c", script, "sh", *arguments, environment={"TMPDIR": str(scratch)}) as running:
        wait_until(lambda: len(waiting.read_text().split()) == 2)
        family = descendants(int(parent.read_text()))
        assert set(waiting.read_text().split()) < set(family)
        send(int(parent.read_text()), number)
        done = running.wait()
        wait_until(lambda: not any(map(is_alive, family)))
    assert done.exit_code == exit_code and done.stderr.endswith(said) and "Traceback" not in done.stderr
    assert list(scratch.iterdir()) == [] and (repository / "README").exists()


CTRL_C = "os.killpg(0, signal.SIGINT)"
ON_IMPORT = "sys.addaudithook(lambda event, details: event == 'import' and details[0] == '{}' and {})"
MOMENTS = {
    "while it loads": ON_IMPORT.format("flask", CTRL_C),
    "as a worker starts": f"os.register_at_fork(after_in_child=lambda: {CTRL_C})",
    "in a finalizer": ON_IMPORT.format("multiprocessing", f"weakref.finalize(set(), lambda: {CTRL_C})"),
    "as a class is made": ON_IMPORT.format(
        "multiprocessing", f"type('A', (), dict(a=type('B', (), dict(__set_name__=lambda *_: {CTRL_C}))()))"
    ),
    "as it exits": f"atexit.register(lambda: {CTRL_C})",
}


@pytest.mark.parametrize("moment", MOMENTS)
def test_ctrl_c_at_an_awkward_moment_shows_no_traceback(workspace_cli, tmp_path, moment):
    program = f"import atexit, os, signal, sys, weakref\n{MOMENTS[moment]}\nfrom tofu_harness.cli import main\nmain()"
    script = write(tmp_path, {"tofu-harness": program}) / "tofu-harness"
    done = workspace_cli.run(sys.executable, script, "check", "--each", *[module(tmp_path / "m", SCHEMA)] * 2)
    assert done.exit_code == 130 and done.stderr in ("", "Error: stopped by SIGINT\n")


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
