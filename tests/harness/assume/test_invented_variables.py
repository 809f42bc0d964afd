"""A variable's value follows from its type, its name, its validations and its uses."""

import base64
import ipaddress
import json
import re
import uuid

import pytest

from tofu_harness.assume.variables import Variables
from tofu_harness.invent.blanks import World
from tofu_harness.module.shadow import Shadow
from tofu_harness.module.working_copy import WorkingCopy
from tofu_harness.usage.tracing import trace_all

WORLD = World("aws", "eu-central-1", "the-account", 1234567890123456, "the-metastore", "the-warehouse")
PROVIDER = 'terraform {\n required_providers {\n databricks = { source = "databricks/databricks" }\n}\n}\n'


@pytest.fixture
def invented(tmp_path):
    def invent(text, cloud="aws", given=(), **other_files):
        for name, content in {"main.tf": PROVIDER + text, **other_files}.items():
            path = tmp_path / "module" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)
        shadow = Shadow(tmp_path / "tree", copies_all_data=False)
        copy = WorkingCopy(tmp_path / "module", shadow, lambda module: None, reads_tofu_files=True)
        variables = Variables(copy, trace_all(copy), given, WORLD._replace(cloud=cloud), {})
        return {name: each.value for name, each in variables.invented.items()}

    return invent


def declared(*names):
    return "".join(f'variable "{name}" {{}}\n' for name in names)


def test_a_name_gives_a_well_formed_value(invented):
    names = ("deploy_role_arn", "tenant_id", "owner_email", "vpc_cidr", "storage_root", "vpc_id", "aws_account_id")
    values = invented(declared(*names))
    assert re.fullmatch(r"arn:aws:iam::[0-9]{12}:role/\w+", values["deploy_role_arn"])
    assert uuid.UUID(values["tenant_id"]).version == 4
    assert re.fullmatch(r"\w+@example\.com", values["owner_email"])
    assert ipaddress.ip_network(values["vpc_cidr"]).is_private
    assert values["storage_root"].startswith("s3://")
    assert re.fullmatch("vpc-[0-9a-f]{17}", values["vpc_id"])
    assert re.fullmatch("[0-9]{12}", values["aws_account_id"])


def test_the_fakes_own_ids_are_used_where_one_is_meant(invented):
    text = declared("databricks_account_id", "metastore_id") + 'variable "workspace_ids" { type = list(number) }'
    assert invented(text) == {
        "databricks_account_id": "the-account",
        "metastore_id": "the-metastore",
        "workspace_ids": [1234567890123456],
    }


@pytest.mark.parametrize(("cloud", "start"), [("azure", "abfss://"), ("gcp", "gs://")])
def test_a_url_is_one_of_the_cloud(invented, cloud, start):
    assert invented(declared("storage_root"), cloud)["storage_root"].startswith(start)


def test_a_description_counts_if_the_name_says_nothing(invented):
    values = invented("""
    variable "trusted" { description = "The ARN of the IAM role that may read the bucket." }
    variable "owner" { description = "Email address of the owner" }
    variable "leads" {
      type        = set(string)
      description = "Email addresses of the leads"
    }
    """)
    assert (values["owner"], values["leads"]) == ("fakeowner@example.com", ["fakeleads@example.com"])
    assert values["trusted"].startswith("arn:aws:iam::")


def test_the_argument_that_a_value_goes_into_counts_through_locals_and_children(invented):
    child = PROVIDER + declared("who") + 'resource "databricks_user" "it" { user_name = lower(var.who) }'
    root = declared("lead") + 'locals { person = var.lead }\nmodule "m" {\n source = "./child"\n who = local.person\n}'
    assert invented(root, **{"child/main.tf": child}) == {"lead": "fakelead@example.com"}


def test_each_collection_gets_one_element_and_no_optional_field(invented):
    kind = "map(object({ size = number, admins = set(string), is_open = bool, note = optional(string) }))"
    ((team,),) = [teams.values() for teams in invented(f'variable "teams" {{ type = {kind} }}').values()]
    assert {name: type(value) for name, value in team.items()} == {"size": int, "admins": list, "is_open": bool}
    assert len(team["admins"]) == 1


def test_a_variable_with_no_type_gets_the_shape_that_is_read(invented):
    text = """
    variable "config" {}
    resource "databricks_secret_scope" "it" {
      for_each = { for scope in var.config.scopes : scope.name => scope }
      name     = "${each.key}${try(each.value.suffix, "")}${lookup(each.value, "tail", "")}"
    }
    output "third" { value = cidrsubnet(var.config.networks[2], 4, 1) }
    output "inner" { value = jsondecode(base64decode(var.config.packed)).port + 1 }
    """
    config = invented(text)["config"]
    assert [list(scope) for scope in config["scopes"]] == [["name"]]
    assert len({ipaddress.ip_network(network) for network in config["networks"]}) == 3
    assert json.loads(base64.b64decode(config["packed"])) == {"port": 443}


def test_a_variable_that_goes_into_tags_is_a_map_of_texts(invented):
    values = invented(declared("extra") + 'resource "aws_vpc" "it" { tags = var.extra }')
    assert [type(value) for value in values["extra"].values()] == [str]


@pytest.mark.parametrize(
    ("count", "flag"), [("var.on ? 1 : 0", True), ("var.on ? 0 : 1", False), ("!var.on ? 1 : 0", False)]
)
def test_a_flag_is_set_so_that_something_is_made(invented, count, flag):
    text = f'variable "on" {{ type = bool }}\nresource "databricks_group" "it" {{ count = {count} }}'
    assert invented(text) == {"on": flag}


def test_the_host_of_the_accounts_block_is_the_accounts(invented):
    text = """
    variable "url" {}
    provider "databricks" { host = var.url }
    resource "databricks_mws_credentials" "it" {}
    """
    assert invented(text) == {"url": "https://accounts.cloud.databricks.com"}


def test_only_what_is_missing_or_left_to_be_filled_in_gets_a_value(invented):
    text = """
    variable "given" {}
    variable "in_tfvars" {}
    variable "placeholder" {}
    variable "has_default" { default = "x" }
    variable "blank_name" { default = "" }
    variable "blank_switch" { default = "" }
    variable "blank_comment" { default = "" }
    variable "no_schemas" { default = [] }
    resource "databricks_catalog" "it" {
      name    = var.blank_name
      comment = var.blank_comment
    }
    resource "databricks_group" "it" { display_name = var.blank_switch == "" ? "all" : var.blank_switch }
    resource "databricks_schema" "it" { for_each = toset(var.no_schemas) }
    """
    tfvars = 'in_tfvars = "real"\nplaceholder = "<your team>"\n'
    assert invented(text, given={"given"}, **{"terraform.tfvars": tfvars}).keys() == {"placeholder", "blank_name"}


def test_an_empty_default_is_filled_if_nothing_would_be_made_without_it(invented):
    text = """
    variable "groups" { default = [] }
    variable "tags" { default = {} }
    resource "databricks_group" "it" { for_each = toset(var.groups) }
    resource "databricks_entitlements" "it" { for_each = databricks_group.it }
    variable "teams" {
      type    = list(object({ name = optional(string), note = optional(string) }))
      default = []
    }
    data "databricks_group" "teams" { for_each = toset(var.teams[*].name) }
    resource "databricks_group_role" "it" { for_each = data.databricks_group.teams }
    """
    assert invented(text) == {"groups": ["fakegroups"], "teams": [{"name": "faketeams"}]}


def test_an_entry_of_a_permission_names_one_principal(invented):
    kind = "object({ user_name = optional(string), group_name = optional(string), permission_level = string })"
    assert invented(f'variable "entry" {{ type = {kind} }}')["entry"].keys() == {"group_name", "permission_level"}


def test_an_example_is_taken_unless_it_is_stale_secret_or_a_placeholder(invented):
    text = declared("team", "client_secret", "owner", "workspace_id", "live")
    text += 'variable "size" {\n validation {\n condition = contains(["s", "m"], var.size)\n}\n}'
    example = 'team = "sales"\nclient_secret = "hunter2"\nowner = "CHANGE_ME"\nworkspace_id = "42"\nsize = "xl"\n'
    values = invented(text, **{"terraform.tfvars.example": example, "prod.tfvars": 'live = "real"'})
    assert values == {
        "team": "sales",
        "client_secret": "fakeclientsecret",
        "owner": "fakeowner",
        "workspace_id": "1234567890123456",
        "live": "fakelive",
        "size": "s",
    }


def test_a_json_module_is_read_as_a_native_one(invented):
    document = {
        "variable": {"people": {"type": "list(string)"}, "size": {"validation": [{"condition": "${var.size > 4}"}]}},
        "resource": {"databricks_user": {"it": {"for_each": "${toset(var.people)}", "user_name": "${each.key}"}}},
    }
    assert invented("", **{"more.tf.json": json.dumps(document)}) == {"people": ["fakepeople@example.com"], "size": 5}


def test_locals_that_refer_to_each_other_come_to_an_end(invented):
    text = (
        declared("it") + "locals {\n a = [local.b.x, local.b.y, var.it]\n b = { x = local.a[0].p, y = local.a[1].q }\n}"
    )
    assert invented(text).keys() == {"it"}


def test_only_the_placeholders_and_secrets_of_a_value_are_replaced(invented):
    text = """
        variable "store" { default = { name = "bad name", sizes = [1], role_arn = "<role>", password = "hunter2" } }
        variable "query" { default = "SELECT 1 WHERE a < b AND c > d" }
    """
    values = invented(text)
    assert list(values) == ["store"]
    store = values["store"]
    assert (store["name"], store["sizes"]) == ("bad name", [1])
    assert store["role_arn"].startswith("arn:aws:iam::") and store["password"].startswith("fake")


def test_an_override_file_changes_only_what_it_says_of_a_variable(invented):
    files = {
        "override.tf": 'variable "sizes" { type = list(number) }\nvariable "word" { description = "Any." }',
        "example.tfvars": 'word = "hunter2"',
    }
    values = invented('variable "sizes" { type = string }\nvariable "word" { sensitive = true }', **files)
    assert values == {"sizes": [1], "word": "fakeword"}


def test_a_tuple_and_a_bound_with_an_exponent_are_met(invented):
    text = """
        variable "row" { type = tuple([string, number, bool]) }
        variable "size" {
          validation {
            condition     = var.size >= 2e3 && length(var.row) < 1.5e400
            error_message = "Too small."
          }
        }
    """
    assert invented(text) == {"row": ["fakerow", 1, False], "size": 2000}


def test_a_wide_meaning_does_not_hide_a_narrow_one(invented):
    blocks = """
        resource "databricks_workspace_file" "f" { source = var.a }
        resource "databricks_mws_networks" "n" { security_group_ids = [var.b] }
    """
    values = invented(declared("a", "b") + blocks)
    assert values["a"] == "/dev/null" and values["b"].startswith("sg-")
