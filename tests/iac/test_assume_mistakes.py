"""Assuming hides no mistake of a module, and an error says whether an assumed value is behind it."""

import json

import pytest

from assumed import HINT, assumed, failure_of, place_of, step
from fake_databricks import SetupError
from reports import line_with, report_of
from support import REQUIRED, SCHEMA, module, write
from tofu_harness import CheckFailed

MADE = """
resource "databricks_group" "engineers" { display_name = "data_engineers" }
resource "databricks_group" "team" { display_name = "team_a" }
resource "databricks_catalog" "sales" { name = "sales_reports" }
resource "databricks_secret_scope" "keys" { name = "warehouse-keys" }
resource "databricks_notebook" "load" {
  path           = "/Shared/etl/load_orders"
  language       = "PYTHON"
  content_base64 = "eA=="
}
"""
NAMING = """
resource "databricks_grant" "read" {{
  catalog    = databricks_catalog.sales.name
  principal  = "{group}"
  privileges = ["USE_CATALOG"]
}}
resource "databricks_schema" "raw" {{
  catalog_name = "{catalog}"
  name         = "raw"
}}
resource "databricks_secret" "key" {{
  scope        = "{scope}"
  key          = "key"
  string_value = "value"
}}
resource "databricks_job" "load" {{
  name = "load"
  task {{
    task_key = "load"
    notebook_task {{
      notebook_path = "{notebook}"
    }}
  }}
}}
data "databricks_catalog" "looked_up" {{
  name = "{looked_up}"
}}
"""
REWRITTEN = """\
resource "aws_s3_bucket" "{name}" {{
  dynamic "rule" {{
    content {{
      filter {{ prefix = rule.value }}
      dynamic "step" {{
        for_each = [
          1,
        ]
        iterator = day
        content {{
          days = day.value
        }}
      }}
    }}
    for_each = [
      "a",
    ]
  }}
  versioning {{
    enabled = local.{name}
  }}
}}
"""


def test_a_slip_for_a_name_that_the_module_makes_fails_at_its_line(tmp_path):
    slips = {
        "group": "data_enginers",
        "catalog": "sales_reprots",
        "scope": "warehouse_keys",
        "notebook": "/Shared/etl/load_order",
        "looked_up": "sale_reports",
    }
    module(tmp_path / "m", MADE, NAMING.format(**slips))
    report = report_of("m", "--assume", cwd=tmp_path, code=1)

    assert {each["rule"] for each in report["refusals"]} == {"assumed-name-is-own"}
    lines = sorted(line_with(f'"{slip}"', tmp_path / "m/main.tf") for slip in slips.values())
    assert [(each["file"], each["line"]) for each in report["refusals"]] == [("m/main.tf", line) for line in lines]
    assert "the module itself makes 'data_engineers'" in report["refusals"][0]["message"]
    assert HINT not in failure_of(report) and assumed(report, "existing") == {}


def test_another_name_is_taken_to_exist_unless_an_earlier_version_made_it(tmp_path):
    others = {"group": "team_b", "catalog": "finance", "scope": "vault", "notebook": "/Shared/etl/load_stock"}
    naming = NAMING.format(**others, looked_up="archive")
    module(tmp_path / "v1", MADE, naming)
    # The second version drops a group, and gives the grant to it.
    without_team = MADE.replace('resource "databricks_group" "team"', "#")
    late_grant = 'depends_on = [databricks_secret.key]\n  principal = "team_a"'
    module(tmp_path / "v2", without_team, naming)
    module(tmp_path / "v3", without_team, naming.replace('principal  = "team_b"', late_grant))
    report = report_of("v1", "v2", "v3", "--assume", "--strict", cwd=tmp_path, code=1)

    assert {each["path"] for each in report["steps"] if not each["ok"]} == {"v3"} and "team_a" in failure_of(report)
    assert list(assumed(report, "existing")) == [
        "catalog 'archive'",
        "catalog 'finance'",
        "group 'team_b'",
        "notebook '/Shared/etl/load_stock'",
        "secret scope 'vault'",
    ]


def test_what_the_module_makes_is_not_there_before_it_is_made(tofu, tmp_path):
    too_early = 'data "databricks_catalog" "sales" { name = "sales_reports" }'
    with pytest.raises(CheckFailed, match="sales_reports"):
        tofu(module(tmp_path, MADE, too_early), assume=True).apply()


def test_a_name_that_only_the_apply_shows_is_judged_too(tmp_path):
    blocks = """
        resource "aws_s3_bucket" "b" {}
        resource "databricks_secret_scope" "s" { name = "s" }
        resource "databricks_group" "first" { display_name = "engineers-${aws_s3_bucket.b.id}" }
        resource "databricks_secret_acl" "misspelt" {
          scope      = databricks_secret_scope.s.name
          principal  = "enginers-${aws_s3_bucket.b.id}"
          permission = "READ"
          depends_on = [databricks_group.first]
        }
        resource "databricks_secret_acl" "too_early" {
          scope      = databricks_secret_scope.s.name
          principal  = "analysts-${aws_s3_bucket.b.id}"
          permission = "READ"
        }
        resource "databricks_group" "late" {
          display_name = "analysts-${aws_s3_bucket.b.id}"
          depends_on   = [databricks_secret_acl.too_early]
        }
    """
    module(tmp_path / "m", blocks)
    report = report_of("m", "--assume", cwd=tmp_path, code=1)

    misspelt, too_early = report["refusals"]
    assert misspelt["address"] == "databricks_secret_acl.misspelt" and "looks like a slip" in misspelt["message"]
    assert too_early["address"] == "databricks_secret_acl.too_early"
    assert "before the module has made" in too_early["message"] and assumed(report, "existing") == {}


def test_a_later_version_may_import_what_an_earlier_one_looked_up(tofu, tmp_path):
    looked_up = module(tmp_path / "v1", SCHEMA, 'data "databricks_catalog" "c" { name = "sales" }')
    imported = (
        'import {\nto = databricks_catalog.c\nid = "sales"\n}\nresource "databricks_catalog" "c" { name = "sales" }'
    )
    deployment = tofu(looked_up, assume=True)
    deployment.apply()
    deployment.use(module(tmp_path / "v2", SCHEMA, imported)).apply()
    assert "databricks_catalog.c" in deployment.state()


def test_nothing_stands_in_for_a_misspelt_databricks_provider(tofu, tmp_path):
    with pytest.raises(SetupError, match=r"databrick_group\.g would need the provider hashicorp/databrick\."):
        tofu(module(tmp_path / "type", SCHEMA, 'resource "databrick_group" "g" {}'), assume=True)

    write(tmp_path, {"source/main.tf": REQUIRED.replace("databricks/", "databrick/") + SCHEMA})
    plan = tofu(tmp_path / "source", assume=True).plan()
    assert plan.counts == "+1 ~0 -0" and not plan.stood_in


def test_errors_point_at_the_users_own_lines_in_every_kind_of_file(tmp_path):
    as_json = {"resource": {"aws_s3_bucket": {"json": {"rule": [{"a": {"b": 1}}], "acl": "${local.in_json}"}}}}
    files = {
        "main.tf": REQUIRED + 'provider "aws" {\n  region = "eu-west-1"\n}\n' + REWRITTEN.format(name="plain"),
        "windows.tf": ("\ufeff" + REWRITTEN.format(name="windows")).replace("\n", "\r\n").encode(),
        "more.tf.json": json.dumps(as_json, indent=2),
        "base.tf": 'resource "aws_s3_bucket" "overridden" {\n  versioning { enabled = true }\n}\n',
        "base_override.tf": REWRITTEN.format(name="overridden"),
        "children.tf": 'module "child" { source = "./a child" }',
        "a child/main.tf": REWRITTEN.format(name="in_child"),
    }
    write(tmp_path / "my module", files)
    failure = failure_of(report_of("my module", "--assume", cwd=tmp_path, code=1))

    for file in ("main.tf", "windows.tf", "more.tf.json", "base_override.tf", "a child/main.tf"):
        assert place_of("local.", f"my module/{file}", tmp_path) in failure, failure
    assert HINT not in failure and "tofu-harness-" not in failure and "tofu_harness" not in failure


def test_an_error_says_which_assumed_value_caused_it(tmp_path):
    blocks = """
        variable "layout" { type = string }
        variable "given" { type = string }
        data "aws_ssm_parameter" "limits" { name = "limits" }
        resource "aws_s3_object" "o" {
          by_layout    = file("${var.layout}.txt")
          by_attribute = file("${data.aws_ssm_parameter.limits.value}.txt")
          by_the_user  = file(var.given)
        }
    """
    as_json = {"resource": {"aws_s3_object": {"j": {"key": "k", "body": '${file("${var.layout}.txt")}'}}}}
    write(
        module(tmp_path / "m", SCHEMA, blocks), {"more.tf.json": json.dumps(as_json, indent=4).replace("{\n", "{\n\n")}
    )
    failure = failure_of(report_of("m", "--assume", "--var", "given=nothing", cwd=tmp_path, code=1))

    errors = {}
    for name in ("by_layout", "by_attribute", "by_the_user"):
        place = f"({place_of(name, 'm/main.tf', tmp_path)})"
        [errors[name]] = [error for error in failure.split("Invalid function argument") if place in error]
    assert f"{HINT}: var.layout = " in errors["by_layout"] and "--var layout=VALUE" in errors["by_layout"]
    assert f"{HINT}: data.aws_ssm_parameter.limits.value = " in errors["by_attribute"]
    assert "under `attributes` in m/.tofu-harness/providers.hcl" in errors["by_attribute"]
    assert HINT not in errors["by_the_user"]
    in_json = failure.partition(f"({place_of('body', 'm/more.tf.json', tmp_path)})")[2].split("Invalid function")[0]
    assert f"{HINT}: var.layout = " in in_json, failure


@pytest.mark.parametrize(("name", "is_assumed"), [("aws_iam_role.r.arn", True), ('"no spaces.or dots"', False)])
def test_a_refusal_says_whether_an_assumed_value_caused_it(tmp_path, name, is_assumed):
    blocks = f"""
        variable "comment" {{}}
        resource "aws_iam_role" "r" {{}}
        resource "databricks_schema" "s" {{
          catalog_name = "main"
          name         = {name}
          comment      = var.comment
        }}
    """
    module(tmp_path / "m", blocks)
    report = report_of("m", "--assume", cwd=tmp_path, code=1)

    assert (f"{HINT}: aws_iam_role.r.arn = " in failure_of(report)) == is_assumed, failure_of(report)
    assert "var.comment" not in failure_of(report) and step(report, "destroy")["ok"]


def test_a_failing_default_an_unread_override_and_a_check_of_an_invented_value_are_findings(tmp_path):
    blocks = """
        variable "zones" {
          type    = list(string)
          default = []
        }
        resource "aws_s3_bucket" "b" { zone = var.zones[0] }
        check "zone" {
          assert {
            condition     = md5(aws_s3_bucket.b.arn) == "no digest"
            error_message = "It is another bucket."
          }
        }
        resource "databricks_schema" "s" {
          catalog_name = "main"
          name         = aws_s3_bucket.b.id
          lifecycle {
            postcondition {
              condition     = self.name == "chosen"
              error_message = "The override has not been used."
            }
          }
        }
    """
    overrides = 'attributes = { "aws_s3_bucket.id" = "chosen", "aws_s3_bucket.b.anr" = "x" }'
    write(module(tmp_path / "m", blocks), {".tofu-harness/providers.hcl": overrides})
    report = report_of("m", "--assume", cwd=tmp_path)

    findings = {each["rule"]: each for each in report["findings"]}
    assert sorted(findings) == ["stand-in-override-unused", "tofu-check-block", "variable-default-fails"]
    assert f"{HINT}: aws_s3_bucket.b.arn = " in findings["tofu-check-block"]["message"] and len(report["findings"]) == 3
    assert "aws_s3_bucket.b.anr" in findings["stand-in-override-unused"]["message"]
    assert assumed(report, "variable")["var.zones"]["reason"] == "the plan fails while it is empty"


def test_what_is_invented_for_a_look_up_hides_no_mistake_in_its_use(tmp_path):
    blocks = """
        data "aws_subnets" "all" { names = ["a"] }
        locals {
          filtered = [for id in data.aws_subnets.all.ids : id if lenght(id) > 0]
          indexed  = data.aws_subnets.all.arn[0]
          off      = [for id in data.aws_subnets.all.ids : id if false][0]
          right    = [for item in data.aws_subnets.all.items : try(item.name, item[0])]
        }
    """
    module(tmp_path / "m", SCHEMA, blocks)
    failure = failure_of(report_of("m", "--assume", cwd=tmp_path, code=1))

    failed = [
        name for name in ("filtered", "indexed", "off", "right") if place_of(name, "m/main.tf", tmp_path) in failure
    ]
    assert failed == ["filtered", "indexed", "off"], failure


@pytest.mark.parametrize("misspelt", ["each.value.nmae", "local.settings.nmae"])
def test_no_assumed_value_is_blamed_for_an_attribute_that_cannot_be_there(tmp_path, misspelt):
    blocks = """
        variable "teams" { type = map(object({ name = string })) }
        variable "extra" { default = [] }
        locals { settings = { name = var.extra } }
        resource "databricks_group" "team" {
          for_each     = var.teams
          display_name = MISSPELT
        }
    """
    module(tmp_path / "m", blocks.replace("MISSPELT", misspelt))
    report = report_of("m", "--assume", cwd=tmp_path, code=1)

    failure = failure_of(report)
    assert '"nmae"' in failure and HINT not in failure
    assert list(assumed(report, "variable")) == ["var.teams"]


def test_a_reference_in_quotes_is_not_taken_for_a_name(tmp_path):
    names = {
        "group": "databricks_group.team.display_name",
        "catalog": "local",
        "scope": "var.scope",
        "notebook": "/Shared/other",
        "looked_up": "archive",
    }
    module(tmp_path / "m", MADE, NAMING.format(**names), 'variable "scope" {}')
    refusals = report_of("m", "--assume", cwd=tmp_path, code=1)["refusals"]

    assert [each["address"] for each in refusals] == ["databricks_grant.read", "databricks_secret.key"]
    assert all("a reference in quotes" in each["message"] for each in refusals)
