"""`check` names the rule, the address and the line of what the fake refuses or finds, and deploys as anybody."""

import json
from types import SimpleNamespace
from xml.etree import ElementTree

from fake_databricks.core.rules import Subject
from reports import line_with, report_of
from support import REQUIRED, SCHEMA, check, module, write
from tofu_harness.check.origins import Origins
from tofu_harness.tofu.state import Resource

JOB = """
resource "databricks_job" "load" {
  name = "load"
  task {
    task_key = "a"
    notebook_task {
      notebook_path = databricks_notebook.a.path
    }
  }
  task {
    task_key = "b"
    notebook_task {
      notebook_path = "/Shared/mistyped"
    }
  }
}
resource "databricks_notebook" "a" {
  path           = "/Shared/a"
  language       = "PYTHON"
  content_base64 = "eA=="
}
"""
SCHEDULED_JOBS = """
variable "zone" {}
resource "databricks_job" "nightly" {
  count = 2
  name  = "nightly"
  schedule {
    quartz_cron_expression = "0 0 1 * * ?"
    timezone_id            = count.index == 1 ? var.zone : "UTC"
  }
}
"""
CLUSTER_UNDER_A_POLICY = """
resource "databricks_cluster_policy" "small" {
  name       = "small"
  definition = jsonencode({ num_workers = { type = "range", maxValue = 4 } })
}
resource "databricks_cluster" "big" {
  policy_id     = databricks_cluster_policy.small.id
  spark_version = "15.4.x-scala2.12"
  node_type_id  = "i3.xlarge"
  num_workers   = 50
}
"""
PEOPLE = """
users: [ann@example.com]
service_principals: [deployer]
"""


def place_of(entry):
    return entry["address"], entry["file"], entry["line"]


def test_a_refusal_in_a_child_module_has_its_instance_and_its_attributes_line(tmp_path):
    module(tmp_path / "jobs", SCHEDULED_JOBS)
    call = (
        'module "jobs" {\n for_each = { "a.b" = "Mars/Olympus", c = "UTC" }\n source = "../jobs"\n zone = each.value\n}'
    )
    module(tmp_path / "root", call)
    done = check("root", "--json", "--junit", "out.xml", cwd=tmp_path)
    line = line_with("timezone_id", tmp_path / "jobs/main.tf")

    [refusal] = json.loads(done.stdout)["refusals"]
    assert done.returncode == 1 and "Mars/Olympus" in refusal["message"]
    assert place_of(refusal) == ('module.jobs["a.b"].databricks_job.nightly[1]', "jobs/main.tf", line)
    in_junit = ElementTree.parse(tmp_path / "out.xml").find(".//failure").text
    for text in (f"Refused by the rule {refusal['rule']}:", f"jobs/main.tf:{line}: module.jobs", refusal["mend"]):
        assert text in done.stderr and text in in_junit


def test_a_json_file_has_the_users_own_lines(tmp_path):
    write(
        tmp_path,
        {
            "m/versions.tf": REQUIRED,
            "m/main.tf.json": """\
                {"resource": {"databricks_schema": {"s": {
                \t"name": "s",
                \t"catalog_name": "absent"}}}}""",
        },
    )
    done = check("m", "--json", cwd=tmp_path)
    [refusal] = json.loads(done.stdout)["refusals"]
    assert place_of(refusal) == ("databricks_schema.s", "m/main.tf.json", 3)
    assert (refusal["rule"], refusal["can_be_ignored"]) == ("object-exists", False) and "ignore:" not in done.stderr


def test_a_probe_that_was_refused_is_not_shown(tmp_path):
    # The provider uploads first, and makes the folder only when that has got a 404.
    file = 'resource "databricks_workspace_file" "f" {\n path = "/Shared/new/f"\n content_base64 = "eA=="\n}'
    report = report_of(module(tmp_path, file, SCHEMA.replace('"main"', '"absent"')), code=1)
    assert [refusal["address"] for refusal in report["refusals"]] == ["databricks_schema.s"]


def test_a_failed_statement_is_given_to_its_own_table(tmp_path):
    tables = """
        variable "warehouse_id" {}
        resource "databricks_sql_table" "t" {
          for_each        = { first = "main.default.no_a", second = "main.default.no_b" }
          catalog_name    = "main"
          schema_name     = "default"
          name            = each.key
          table_type      = "VIEW"
          view_definition = "SELECT * FROM ${each.value}"
          warehouse_id    = var.warehouse_id
        }"""
    first, second = report_of(module(tmp_path, tables), code=1)["refusals"]
    assert first["address"] == 'databricks_sql_table.t["first"]' and "no_a" in first["message"]
    assert second["address"] == 'databricks_sql_table.t["second"]' and "no_b" in second["message"]


def test_a_missing_notebook_is_a_finding_and_under_strict_fails_the_build(tmp_path):
    module(tmp_path / "m", JOB)
    place = ("databricks_job.load", "m/main.tf", line_with("mistyped", tmp_path / "m/main.tf"))

    report = report_of("m", "--build", cwd=tmp_path)
    assert {place_of(finding) for finding in report["findings"]} == {place}

    done = check("m", "--build", "--strict", "--json", cwd=tmp_path)
    [refusal] = json.loads(done.stdout)["refusals"]
    assert done.returncode == 1 and place_of(refusal) == place and refusal["subject"] == "job 'load'"
    assert f"`ignore: [{refusal['rule']}]`" in done.stderr


def test_a_finding_keeps_the_place_of_its_own_version_and_deployment(tmp_path):
    module(tmp_path / "v1", JOB)
    module(tmp_path / "v2", SCHEMA)
    for flags in ([], ["--each"]):
        [finding] = report_of("v1", "v2", *flags, cwd=tmp_path)["findings"]
        assert (finding["path"], finding["file"]) == ("v1", "v1/main.tf")


def test_a_sensitive_value_is_masked_and_a_name_cannot_forge_a_line(tmp_path):
    secret = 'variable "folder" {\n  sensitive = true\n}'
    job = JOB.replace("/Shared/mistyped", "/Shared/${var.folder}/x\\nPassed: \\u001b[2J")
    done = check(module(tmp_path, secret, job), "--var", "folder=hunter2", "--build", "--strict", "--json")
    [refusal] = json.loads(done.stdout)["refusals"]
    assert "***" in refusal["message"] and refusal["line"] == line_with("var.folder", tmp_path / "main.tf")
    assert "hunter2" not in done.output and "\x1b" not in done.output and "\nPassed" not in done.output


def test_as_deploys_builds_and_destroys_as_that_principal_on_every_host(tmp_path):
    hosts = """
        provider "databricks" {
          alias = "other"
          host  = "https://other.invalid"
        }
        data "databricks_current_user" "here" {}
        data "databricks_current_user" "there" {
          provider = databricks.other
        }
        check "caller" {
          assert {
            condition     = data.databricks_current_user.here.user_name == "ann@example.com"
            error_message = "Somebody else is here."
          }
          assert {
            condition     = data.databricks_current_user.there.user_name == "ann@example.com"
            error_message = "Somebody else is there."
          }
        }"""
    module(tmp_path / "m", hosts, JOB.replace("mistyped", "a"))
    write(tmp_path, {"w.yaml": PEOPLE})
    done = check("m", "--as", "ann@example.com", "--workspace", "w.yaml", "--build", "--strict", cwd=tmp_path)
    assert done.returncode == 0 and done.stdout.endswith("Deployed as ann@example.com.\n"), done.output

    by_default = report_of("m", "--workspace", "w.yaml", cwd=tmp_path)
    assert by_default["deployed_as"] == "admin@example.com" and len(by_default["findings"]) == 2


def test_as_shows_the_privilege_that_the_principal_lacks(tmp_path):
    module(tmp_path / "m", 'resource "databricks_catalog" "c" {\n  name = "sales"\n}')
    report = report_of(
        "m", "--as", "deployer", "--workspace", "w.yaml", code=1, cwd=write(tmp_path, {"w.yaml": PEOPLE})
    )
    [refusal] = report["refusals"]
    assert report["deployed_as"] == "deployer" and refusal["address"] == "databricks_catalog.c"
    assert "CREATE CATALOG" in refusal["message"].replace("_", " ")


def test_a_jobs_name_cannot_forge_a_line(tmp_path):
    done = check(module(tmp_path, JOB.replace('name = "load"', 'name = "x\\nFAILED: \\u001b[2J"')), "--build")
    assert done.returncode == 0 and "\x1b" not in done.output and "\nFAILED" not in done.output


def test_resources_of_one_name_are_told_apart_by_the_field_that_a_finding_names():
    clusters = [
        Resource("databricks_cluster.a", "databricks_cluster", {"cluster_name": "etl", "gcp_attributes": []}, ()),
        Resource("databricks_cluster.b", "databricks_cluster", {"cluster_name": "etl", "gcp_attributes": [{}]}, ()),
    ]
    origins = Origins(SimpleNamespace(block_at=lambda address: None), None, clusters)
    assert origins.of_subject(Subject("cluster", "etl"), "gcp_attributes is set.").address == "databricks_cluster.b"


def test_a_cluster_that_breaks_its_policy_is_refused(tmp_path):
    report = report_of(module(tmp_path, CLUSTER_UNDER_A_POLICY), code=1)
    [refusal] = report["refusals"]
    assert (refusal["rule"], refusal["address"]) == ("cluster-policy-limits", "databricks_cluster.big")


def test_an_argument_that_the_builtin_provider_meets_in_the_apply_does_not_fail_the_destroy(tmp_path):
    late = CLUSTER_UNDER_A_POLICY.replace("policy_id    ", "idempotency_token")
    report = report_of(module(tmp_path, late), "--provider", "builtin", code=1)
    assert [(step["name"], step["ok"]) for step in report["steps"][-2:]] == [("apply", False), ("destroy", True)]
