"""A value that a module takes from the wrong attribute of its own resource is never assumed to name something."""

import pytest

from tofu_harness import TofuError

MODULE = """
terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}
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
    (tmp_path / "main.tf").write_text(MODULE)
    module = tofu(tmp_path, assume=True)
    with pytest.raises(TofuError) as failure:
        module.apply()
    for name in ("id_of_a_resource", "id_of_a_data_source", "name_of_another_kind"):
        assert name in failure.value.output
    assert [each.subject for each in module.assumptions if each.kind == "existing"] == ["group 'auditors'"]
