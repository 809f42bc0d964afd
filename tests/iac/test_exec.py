"""These tests run `tofu-harness exec` and `setup`."""

import pytest

from support import SCHEMA, command, module, write
from tofu_harness.provider.choice import choose_provider

TEST = """
    run "creates" {
      assert {
        condition     = databricks_schema.s.id == "%s"
        error_message = "wrong id"
      }
    }"""


def test_tofu_test_passes_and_fails(tmp_path):
    module(tmp_path, SCHEMA)
    for wanted, code, summary in (("main.s", 0, "1 passed, 0 failed"), ("other", 1, "0 passed, 1 failed")):
        write(tmp_path, {"a.tftest.hcl": TEST % wanted})
        done = command("tofu-harness", "exec", "--", "tofu", "test", "-no-color", cwd=tmp_path)
        assert done.returncode == code and summary in done.stdout, done.output


def test_a_script_can_run_tofu_in_another_folder(tmp_path):
    blocks = """
        resource "random_id" "r" { byte_length = 4 }
        resource "databricks_workspace_file" "f" {
          path   = "/Shared/${random_id.r.hex}"
          source = "data.txt"
        }"""
    write(module(tmp_path / "my module", blocks), {"data.txt": "x"})
    script = "cd 'my module' && tofu init && cd .. && tofu -chdir='my module' apply -auto-approve -no-color"
    done = command("tofu-harness", "exec", "sh", "-c", script, cwd=tmp_path)
    assert done.returncode == 0 and "2 added" in done.stdout, done.output


def test_setup_says_what_will_run():
    done = command("tofu-harness", "setup")
    assert done.returncode == 0 and "OpenTofu" in done.stdout and str(choose_provider(None, None)) in done.stdout


def test_the_shim_adds_nothing_to_what_tofu_prints(workspace_cli):
    through_shim = workspace_cli.run("tofu", "version")
    direct = workspace_cli.run(workspace_cli.tool.path, "version")
    assert through_shim == direct and direct.stdout.startswith("OpenTofu")


@pytest.mark.parametrize(
    ("backend", "flag"), [("", ""), ("", "-state=elsewhere"), ('backend "local" { path = "elsewhere" }', "")]
)
def test_a_type_may_be_only_in_a_child_in_the_state_or_in_a_saved_plan(tmp_path, backend, flag):
    module(tmp_path / "child", SCHEMA)
    root = module(tmp_path / "root", f"terraform {{\n{backend}\n}}")
    write(root, {"child.tf": 'module "child" { source = "../child" }'})
    script = f"""
        tofu init && tofu plan {flag} -out=saved && rm -r child.tf ../child &&
        tofu apply {flag} -no-color saved && tofu apply {flag} -no-color -auto-approve"""
    done = command("tofu-harness", "exec", "sh", "-c", script, cwd=root)
    assert done.returncode == 0 and "1 added" in done.stdout and "1 destroyed" in done.stdout, done.output
