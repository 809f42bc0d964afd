"""A command ends in time, and leaves nothing running."""

import signal
import threading
import time

import pytest

from fake_databricks import FakeDatabricks
from support import SCHEMA, is_alive, module
from tofu_harness import Tofu, TofuError

CREATE = "POST unity-catalog/schemas"


def test_a_fake_that_dies_fails_the_command(tmp_path):
    fake = FakeDatabricks({"faults": [{"route": CREATE, "status": 503, "times": 10**6}]}).start()
    killer = threading.Thread(target=lambda: (fake.journal.wait_for(CREATE), fake.stop()))
    killer.start()
    with Tofu(module(tmp_path, SCHEMA), fake) as deployment, pytest.raises(TofuError, match="has stopped"):
        deployment.apply()
    killer.join()


def test_a_command_has_a_time_limit(fake_workspace, tofu, tmp_path):
    deployment = tofu(module(tmp_path, SCHEMA))
    plan = deployment.plan()
    fake_workspace.faults.add(route=CREATE, delay="5m")
    deployment.timeout = 8
    with pytest.raises(TofuError, match="did not end within 8s"):
        deployment.apply(plan)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_process_and_no_folder(workspace_cli, tmp_path, number):
    pids, scratch = tmp_path / "pids", tmp_path / "scratch"
    scratch.mkdir()
    waits = f"echo $$ $PPID > {pids}.new; mv {pids}.new {pids}; trap '' INT TERM; sleep 600"
    blocks = f'resource "terraform_data" "d" {{\n provisioner "local-exec" {{\n command = "{waits}"\n }}\n}}'
    arguments = ["tofu-harness", "check", module(tmp_path / "m", blocks), "--allow-provisioners"]
    with workspace_cli.start(*arguments, environment={"TMPDIR": str(scratch)}) as running:
        deadline = time.monotonic() + 120
        while not pids.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        running.signal(number)
        done = running.wait()
    assert done.exit_code == 128 + number and f"stopped by {number.name}" in done.stderr
    assert not any(map(is_alive, pids.read_text().split()))
    assert list(scratch.iterdir()) == []


def test_a_fake_that_dies_before_tofu_reports_another_error_is_named(fake_workspace, tofu, tmp_path):
    deployment = tofu(module(tmp_path))
    fake_workspace.stop()
    with pytest.raises(TofuError, match="has stopped"):
        deployment.run("state", "show", "databricks_schema.absent")
