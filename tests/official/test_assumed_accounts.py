"""`check --assume` and `init` take modules that work on the account. This needs the official provider."""

import pytest

from assumed import assumed, copy_of, failure_of, init, replace_in, step
from reports import report_of
from support import module

MODULES = {
    "aws-account": ("aws", {"databricks.mws": "account", "databricks.workspace": "workspace"}),
    "azure-account": ("azure", {"databricks.account": "account"}),
    "gcp-account": ("gcp", {}),
}


@pytest.mark.parametrize("name", MODULES)
def test_it_passes_as_it_stands_and_as_written_down(tmp_path, name):
    cloud, callers = MODULES[name]
    copy_of(name, tmp_path)
    report = report_of(name, "--assume", "--strict", cwd=tmp_path)

    assert "official" in report["provider"], "run `make test-official`"
    assert list(assumed(report, "cloud")) == [cloud]
    assert {alias: each["value"] for alias, each in assumed(report, "caller").items()} == callers
    assert assumed(report, "rule") == {}, "the module makes its own external location"

    init(name, cwd=tmp_path)
    written = report_of(name, "--strict", cwd=tmp_path)
    assert step(written, "apply")["summary"] == step(report, "apply")["summary"]
    assert {each["kind"] for each in written["assumptions"]} == {"file", "stand-in"}


def test_a_misspelt_look_up_of_the_modules_own_group_fails(tmp_path):
    folder = copy_of("aws-account", tmp_path)
    replace_in(folder / "main.tf", 'display_name = "platform admins"', 'display_name = "data enginers"')
    [refusal] = report_of("aws-account", "--assume", cwd=tmp_path, code=1)["refusals"]
    assert (refusal["rule"], refusal["address"]) == ("assumed-name-is-own", "data.databricks_group.admins")


def test_a_notebooks_source_is_invented_and_can_be_written_down(tmp_path):
    notebook = 'resource "databricks_notebook" "n" {\n source = var.file\n path = "/Shared/n"\n}'
    module(tmp_path / "m", 'variable "file" {}', notebook)
    init("m", cwd=tmp_path)

    assert step(report_of("m", cwd=tmp_path), "apply")["summary"] == "+1 ~0 -0"
    assert not list((tmp_path / "m").glob("*.py"))


def test_the_name_of_what_is_looked_up_is_not_taken_for_an_id(tmp_path):
    blocks = """
        data "databricks_cluster_policy" "small" { name = "small" }
        resource "databricks_permissions" "use" {
          cluster_policy_id = data.databricks_cluster_policy.small.name
          access_control {
            group_name       = "users"
            permission_level = "CAN_USE"
          }
        }
    """
    module(tmp_path / "m", blocks)
    assert "Cluster policy small does not exist" in failure_of(report_of("m", "--assume", cwd=tmp_path, code=1))
