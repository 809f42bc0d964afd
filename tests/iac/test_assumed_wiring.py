"""Assuming hides no mistake in how a module's blocks are joined to each other."""

import pytest

from tofu_harness import TofuError

SOURCE = """
terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}
"""
WRONG_ATTRIBUTES = """
resource "databricks_catalog" "sales" { name = "sales" }
resource "databricks_group" "readers" { display_name = "readers" }
resource "databricks_schema" "raw" {
  catalog_name = databricks_catalog.sales.name
  name         = "raw"
}
data "databricks_current_user" "me" {}

resource "databricks_grant" "id_of_a_resource" {
  catalog    = "main"
  principal  = databricks_group.readers.id
  privileges = ["USE_CATALOG"]
}
resource "databricks_grant" "id_of_a_data_source" {
  catalog    = "main"
  principal  = data.databricks_current_user.me.id
  privileges = ["USE_CATALOG"]
}
resource "databricks_schema" "name_of_another_kind" {
  catalog_name = databricks_schema.raw.name
  name         = "more"
}
resource "databricks_grant" "right" {
  catalog    = databricks_catalog.sales.name
  principal  = "auditors"
  privileges = ["USE_CATALOG"]
}
"""


def test_each_wrong_attribute_fails_its_resource(tofu, tmp_path):
    (tmp_path / "main.tf").write_text(SOURCE + WRONG_ATTRIBUTES)
    module = tofu(tmp_path, assume=True)
    with pytest.raises(TofuError) as failure:
        module.apply()
    for name in ("id_of_a_resource", "id_of_a_data_source", "name_of_another_kind"):
        assert name in failure.value.output
    assert [each.subject for each in module.assumptions if each.kind == "existing"] == ["group 'auditors'"]


LUCK = """
variable "workspace_url" {}
variable "runner_application_id" {}
provider "databricks" {
  alias = "workspace"
  host  = var.workspace_url
}
resource "databricks_catalog" "sales" {
  provider = databricks.workspace
  name     = "sales"
}
resource "time_sleep" "for_the_catalog" { depends_on = [databricks_catalog.sales] }
resource "databricks_schema" "waits" {
  provider     = databricks.workspace
  depends_on   = [time_sleep.for_the_catalog]
  catalog_name = "sales"
  name         = "raw"
}
resource "databricks_group" "ops" {
  provider     = databricks.workspace
  display_name = "ops"
}
resource "databricks_secret_scope" "forgets_its_provider" {
  depends_on = [databricks_schema.waits]
  name       = "etl"
}
resource "databricks_secret_acl" "lucky" {
  provider   = databricks.workspace
  scope      = databricks_secret_scope.forgets_its_provider.name
  principal  = "ops"
  permission = "READ"
}
resource "databricks_job" "runs_as_another" {
  provider = databricks.workspace
  run_as { service_principal_name = var.runner_application_id }
  task {
    task_key = "load"
    notebook_task { notebook_path = "/Shared/load" }
  }
}
"""


def test_what_worked_only_by_luck_is_a_finding(tofu, fake_workspace, tmp_path):
    (tmp_path / "main.tf").write_text(SOURCE + LUCK)
    tofu(tmp_path, assume=True).apply()
    implied, missing = fake_workspace.findings
    assert implied.rule == "provider-block-implied" and "databricks_secret_scope." in implied.problem
    assert (missing.rule, missing.about.name) == ("dependency-missing", "databricks_secret_acl.lucky")
    assert len(fake_workspace.account.workspaces) == 1


def test_an_error_says_why_its_object_was_not_assumed(tofu, tmp_path):
    (tmp_path / "main.tf").write_text(
        SOURCE
        + """
        resource "databricks_catalog" "sales" { name = "sales" }
        resource "databricks_grant" "orders" {
          table      = "${databricks_catalog.sales.name}.default.orders"
          principal  = "account users"
          privileges = ["SELECT"]
        }
        """
    )
    with pytest.raises(TofuError, match="not assumed to exist, since it would lie in the catalog 'sales'"):
        tofu(tmp_path, assume=True).apply()
