"""A check runs no tofu command that it does not need, and loses nothing by it."""

import os
import shlex
import subprocess
import sys

import pytest

from fake_databricks import FakeDatabricks, SetupError
from support import SCHEMA, check, command, is_alive, module, wait_until, write
from tofu_harness import CheckFailed, Tofu
from tofu_harness.tofu.conda import conda_package
from tofu_harness.tofu.state_file import StateFile
from tofu_harness.tofu.toolchain import PINNED_VERSION, find_tofu

PET = 'resource "random_pet" "p" {}\n'
FOLDER = 'resource "databricks_directory" "d" {\n  path = "/d"\n}\n'


def test_the_commands_of_a_check(tmp_path):
    """Real tofu runs, behind a script that notes each subcommand."""
    spy, log = tmp_path / "tofu", tmp_path / "log"
    spy.write_text(f'#!/bin/sh\necho "$1" >> {shlex.quote(str(log))}\nexec {shlex.quote(str(find_tofu().path))} "$@"\n')
    spy.chmod(0o755)
    done = check("fixtures/sites/v1", "fixtures/sites/v2", "--build", "--tofu", spy)
    assert done.returncode == 0, done.output
    assert log.read_text().split() == ["version", *["plan", "show", "apply", "plan"] * 2, "destroy"]


def test_a_version_may_drop_a_type_and_a_provider(tmp_path, either_tool):
    versions = [module(tmp_path / "v1", SCHEMA, FOLDER, PET), module(tmp_path / "v2", SCHEMA), module(tmp_path / "v3")]
    counts = [f"--expect={each}" for each in ("+3 ~0 -0", "+0 ~0 -2", "+0 ~0 -1")]
    done = check(*versions, *counts, "--tofu", either_tool)
    assert done.returncode == 0, done.output


def test_a_module_that_tofu_cannot_load_is_still_a_wrong_call(tofu, tmp_path):
    broken = module(tmp_path / "broken", SCHEMA, SCHEMA)
    done = check(module(tmp_path / "good", SCHEMA), broken)
    assert done.returncode == 2 and "cannot load this module" in done.stderr and "Duplicate resource" in done.stderr
    with pytest.raises(SetupError, match="cannot load this module"):
        tofu(broken)


def test_a_changed_output_is_no_change(tmp_path):
    done = check(module(tmp_path, 'output "now" {\n  value = timestamp()\n}\n', SCHEMA))
    assert done.returncode == 0, done.output


@pytest.mark.parametrize("defer_init", [False, True])
def test_the_state_file_is_read_as_tofu_shows_it(tofu, tmp_path, either_tool, defer_init):
    module(tmp_path / "child", FOLDER.replace("{\n", '{\n  for_each = toset(["é \\"1\\""])\n'))
    blocks = [SCHEMA.replace("{\n", "{\n  count = 1\n"), 'data "databricks_current_user" "me" {}']
    blocks += [] if defer_init else ['module "child" {\n  source = "./child"\n  depends_on = [databricks_schema.s]\n}']
    deployment = tofu(module(tmp_path, *blocks), tofu=either_tool, defer_init=defer_init)
    plan = deployment.plan()
    assert deployment.state() == {}
    deployment.apply(plan)
    assert deployment.state_file.resources() == deployment.state() and sorted(deployment.state()) == sorted(
        plan.created
    )


def test_an_encrypted_state_still_builds_and_drops_a_type(tofu, tmp_path):
    encryption = """
        key_provider "pbkdf2" "k" {
          passphrase = "a passphrase for this test"
          iterations = 200000
        }
        method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
        state { method = method.aes_gcm.m }"""
    deployment = tofu("fixtures/sites/v1", environment={"TF_ENCRYPTION": encryption})
    deployment.apply(verify=False)
    assert "encrypted_data" in deployment.state_file.path.read_text()
    assert [outcome.result for outcome in deployment.build()] == ["SUCCESS"]
    assert deployment.use(module(tmp_path, FOLDER)).plan().counts == "+1 ~0 -12"


def children_running(program):
    listing = subprocess.run(
        ["ps", "-ww", "-o", "pid=,args=", "--ppid", str(os.getpid())], capture_output=True, text=True
    )
    rows = [line.split() for line in listing.stdout.splitlines()]
    return {subcommand: int(pid) for pid, path, subcommand, *_ in rows if path == str(program)}


@pytest.fixture
def pinned_tofu():
    return conda_package("opentofu", PINNED_VERSION) / "bin/tofu"


def test_a_command_that_was_started_ahead_does_nothing_until_its_turn(tofu, tmp_path, fake_workspace, pinned_tofu):
    deployment = tofu(module(tmp_path / "held", SCHEMA), tofu=pinned_tofu, start_ahead=True)
    plan = deployment.plan()
    held = children_running(pinned_tofu)
    calls = len(fake_workspace.journal)
    with FakeDatabricks() as other, Tofu(tmp_path / "held", other) as meanwhile:
        meanwhile.apply()  # This takes longer than the held apply would.
    assert list(held) == ["apply"] and is_alive(held["apply"]) and len(fake_workspace.journal) == calls

    deployment.apply(plan, verify=False)
    assert list(children_running(pinned_tofu)) == ["plan"]
    fake_workspace.client().schemas.delete("main.s")
    with pytest.raises(CheckFailed, match=r"not empty.*\+1 ~0 -0"):
        deployment.verify()
    deployment.close()
    assert children_running(pinned_tofu) == {} and "s" not in [
        each.name for each in fake_workspace.client().schemas.list("main")
    ]


def test_a_wrapper_is_never_started_ahead(tofu, tmp_path, pinned_tofu):
    wrapper = write(tmp_path, {"tofu": f'#!/bin/sh\nexec {shlex.quote(str(pinned_tofu))} "$@" < /dev/null\n'}) / "tofu"
    wrapper.chmod(0o755)
    deployment = tofu(module(tmp_path / "m", SCHEMA), tofu=wrapper, start_ahead=True)
    deployment.plan()
    assert str(wrapper) not in children_running("/bin/sh") and children_running(pinned_tofu) == {}
    assert deployment.state() == {}


@pytest.mark.parametrize(("step", "in_state"), [("plan", []), ("apply", ["terraform_data.d"])])
def test_a_held_apply_or_destroy_does_nothing_when_the_harness_is_killed(tmp_path, pinned_tofu, step, in_state):
    program = f"""if True:
        import os, subprocess, fake_databricks, tofu_harness
        fake = fake_databricks.FakeDatabricks().start()
        deployment = tofu_harness.Tofu("m", fake, tofu="{pinned_tofu}", state_file="state", start_ahead=True)
        deployment.{step}()
        subprocess.run(["pgrep", "-P", str(os.getpid()), "-x", "tofu"])
        os.kill(os.getpid(), 9)"""
    write(tmp_path, {"m/main.tf": 'resource "terraform_data" "d" {}'})
    [held] = command(sys.executable, "-c", program, cwd=tmp_path, TMPDIR=str(tmp_path)).stdout.split()
    wait_until(lambda: not is_alive(held))
    assert list(StateFile(tmp_path / "state").resources()) == in_state


def test_a_held_command_reads_its_files_when_its_turn_comes(tofu, tmp_path, pinned_tofu):
    blocks = 'variable "v" {}\nresource "terraform_data" "d" {\n input = var.v\n}'
    values = write(tmp_path, {"v.tfvars": 'v = "first"'}) / "v.tfvars"
    deployment = tofu(module(tmp_path / "m", blocks), tofu=pinned_tofu, var_files=[values], start_ahead=True)
    deployment.apply(verify=False)
    held = children_running(pinned_tofu)
    with FakeDatabricks() as other, Tofu(tmp_path / "m", other, var_files=[values]) as meanwhile:
        meanwhile.plan()  # This takes longer than the held plan would.
    values.write_text('v = "second"')
    with pytest.raises(CheckFailed, match=r"not empty.*\+0 ~1 -0"):
        deployment.verify()
    assert list(held) == ["plan"]
