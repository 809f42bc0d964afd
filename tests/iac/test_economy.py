"""A check runs no tofu command that it does not need, and loses nothing by it."""

import shlex

import pytest

from fake_databricks import SetupError
from support import SCHEMA, check, module
from tofu_harness.tofu.toolchain import find_tofu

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
