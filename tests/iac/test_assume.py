"""`check --assume` takes a module as it stands, and lists all that it assumed."""

import json
import re
from xml.etree import ElementTree

import pytest

from assumed import ASSUMED, assumed, contents_of, copy_of, failure_of, repository, step
from fake_databricks import SetupError
from reports import report_of
from support import REQUIRED, SCHEMA, check, module, write
from tofu_harness import Tofu
from tofu_harness.driver.target import Target

CLOUDS = ("aws", "azure", "gcp")
EXPECTED = ("--expect", "+4 ~0 -0", "--expect", "+5 ~0 -0", "--expect", "+3 ~0 -0")


@pytest.fixture(scope="module")
def three_clouds(tmp_path_factory):
    """The folder that holds the three modules, and the report of their check."""
    folder = tmp_path_factory.mktemp("clouds")
    for cloud in CLOUDS:
        copy_of(cloud, folder)
    flags = ("--assume", "--each", "--strict", "--junit", "out.xml", *EXPECTED)
    return folder, report_of(*CLOUDS, *flags, cwd=folder, PYTHONHASHSEED="1")


def test_a_module_of_each_cloud_passes_as_it_stands(three_clouds):
    folder, report = three_clouds

    assert report["ok"] and report["findings"] == []
    for cloud in CLOUDS:
        assert list(assumed(report, "cloud", cloud)) == [cloud]
        assert contents_of(folder / cloud) == contents_of(ASSUMED / cloud)
    listing = ElementTree.parse(folder / "out.xml").find("testsuite/system-out").text
    assert "Assumed for gcp:" in listing and "Stood in for, and not checked:" in listing

    # The module has a `time_sleep` of an hour each way.
    plan, apply, re_plan, destroy = (each for each in report["steps"][1:] if each["path"] == "aws")
    assert plan["summary"] == "+4 ~0 -0, as expected; 5 more stood in for, and not checked"
    assert {"time_sleep.role_spreads", "module.reporting.aws_sns_topic.reports"} < set(plan["stood_in"])
    assert all("databricks_" in change["address"] for change in plan["changes"])
    assert (apply["summary"], re_plan["summary"], destroy["summary"]) == ("+4 ~0 -0", "no changes", "-4, all gone")
    assert destroy["leftovers"] == []

    values = {name: each["value"] for name, each in assumed(report, "variable").items()}
    assert values["var.team"] == '"harbour"' and values["var.stage"] == '"test"' and "var.tiers" not in values
    assert re.fullmatch(r'"arn:aws:iam::\d{12}:policy/\w+"', values["var.boundary_arn"])
    assert re.fullmatch(r'"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"', values["var.subscription_id"])
    assert re.fullmatch(r'\["\w+@example\.com"\]', values["var.analysts"])
    assert assumed(report, "variable")["var.team"]["reason"] == "from terraform.tfvars.example"
    assert assumed(report, "caller")["databricks.workspace"]["value"] == "workspace"
    assert list(assumed(report, "stand-in", "aws")) == ["hashicorp/aws", "hashicorp/time", "terraform_remote_state"]
    assert list(assumed(report, "provisioner")) == ["local-exec of google_storage_bucket_iam_member.exporter, in gcp"]

    existing = assumed(report, "existing")
    assert existing["warehouse 'Shared reporting'"]["reason"] == "named by data.databricks_sql_warehouse.shared"
    assert existing["notebook '/Shared/reports/daily'"]["reason"] == "named by module.reporting.databricks_job.report"
    assert assumed(report, "existing", "azure") == {}
    [(location, why)] = assumed(report, "rule", "aws").items()
    assert location == "an external location for 's3://harbour-test-landing/catalog'"
    assert why["reason"] == "without it, databricks_catalog.landing breaks the rule storage-path-in-location"


def test_a_module_gets_the_same_values_in_another_process_and_place(three_clouds, tmp_path):
    _, first = three_clouds
    for cloud in ("aws", "gcp"):
        copy_of(cloud, tmp_path)
    second = report_of("aws", "gcp", "--assume", "--each", "--parallelism", "1", cwd=tmp_path, PYTHONHASHSEED="2")
    assert second["assumptions"] == [each for each in first["assumptions"] if each["path"] != "azure"]


def test_an_instance_of_a_child_gets_the_same_values_whichever_is_made_first(tofu, tmp_path):
    def ids_with(first, second):
        root = f"""
            module "{first}" {{
              source   = "./child"
              for_each = toset(["x", "y"])
            }}
            module "{second}" {{
              source     = "./child"
              for_each   = toset(["x", "y"])
              depends_on = [module.{first}]
            }}
            output "ids" {{ value = [for each in concat(values(module.a), values(module.b)) : each.id] }}
        """
        child = 'module "network" { source = "./network" }\noutput "id" { value = module.network.id }'
        network = 'resource "aws_vpc" "v" {}\noutput "id" { value = aws_vpc.v.id }'
        files = {"main.tf": root, "child/main.tf": child, "child/network/main.tf": network}
        deployment = tofu(write(tmp_path / first, files), assume=True)
        deployment.apply()
        return deployment.outputs()["ids"]

    ids = ids_with("a", "b")
    assert len(set(ids)) == 4 and ids == ids_with("b", "a")


@pytest.mark.fake_workspace(cloud="azure")
def test_a_stood_in_azure_workspace_works(tofu, fake_workspace, client):
    team = tofu(ASSUMED / "azure", assume=True, variables={"prefix": "quay"})
    plan = team.apply()

    assert plan.counts == "+5 ~0 -0" and "azurerm_databricks_workspace.team" in plan.stood_in
    [cluster] = client.clusters.list()
    assert cluster.cluster_name == "quay shared" and len(cluster.custom_tags["lake_identity"]) == 36
    assert team.outputs()["workspace_url"].startswith(f"adb-{fake_workspace.workspace.id}.")
    subjects = [each.subject for each in team.assumptions]
    assert "var.network_cidr" in subjects and "var.prefix" not in subjects
    with pytest.raises(SetupError, match="assume needs a fake in this process"):
        Tofu(ASSUMED / "azure", Target.of(fake_workspace)._replace(fake=None), assume=True)


def test_what_the_user_gives_wins_over_what_is_written_down_or_invented(tmp_path):
    names = ("flag", "file", "environment", "written", "own", "invented")
    assertions = "\n".join(
        f"""
        variable "{name}" {{
          validation {{
            condition     = var.{name} == "{name}"
            error_message = "Another value has won."
          }}
        }}"""
        for name in names
    )
    module(tmp_path / "m", SCHEMA, assertions)

    def values(text, *names):
        return "".join(f'{name} = "{text}"\n' for name in names)

    files = {"m/terraform.tfvars": values("own", *names[:5]), "given.tfvars": values("file", *names[:2])}
    write(tmp_path, files | {"m/.tofu-harness/variables.tfvars": values("written", *names[:4])})
    flags = ("--assume", "--var", "flag=flag", "--var-file", "given.tfvars")
    environment = {f"TF_VAR_{name}": "environment" for name in names[:3]}
    report = report_of("m", *flags, cwd=tmp_path, **environment)
    assert list(assumed(report, "variable")) == ["var.invented"]


def test_old_sources_and_versions_that_we_cannot_get_stop_nothing(tmp_path):
    files = {
        "m/main.tf": """
            terraform {
              required_providers {
                databricks = { source = "databrickslabs/databricks", version = "0.3.1" }
                null       = { source = "hashicorp/null", version = "= 0.0.1" }
                acme       = { source = "registry.invalid/acme/acme", version = "9.9.9" }
              }
            }
            provider "acme" { version = "9.9.9" }
            terraform { required_version = "= 0.12.1" }
            resource "null_resource" "n" {}
            resource "acme_anvil" "a" {}
            resource "databricks_secret_scope" "s" { name = "root" }
            module "child" { source = "./child" }
        """,
        "m/child/main.tf": SCHEMA,
        "m/.terraform.lock.hcl": """
            provider "registry.opentofu.org/hashicorp/null" {
              version = "0.0.1"
              hashes  = ["h1:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="]
            }
            provider "registry.opentofu.org/databrickslabs/databricks" {
              version = "0.3.1"
            }
        """,
    }
    before = contents_of(write(tmp_path, files))
    report = report_of("m", "--assume", "--strict", "--expect", "+2 ~0 -0", cwd=tmp_path, code=1)

    assert all(each["ok"] for each in report["steps"]) and contents_of(tmp_path) == before
    sources = [each for each in report["findings"] if each["rule"] == "provider-source"]
    assert sorted((each["file"], each["line"]) for each in sources) == [("m/child", None), ("m/main.tf", 4)]
    assert any("asks for the version = 0.12.1" in warning for warning in report["warnings"])
    assert list(assumed(report, "stand-in")) == ["hashicorp/null", "registry.invalid/acme/acme"]


def test_all_of_it_reaches_a_remote_child(tmp_path):
    child = """
        terraform {
          required_providers {
            databricks = { source = "databrickslabs/databricks" }
          }
        }
        variable "team" {}
        provider "azurerm" {
          features {}
        }
        data "terraform_remote_state" "platform" { backend = "azurerm" }
        resource "azurerm_storage_account" "lake" {
          name = var.team
          blob_properties {
            delete_retention_policy { days = 7 }
          }
          provisioner "local-exec" { command = "exit 1" }
        }
        resource "databricks_cluster" "c" {
          cluster_name  = azurerm_storage_account.lake.name
          spark_version = "15.4.x-scala2.12"
          node_type_id  = "Standard_DS3_v2"
          num_workers   = 1
          policy_id     = data.terraform_remote_state.platform.outputs.policy_id
        }
        module "inner" { source = "./inner" }
    """
    inner = 'resource "time_sleep" "hour" { create_duration = "1h" }'
    source = repository(tmp_path / "remote", {"main.tf": child, "inner/main.tf": inner})
    root = f'variable "team" {{}}\nmodule "lake" {{\n  source = "{source}"\n  team = var.team\n}}\n'
    write(tmp_path, {"m/main.tf": root})
    done = check("m", "--assume", "--json", "--expect", "+1 ~0 -0", cwd=tmp_path)
    report = json.loads(done.stdout)

    assert done.returncode == 0, done.stderr
    assert [each["name"] for each in report["steps"]] == ["init", "plan", "apply", "re-plan", "destroy"]
    assert list(assumed(report, "cloud")) == ["azure"]
    assert list(assumed(report, "stand-in")) == ["hashicorp/azurerm", "hashicorp/time", "terraform_remote_state"]
    assert [each["rule"] for each in report["findings"]] == ["provider-source"]
    assert len(assumed(report, "provisioner")) == 1 and len(assumed(report, "existing")) == 1
    assert "A stand-in ran for hashicorp/azurerm, hashicorp/time, terraform_remote_state" in done.stderr


def test_the_stand_in_serves_every_kind_of_block_through_three_versions(tmp_path):
    first = """
        terraform {
          required_providers {
            databricks = { source = "databricks/databricks" }
            aws        = { source = "hashicorp/aws" }
          }
        }
        ephemeral "vault_kv_secret_v2" "db" { name = "db" }
        resource "aws_db_instance" "db" {
          password_wo         = ephemeral.vault_kv_secret_v2.db.data["password"]
          password_wo_version = 1
          tags                = { started = timestamp() }
          alarm { for = "5m" }
          lifecycle { prevent_destroy = true }
        }
        import {
          to = aws_s3_bucket.old
          id = "old-bucket"
        }
        resource "aws_s3_bucket" "old" { bucket = "old-bucket" }
        resource "google_storage_bucket" "dropped" { name = "dropped" }
        check "site" {
          data "http" "site" { url = "https://site.invalid" }
          assert {
            condition     = data.http.site.status_code == 200
            error_message = "The site is down."
          }
        }
        resource "databricks_schema" "s" {
          catalog_name = "main"
          name         = "s"
          comment      = "${aws_s3_bucket.old.arn} of ${provider::aws::arn_parse(aws_s3_bucket.old.arn).account_id}"
        }
    """
    second = first.replace("aws_s3_bucket.old", "aws_s3_bucket.new").replace('bucket" "old"', 'bucket" "new"')
    second = re.sub(
        r"import \{.*?\}", "moved {\nfrom = aws_s3_bucket.old\nto = aws_s3_bucket.new\n}", second, flags=re.S
    )
    second = re.sub(r'resource "(google_storage_bucket.*|aws_db_instance(?s:.*?)true \}\s*\})', "", second)
    write(tmp_path, {"v1/main.tf": first, "v2/main.tf": second, "v3/main.tf": REQUIRED + SCHEMA})
    expected = ("--expect", "+1 ~0 -0", "--expect", "+0 ~0 -0", "--expect", "+0 ~1 -0")
    report = report_of("v1", "v2", "v3", "--assume", "--strict", *expected, cwd=tmp_path)
    assert step(report, "destroy")["summary"] == "-1, all gone"


def test_a_build_runs_in_the_assumed_surroundings_as_another_principal(tmp_path):
    copy_of("aws", tmp_path)
    write(tmp_path, {"w.yaml": "users: [ann@example.com]\n"})
    report = report_of("aws", "--assume", "--build", "--strict", cwd=tmp_path)
    assert step(report, "build")["result"] == "SUCCESS"

    report = report_of("aws", "--assume", "--workspace", "w.yaml", "--as", "ann@example.com", cwd=tmp_path, code=1)
    assert report["deployed_as"] == "ann@example.com" and "CREATE CATALOG" in failure_of(report).replace("_", " ")


def test_an_allowed_provider_is_not_stood_in_for(tmp_path):
    real = """
        resource "random_integer" "n" {
          min = 1
          max = 9
          mxa = 9
        }
        resource "aws_s3_bucket" "b" { bukcet = "b" }
    """
    module(tmp_path, SCHEMA, real)
    done = check(tmp_path, "--assume", "--allow-provider", "random")
    assert done.returncode and '"mxa"' in done.output and '"bukcet"' not in done.output, done.output
