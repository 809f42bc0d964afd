"""`init` writes a check's assumptions down. From then on they are used, and nothing more is invented."""

import json
import shutil

import pytest
import yaml
from jsonschema import Draft7Validator

from assumed import assumed, contents_of, copy_of, failure_of, init, replace_in
from fake_databricks import SetupError
from reports import report_of
from support import SCHEMA, check, command, module, write

CLOUDS = ("aws", "azure", "gcp")
FOLDER = ".tofu-harness"


@pytest.fixture(scope="module")
def initialised(tmp_path_factory):
    """A folder with the three modules, after `init` of each. No test changes it."""
    folder = tmp_path_factory.mktemp("initialised")
    for cloud in CLOUDS:
        copy_of(cloud, folder)
        init(cloud, cwd=folder)
    return folder


def test_the_files_are_enough_for_a_strict_check_and_for_pytest(initialised, tmp_path):
    before = contents_of(initialised)
    names = ["providers.hcl", "test_aws.py", "variables.tfvars", "workspace.schema.json", "workspace.yaml"]
    assert sorted(contents_of(initialised / "aws" / FOLDER)) == names
    variables = (initialised / "aws" / FOLDER / "variables.tfvars").read_text()
    assert "# The team that owns the landing zone.\n" in variables and 'team = "harbour"' in variables
    for cloud in CLOUDS:
        folder = initialised / cloud / FOLDER
        workspace = yaml.safe_load((folder / "workspace.yaml").read_text())
        Draft7Validator(json.loads((folder / "workspace.schema.json").read_text())).validate(workspace)
        assert workspace["cloud"] == cloud

    report = report_of(*CLOUDS, "--each", "--strict", cwd=initialised)
    assert {each["kind"] for each in report["assumptions"]} == {"file", "stand-in", "provisioner"}
    assert contents_of(initialised) == before

    moved = shutil.copytree(initialised, tmp_path / "moved")
    done = command("pytest", "-q", "-W", "error", *(moved / cloud / FOLDER for cloud in CLOUDS), cwd=tmp_path)
    assert done.returncode == 0 and "3 passed" in done.stdout and "finding" not in done.stdout, done.output


def test_what_is_taken_out_is_not_invented_again_and_no_edit_is_overwritten(initialised, tmp_path):
    aws = shutil.copytree(initialised / "aws", tmp_path / "aws")
    replace_in(aws / FOLDER / "workspace.yaml", "/Shared/reports/daily", "/Shared/reports/weekly")
    report = report_of("aws", cwd=tmp_path)
    [finding] = report["findings"]
    assert "/Shared/reports/daily" in finding["message"] and assumed(report, "existing") == {}

    write(aws, {"more.tf": 'variable "project" {}\nresource "google_storage_bucket" "b" { project = var.project }'})
    done = check("aws", cwd=tmp_path)
    assert done.returncode == 2 and "aws has 2 obstacles" in done.stderr, done.output
    for text in ("hashicorp/google", "required variable: project.", "`tofu-harness init aws`", "--assume"):
        assert text in done.stderr

    (aws / FOLDER / "test_aws.py").write_text("# Mine.\n")
    before = contents_of(aws)
    said = init("aws", cwd=tmp_path)
    assert contents_of(aws) == before and "Wrote" not in said
    for lacking in ('project = "', 'stand_in = ["hashicorp/google"]', "path: /Shared/reports/daily"):
        assert lacking in said
    assert "harbour" not in said


def test_text_stays_text_and_secrets_stay_out(tmp_path):
    hostile = r"a\"b $${file(\"x\")} %%{if} \\ #: {x}, [y] \u0085 \u2028 \n evil = 1\r- z"
    blocks = f"""
        variable "note" {{ description = "{hostile}" }}
        variable "comment" {{}}
        variable "client_secret" {{}}
        variable "pin" {{ sensitive = true }}
        variable "database" {{ type = object({{ host = string, password = string }}) }}
        variable "own" {{ sensitive = true }}
        data "template_file" "t" {{ template = "The password is ${{var.own}}." }}
        resource "aws_instance" "i" {{ user_data = trimspace(data.template_file.t.rendered) }}
        variable "jdbc" {{}}
        variable "auth" {{}}
        variable "from_environment" {{}}
        variable "port" {{ type = number }}
        resource "aws_s3_bucket" "b" {{ name = "{hostile}" }}
        resource "databricks_schema" "s" {{
          catalog_name = "main"
          name         = "s"
          comment      = "${{var.comment}} ${{aws_s3_bucket.b.arn}}"
          lifecycle {{
            precondition {{
              condition     = var.comment == "$${{x}} \\"%%{{y}}\\"\\n\\\\" && var.port == 8080
              error_message = "The given values have changed."
            }}
          }}
        }}
        resource "databricks_grant" "g" {{
          for_each   = toset(["{hostile}", "no", "1e3", "2024-01-01"])
          schema     = databricks_schema.s.id
          principal  = each.key
          privileges = ["USE_SCHEMA"]
        }}
    """
    name = 'it\'s """ {odd}'
    module(tmp_path / name, blocks)
    write(tmp_path, {"real.tfvars": 'pin = "hunter1"\ndatabase = { host = "db", password = "hunter2" }\nport = 8080'})
    write(tmp_path / name, {"terraform.tfvars": 'own = "hunter7"'})
    given = ("--var", 'comment=${x} "%{y}"\n\\', "--var", "client_secret=hunter3", "--var-file", "real.tfvars")
    given += ("--var", "jdbc=postgres://me:hunter5@db.invalid", "--var", f"auth=hunter6 dapi{'0' * 32}")
    said = init(name, *given, cwd=tmp_path, TF_VAR_from_environment="hunter4")

    written = contents_of(tmp_path / name / FOLDER)
    assert not [file for file, content in written.items() if b"hunter" in content] and "hunter" not in said
    assert "not written: client_secret, pin, database, jdbc, auth." in said
    compile(written["test_it_s_odd.py"], "test", "exec")
    report_of(name, "--strict", "--expect", "+5 ~0 -0", cwd=tmp_path)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("providers.hcl", "stand_in = [", "providers.hcl"),
        ("providers.hcl", b"\xff\xfe", "providers.hcl"),
        ("providers.hcl", "stand_ins = []", "stand_ins"),
        ("providers.hcl", "stand_in = [aws]", "providers.hcl:1: stand_in must be written out"),
        ("providers.hcl", "stand_in = 1", "stand_in"),
        ("providers.hcl", 'stand_in = ["databricks/databricks"]', "nothing can stand in for it"),
        ("providers.hcl", 'stand_in = ["a b/c/d/e"]', "providers.hcl"),
        ("providers.hcl", "callers {}", "with an equals sign"),
        ("providers.hcl", 'callers = { "a b" = "account" }', "providers.hcl"),
        ("providers.hcl", 'leave_out_provisioners = "no"', "leave_out_provisioners"),
        ("providers.hcl/x", "", "providers.hcl"),
        ("variables.tfvars", "team = ", "variables.tfvars"),
        ("workspace.yaml", "existing: [", "workspace.yaml"),
        ("workspace.yaml", "existing: {clustres: [{}]}", "workspace.yaml"),
    ],
)
def test_a_broken_file_is_named(tofu, tmp_path, file, content, message):
    write(module(tmp_path, SCHEMA, 'variable "team" {}'), {f"{FOLDER}/{file}": content})
    with pytest.raises(SetupError, match=message):
        tofu(tmp_path)


def test_a_folder_that_cannot_be_written_is_an_error(tmp_path):
    # A file in its place stops even root, which a folder's mode would not.
    write(module(tmp_path / "m", SCHEMA), {FOLDER: ""})
    assert f"m/{FOLDER}" in init("m", cwd=tmp_path, code=2)


def test_a_failed_check_still_leaves_the_files_to_correct(tmp_path):
    module(tmp_path / "m", SCHEMA, 'variable "layout" {}\nlocals { text = file("${var.layout}.txt") }')
    write(tmp_path, {"w.yaml": "users: [ann@example.com]"})
    said = init("m", "--workspace", "w.yaml", cwd=tmp_path, code=1)
    assert "The check stopped early" in said and "The files do not record --workspace=w.yaml." in said
    assert f"Set it in m/{FOLDER}/variables.tfvars." in failure_of(report_of("m", cwd=tmp_path, code=1))


def test_a_slip_is_not_written_down(tmp_path):
    made = 'resource "databricks_catalog" "c" {\nname = "sales_reports"\ndepends_on = [data.databricks_catalog.c]\n}'
    module(tmp_path / "m", made, 'data "databricks_catalog" "c" { name = "sale_reports" }')
    assert "assumed-name-is-own" in init("m", cwd=tmp_path, code=1)
    assert "sale_reports" in failure_of(report_of("m", cwd=tmp_path, code=1))


GRANT = """
    variable "reader" {}
    resource "databricks_grant" "g" {
      catalog    = "sales"
      principal  = var.reader
      privileges = ["USE_CATALOG"]
    }
"""
WRITTEN = {
    f"{FOLDER}/variables.tfvars": 'reader = "analysts"',
    f"{FOLDER}/workspace.yaml": "existing: {catalogs: [{name: sales}], account.groups: [{displayName: analysts}]}",
}


@pytest.mark.fake_workspace(strict=True, existing={"catalogs": [{"name": "finance"}]})
def test_the_fixture_joins_the_folder_to_the_tests_marker(tofu, client, tmp_path):
    tofu(write(module(tmp_path, GRANT), WRITTEN)).apply()
    assert {"sales", "finance"} < {each.name for each in client.catalogs.list()}
    assert "analysts" in [each.principal for each in client.grants.get("catalog", "sales").privilege_assignments]


def test_the_fixture_only_adds_to_a_fake_that_is_in_use(tofu, client, tmp_path):
    client.catalogs.create("made_by_the_test")
    tofu(write(module(tmp_path / "m", GRANT), WRITTEN)).apply()
    assert {"sales", "made_by_the_test"} < {each.name for each in client.catalogs.list()}

    write(module(tmp_path / "azure", SCHEMA), {f"{FOLDER}/workspace.yaml": "cloud: azure"})
    with pytest.raises(SetupError, match="sets `cloud`, which cannot change once the fake is in use"):
        tofu(tmp_path / "azure")


def test_the_fixture_keeps_what_the_test_has_set_up_without_a_call(tofu, fake_workspace, tmp_path):
    fake_workspace.workspace.add_existing({"catalogs": [{"name": "added_by_the_test"}]})
    tofu(write(module(tmp_path, GRANT), WRITTEN))
    assert {"sales", "added_by_the_test"} < {each.name for each in fake_workspace.client().catalogs.list()}


def test_the_fixture_sets_the_cloud_after_a_client_has_been_made(tofu, client, tmp_path):
    tofu(write(module(tmp_path, SCHEMA), {f"{FOLDER}/workspace.yaml": "cloud: azure"}))
    assert "Standard_DS3_v2" in [each.node_type_id for each in client.clusters.list_node_types().node_types]


@pytest.mark.parametrize("arguments", [("plan",), ("apply", "--mode", "amend")])
def test_a_deployment_never_uses_the_folder(cli, initialised, arguments):
    done = cli.run("tofu-harness", arguments[0], initialised / "gcp", *arguments[1:])
    assert done.exit_code == 2, done.output
    assert "the provider hashicorp/google" in done.output and "required variable: project" in done.output
