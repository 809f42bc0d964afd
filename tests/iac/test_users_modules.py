"""Modules as users really write and save them."""

import json

import pytest

from fake_databricks import SetupError
from support import REQUIRED, SCHEMA, check, module, write
from tofu_harness import CheckFailed


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_hosts_backends_and_the_users_environment_reach_nothing(tmp_path, bystander):
    files = {
        "live/prod env/main.tf": REQUIRED
        + f"""
terraform {{
  backend "http" {{ address = "{bystander}" }}
}}
provider "databricks" {{
  host  = "{bystander}"
  token = "real-token"
}}
provider "databricks" {{
  alias   = "other"
  profile = "production"
}}
variable "name" {{}}
variable "tags" {{ type = map(string) }}
variable "from_environment" {{}}
module "child" {{
  source    = "../../modules/child"
  providers = {{ databricks = databricks.other }}
}}
resource "databricks_schema" "s" {{
  catalog_name = "main"
  name         = var.name
  properties   = var.tags
  comment      = "${{trimspace(file("../../common/comment.txt"))}} ${{var.from_environment}}"
}}
""",
        "live/prod env/terraform.tfstate": "not a state",
        "modules/child/main.tf": REQUIRED + SCHEMA,
        "common/comment.txt": "shared\n",
        "values.tfvars": 'tags = { team = "a" }',
    }
    before = snapshot(write(tmp_path, files))
    done = check(
        *("live/prod env", "--var", "name=mine", "--var-file", "values.tfvars", "--json"),
        cwd=tmp_path,
        DATABRICKS_HOST=bystander,
        DATABRICKS_CONFIG_PROFILE="production",
        HTTP_PROXY=bystander,
        TF_VAR_from_environment="text",
    )
    assert done.returncode == 0, done.output
    child, own = sorted(json.loads(done.stdout)["steps"][1]["changes"], key=lambda each: each["address"], reverse=True)
    assert child["address"] == "module.child.databricks_schema.s"
    after = {name: change["after"] for name, change in own["attributes"].items()}
    assert (after["name"], after["comment"], after["properties.team"]) == ("mine", "shared text", "a")
    assert snapshot(tmp_path) == before


def test_a_bom_crlf_and_json_give_the_same_plan(tofu, tmp_path, bystander):
    text = REQUIRED + f'provider "databricks" {{\n  host = "{bystander}"\n}}\n' + SCHEMA
    as_json = {
        "terraform": {"required_providers": {"databricks": {"source": "databricks/databricks"}}},
        "provider": {"databricks": [{"host": bystander}]},
        "resource": {"databricks_schema": {"s": {"catalog_name": "main", "name": "s"}}},
    }
    files = {
        "clean/main.tf": text,
        "wïndows/main.tf": text.replace("\n", "\r\n").encode("utf-8-sig"),
        "json/main.tf.json": json.dumps(as_json).encode("utf-8-sig"),
    }
    write(tmp_path, files)
    clean, *others = (tofu(tmp_path / name.partition("/")[0]).plan() for name in files)
    assert clean.counts == "+1 ~0 -0" and others == [clean, clean]


def test_harmless_providers_just_work(tofu, tmp_path):
    blocks = """
        resource "random_pet" "p" { separator = "_" }
        resource "time_static" "t" {}
        resource "null_resource" "n" {}
        resource "tls_private_key" "k" { algorithm = "ED25519" }
        resource "databricks_schema" "s" {
          catalog_name = "main"
          name         = random_pet.p.id
        }"""
    assert tofu(module(tmp_path, blocks)).apply().counts == "+5 ~0 -0"


PROVISIONER = 'resource "terraform_data" "d" {\n  provisioner "local-exec" {\n    command = "touch \'%s\'"\n  }\n}'


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ('resource "aws_s3_bucket" "b" {}', "--allow-provider hashicorp/aws"),
        ('data "external" "e" {}', "hashicorp/external"),
        ('data "terraform_remote_state" "r" {}', "would read real state"),
        (PROVISIONER, "local-exec provisioner"),
    ],
)
def test_what_could_touch_something_real_is_refused_in_a_child_too(tofu, tmp_path, block, message):
    write(tmp_path, {"main.tf": 'module "child" { source = "./child" }', "child/main.tf": block})
    with pytest.raises(SetupError, match=message):
        tofu(tmp_path)


def test_a_provisioner_runs_when_it_is_allowed(tmp_path):
    done = check(module(tmp_path / "m", PROVISIONER % (tmp_path / "ran")), "--allow-provisioners")
    assert done.returncode == 0 and (tmp_path / "ran").exists()


def test_imports_moves_forgets_and_sensitive_values(client, tofu, tmp_path):
    def schema(label, name, comment='"c"'):
        body = f'catalog_name = "main"\n name = "{name}"\n comment = {comment}'
        return f'resource "databricks_schema" "{label}" {{\n {body}\n}}'

    deployment = tofu(module(tmp_path / "1", schema("a", "a"), schema("b", "b"), schema("c", "c")))
    deployment.apply()
    client.schemas.create("d", "main", comment="c")
    second = module(
        tmp_path / "2",
        *(schema("renamed", "a"), schema("c", "c", 'sensitive("hunter2-hunter2")'), schema("d", "d")),
        "moved {\n from = databricks_schema.a\n to = databricks_schema.renamed\n}",
        "removed {\n from = databricks_schema.b\n lifecycle {\n destroy = false\n }\n}",
        'import {\n to = databricks_schema.d\n id = "main.d"\n}',
    )

    plan = deployment.use(second).plan()

    assert plan.summary == "+0 ~1 -0, 1 to import, 1 to move, 1 to forget"
    assert plan.moved == {"databricks_schema.a": "databricks_schema.renamed"}
    assert (plan.imported, plan.forgotten) == (["databricks_schema.d"], ["databricks_schema.b"])
    assert plan["databricks_schema.c"].attributes == {"comment": ("(sensitive)", "(sensitive)")}
    with pytest.raises(CheckFailed) as failure:
        plan.expect("+0 ~0 -0")
    assert "hunter2" not in str(failure.value) + json.dumps(plan.to_json())


def test_variables_of_any_type_stay_text(client, tofu, tmp_path):
    blocks = """
        variable "comment" { type = string }
        variable "tags" { type = map(string) }
        resource "databricks_schema" "s" {
          catalog_name = "main"
          name         = "s"
          comment      = var.comment
          properties   = var.tags
        }
        output "id" { value = databricks_schema.s.id }"""
    text = '${upper("a")} "quoted" \\ %{if}'
    deployment = tofu(module(tmp_path, blocks), variables={"comment": text, "tags": {"a": text}})
    deployment.apply()
    schema = client.schemas.get(deployment.outputs()["id"])
    assert (schema.comment, schema.properties) == (text, {"a": text})
