"""The report's privileges, for the kinds of resource that only the official provider has."""

from checkouts import reported
from support import module

BOTH = """
resource "databricks_group" "team" { display_name = "team" }
resource "databricks_service_principal" "robot" {
  display_name         = "robot"
  allow_cluster_create = %s
}
resource "databricks_secret_scope" "keys" { name = "keys" }
resource "databricks_cluster_policy" "small" {
  name       = "small"
  definition = "{}"
}
"""
BEFORE = """
resource "databricks_secret_acl" "a" {
  scope      = databricks_secret_scope.keys.name
  principal  = databricks_group.team.display_name
  permission = "READ"
}
"""
AFTER = """
resource "databricks_group_member" "m" {
  group_id  = databricks_group.team.id
  member_id = databricks_service_principal.robot.id
}
resource "databricks_permissions" "p" {
  cluster_policy_id = databricks_cluster_policy.small.id
  access_control {
    group_name       = databricks_group.team.display_name
    permission_level = "CAN_USE"
  }
}
"""


def test_memberships_entitlements_and_acls(tmp_path):
    report = reported(module(tmp_path / "a", BOTH % "false", BEFORE), module(tmp_path / "b", BOTH % "true", AFTER))

    changes = [step["privileges"] for step in report["steps"] if step["name"] == "apply"][1]
    assert [(each["principal"].split()[0], each["change"], *each["privileges"], each["on"]) for each in changes] == [
        ("robot", "gains", "MEMBER", "group 'team'"),
        ("robot", "gains", "allow-cluster-create", "the workspace"),
        ("team", "gains", "CAN_USE", "cluster policy 'small'"),
        ("team", "loses", "READ", "secret scope 'keys'"),
    ]
