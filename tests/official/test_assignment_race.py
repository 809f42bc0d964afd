"""A root credential that does not wait for its workspace's assignment ends the same way, whichever comes first."""

import pytest

from tofu_harness import TofuError

MODULE = """
terraform {
  required_providers {
    databricks = { source = "databricks/databricks" }
  }
}
provider "databricks" { host = "https://dev.cloud.databricks.com" }
variable "workspace_ids" { default = [] }

resource "databricks_metastore" "this" {
  name          = "primary"
  storage_root  = "s3://primary"
  force_destroy = true
}
resource "databricks_metastore_assignment" "this" {
  count        = length(var.workspace_ids)
  workspace_id = var.workspace_ids[count.index]
  metastore_id = databricks_metastore.this.id
}
resource "databricks_metastore_data_access" "root" {
  metastore_id = databricks_metastore.this.id
  name         = "root"
  is_default   = true
  aws_iam_role { role_arn = "arn:aws:iam::123456789012:role/root" }
  DEPENDENCY
}
"""
ASSIGNMENT = "unity-catalog/workspaces/*/metastore"
CREDENTIALS = "unity-catalog/storage-credentials"


def opened(tofu, tmp_path, dependency=""):
    (tmp_path / "main.tf").write_text(MODULE.replace("DEPENDENCY", dependency))
    return tofu(tmp_path, assume=True)


@pytest.mark.parametrize(
    ("late_routes", "creations"),
    [
        ([f"PUT {ASSIGNMENT}", f"DELETE {ASSIGNMENT}"], 2),
        ([f"POST {CREDENTIALS}", f"DELETE {CREDENTIALS}/*"], 1),
    ],
)
def test_either_order_passes_with_a_finding(tofu, fake_workspace, tmp_path, late_routes, creations):
    module = opened(tofu, tmp_path)
    for route in late_routes:
        fake_workspace.faults.add(route=route, status=429, retry_after=1)
    module.apply()
    module.destroy()
    assert module.state() == {}
    assert [call.status for call in fake_workspace.journal.calls(f"POST {CREDENTIALS}")].count(200) == creations
    assert [finding.rule for finding in fake_workspace.findings] == ["dependency-missing"]


def test_a_check_lists_what_the_lost_race_has_left_and_passes(workspace_cli, tmp_path):
    (tmp_path / "main.tf").write_text(MODULE.replace("DEPENDENCY", ""))
    (tmp_path / "late.yaml").write_text(f"faults: [{{route: PUT {ASSIGNMENT}, status: 429, retry_after: 1}}]")
    done = workspace_cli.run("tofu-harness", "check", "--assume", "--workspace", "late.yaml", ".")
    assert done.exit_code == 0, done.output
    assert "left behind, and never in the state: storage_credential root" in done.output


def test_a_destroy_that_no_order_would_mend_still_fails(tofu, fake_workspace, tmp_path):
    module = opened(tofu, tmp_path, "depends_on = [databricks_metastore_assignment.this]")
    module.apply()
    assert fake_workspace.findings == []
    with pytest.raises(TofuError, match="root credential"):
        module.destroy()
