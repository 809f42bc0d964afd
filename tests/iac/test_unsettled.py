"""A plan that is not empty after its apply names its cause, where we know it."""

import pytest

from support import module
from tofu_harness import CheckFailed

LOOP = """resource "databricks_job" "loop" {
  task {
    task_key = "each"
    for_each_task {
      inputs = "[1]"
      task {
        task_key = "one"
        notebook_task { notebook_path = "/Shared/one" }
      }
    }
  }
}"""
GRANTS = """resource "databricks_grants" "NAME" {
  catalog = "main"
  grant {
    principal  = "account users"
    privileges = ["NAME"]
  }
  depends_on = [AFTER]
}"""
CLUSTER_UNDER_A_POLICY = """resource "databricks_cluster_policy" "tagged" {
  name       = "tagged"
  definition = jsonencode({ "custom_tags.team" = { type = "fixed", value = "sales" } })
}
resource "databricks_cluster" "etl" {
  policy_id     = databricks_cluster_policy.tagged.id
  spark_version = "15.4.x-scala2.12"
  node_type_id  = "i3.xlarge"
  num_workers   = 1
}"""


def grants(privilege, after=""):
    return GRANTS.replace("NAME", privilege).replace("AFTER", after)


@pytest.mark.parametrize(
    ("blocks", "hint"),
    [
        ([LOOP], "Inside `for_each_task`"),
        ([CLUSTER_UNDER_A_POLICY], "a policy's fixed values add tags"),
        (
            [grants("BROWSE"), grants("SELECT", after="databricks_grants.BROWSE")],
            "databricks_grants.BROWSE and databricks_grants.SELECT each set the whole list",
        ),
    ],
    ids=["loop", "policy", "grants"],
)
def test_a_known_cause_has_its_hint_and_no_other(tofu, tmp_path, blocks, hint):
    with pytest.raises(CheckFailed, match=hint) as failure:
        tofu(module(tmp_path, *blocks)).apply()
    assert str(failure.value).count("Hint:") == 1


def test_the_loops_hint_is_its_cure(tofu, tmp_path):
    cured = LOOP.replace("notebook_task { ", 'notebook_task {\nsource = "WORKSPACE"\n').replace('one" }', 'one"\n}')
    assert tofu(module(tmp_path, cured)).apply().counts == "+1 ~0 -0"


def test_a_renamed_catalog_is_explained(tofu, tmp_path):
    catalog = 'resource "databricks_catalog" "c" {{ name = "{}" }}'
    deployment = tofu(module(tmp_path / "v1", catalog.format("old")))
    deployment.apply()

    with pytest.raises(CheckFailed, match="Hint: The provider does not rename a databricks_catalog"):
        deployment.use(module(tmp_path / "v2", catalog.format("new"))).apply()
