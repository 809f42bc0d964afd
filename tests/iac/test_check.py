"""`tofu-harness check`, as an installed command."""

import json
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from support import SCHEMA, check, module, write
from tofu_harness.check.leftovers import held_by
from tofu_harness.cli import main
from tofu_harness.provider.choice import choose_provider

PROVIDER = choose_provider(None, None)
SITES = ("fixtures/sites/v1", "fixtures/sites/v2")


def test_two_versions_with_builds_pass(tmp_path):
    done = check(
        *SITES,
        *("--expect", "+12 ~0 -0", "--expect", "+0 ~2 -0", "--build", "--json", "--junit", tmp_path / "out.xml"),
        *("--workspace", "fixtures/workspaces/dbt-succeeds.yaml"),
    )
    assert done.returncode == 0, done.output
    report = json.loads(done.stdout)
    assert [step["name"] for step in report["steps"]] == ["init", "plan", "apply", "re-plan", "build"] * 2 + ["destroy"]
    assert report["ok"] and report["provider"] == str(PROVIDER) and str(PROVIDER) in done.stderr.splitlines()[-1]
    assert [step["counts"] for step in report["steps"] if "counts" in step] == ["+12 ~0 -0", "+0 ~2 -0"]
    assert "Done. PASS=1" in done.stderr and "SUCCESS after 1m06s" in done.stderr
    assert report["steps"][-1]["leftovers"] == []
    suite = ElementTree.parse(tmp_path / "out.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("11", "0")


def test_a_failed_build_exits_1_with_dbts_output_and_still_destroys(tmp_path):
    done = check(
        *SITES, "--build", "--workspace", "fixtures/workspaces/dbt-fails.yaml", "--junit", tmp_path / "out.xml"
    )
    assert done.returncode == 1
    for text in ("Command 'dbt build' returned non-zero", "| [UNRESOLVED_COLUMN", "ERROR=1", "-12, all gone"):
        assert text in done.stdout
    assert SITES[1] not in done.stdout
    assert "UNRESOLVED_COLUMN" in ElementTree.parse(tmp_path / "out.xml").find(".//failure").text


def test_a_wrong_expectation_names_each_address_and_attribute():
    done = check(*SITES, "--expect", "+12 ~0 -0", "--expect", "+0 ~0 -0")
    assert done.returncode == 1
    for text in ("expected +0 ~0 -0", "tag_assignment.schema (update)", "tag_assignment.table (update)", "tag_value:"):
        assert text in done.stdout


def test_a_resource_that_is_not_served_is_named(tmp_path):
    policy = """
        resource "databricks_account_federation_policy" "p" {
          policy_id   = "with/slash"
          oidc_policy = { issuer = "https://issuer.invalid" }
        }"""
    done = check(module(tmp_path, policy))
    assert done.returncode == 1
    if PROVIDER.kind == "builtin":
        assert "does not have databricks_account_federation_policy" in done.stdout
    else:
        assert "does not serve a federation policy whose id has a slash" in done.stdout


def test_a_statement_that_is_not_served_is_named(tmp_path):
    table = """
        variable "warehouse_id" {}
        resource "databricks_sql_table" "t" {
          catalog_name       = "main"
          schema_name        = "default"
          name               = "t"
          table_type         = "MANAGED"
          data_source_format = "HUDI"
          warehouse_id       = var.warehouse_id
        }"""
    done = check(module(tmp_path, table))
    assert done.returncode == 1 and "does not serve tables in the format HUDI" in done.stdout


def test_a_plan_that_never_settles_fails(tmp_path):
    tasks = "".join(
        f'task {{\n task_key = "{key}"\n notebook_task {{\n notebook_path = "/n"\n }}\n}}\n' for key in "ba"
    )
    done = check(module(tmp_path, f'resource "databricks_job" "j" {{\n{tasks}}}'))
    assert done.returncode == 1
    assert "the plan after the apply is not empty" in done.stdout and 'task[0].task_key: "a" -> "b"' in done.stdout


def test_parent_folders_are_listed_and_prevent_destroy_does_not_stop_it(tmp_path):
    file = """
        resource "databricks_workspace_file" "f" {
          path           = "/Shared/parent/f"
          content_base64 = "eA=="
          lifecycle {
            prevent_destroy = true
          }
        }"""
    done = check(module(tmp_path, file))
    assert done.returncode == 0 and "never in the state: directory /Shared/parent" in done.stdout


def test_an_object_that_outlives_the_destroy_fails(tmp_path):
    # The provider takes a 404 for "already gone".
    write(tmp_path, {"w.yaml": "faults: [{route: DELETE unity-catalog/schemas/*, status: 404}]"})
    done = check(module(tmp_path, SCHEMA), "--workspace", tmp_path / "w.yaml")
    assert done.returncode == 1 and "outlived the destroy" in done.stdout and "schema main.s" in done.stdout


def test_a_fault_that_never_fires_fails(tmp_path):
    write(tmp_path, {"w.yaml": "faults: [{route: POST jobs/run-now, status: 500}]"})
    done = check(module(tmp_path, SCHEMA), "--workspace", tmp_path / "w.yaml")
    assert done.returncode == 1 and "'POST jobs/run-now' never fired" in done.stdout


def test_build_with_no_job_fails(tmp_path):
    done = check(module(tmp_path, SCHEMA), "--build")
    assert done.returncode == 1 and "the state holds no job" in done.stdout


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({}, ["absent"], "absent: no such file or folder"),
        ({"m/notes.txt": ""}, ["m"], "holds no .tf"),
        ({"m/main.tf": 'resource "a" {\n  b = \n'}, ["m"], "m/main.tf:"),
        ({"m/main.tf.json": "{"}, ["m"], "broken JSON"),
        ({"m/main.tf": "nonsense {}\n"}, ["m"], "cannot load this module"),
        ({"m/main.tf": "x = 1".encode("utf-16")}, ["m"], "not UTF-8"),
        ({"m/main.tf": "", "w.yaml": "scrips: []"}, ["m", "--workspace", "w.yaml"], "did you mean 'scripts'"),
        ({"m/main.tf": ""}, ["m", "--expect", "two"], "is not a plan's counts"),
        ({"m/main.tf": ""}, ["m", "m", "--expect", "+0 ~0 -0"], "one --expect for each PATH"),
        ({"m/main.tf": ""}, ["m", "--var", "a=b"], "no PATH declares"),
        ({"m/main.tf": 'variable "needed" {}'}, ["m"], "No value for required variable"),
        ({"m/main.tf": ""}, ["m", "--tofu", "absent-tofu"], "no such program"),
        ({"m/main.tf": ""}, ["m", "--provider", "oficial"], "--provider takes"),
        ({"m/main.tf": ""}, ["m", "--junit", "absent/out.xml"], "its folder does not exist"),
    ],
)
def test_bad_input_exits_2_with_one_message(tmp_path, files, arguments, message):
    done = check(*arguments, cwd=write(tmp_path, files))
    assert done.returncode == 2 and message in done.stderr, done.output


@pytest.mark.parametrize("items_of_a_job", [[], [("job", "a name that the fake never held")]])
def test_all_gone_is_said_only_of_what_was_looked_for(tmp_path, monkeypatch, items_of_a_job):
    """The check is made to forget how to find a job, which stands for any type that it cannot look for."""

    def all_but_jobs(resource):
        return items_of_a_job if resource.type == "databricks_job" else held_by(resource)

    monkeypatch.setattr("tofu_harness.check.inventory.held_by", all_but_jobs)
    module(tmp_path, SCHEMA, 'resource "databricks_job" "j" {}', 'resource "terraform_data" "d" {}')
    destroy = json.loads(CliRunner().invoke(main, ["check", str(tmp_path), "--json"]).stdout)["steps"][-1]
    assert destroy["summary"] == "-3: 2 gone, 1 not looked for"
    assert destroy["not_looked_for"] == ["databricks_job"] and "databricks_job" in destroy["details"][0]


def test_a_check_has_what_a_real_workspace_starts_with(tmp_path):
    blocks = [f'data "databricks_catalog" "{name}" {{ name = "{name}" }}' for name in ("system", "hive_metastore")]
    done = check(module(tmp_path, *blocks))
    assert done.returncode == 0, done.output
