"""Behind the relay, the official provider does what it does when tofu starts it. These tests need that provider."""

import pytest

from fake_databricks import FakeDatabricks
from support import FIXTURES, SCHEMA, command, module
from tofu_harness import Tofu, TofuError
from tofu_harness.provider.choice import choose_provider

WITHOUT_RELAY = {"TF_LOG": "off"}


@pytest.fixture(autouse=True)
def require_the_official_provider():
    assert choose_provider(None, None).kind == "official", "run `make test-official`"


def test_the_plans_are_the_same():
    def plans(environment):
        with FakeDatabricks() as fake, Tofu(FIXTURES / "sites/v1", fake, environment=environment) as deployment:
            applied = [deployment.apply(), deployment.use(FIXTURES / "sites/v2").apply()]
            assert ("databricks/databricks v" in deployment.run("version")) == bool(environment)
            return [plan.to_json() for plan in applied]

    assert plans({}) == plans(WITHOUT_RELAY)


def test_what_the_provider_remembers_hides_no_drift(api, tofu, tmp_path):
    blocks = """
        resource "databricks_group" "g" { display_name = "g" }
        resource "databricks_user" "u" { user_name = "u@example.com" }
        resource "databricks_group_member" "m" {
          group_id  = databricks_group.g.id
          member_id = databricks_user.u.id
        }"""
    deployment = tofu(module(tmp_path, blocks))
    deployment.apply()
    group = deployment.state()["databricks_group.g"].values["id"]
    api(f"PUT 2.0/preview/scim/v2/Groups/{group}", {"displayName": "g", "members": []})
    assert deployment.plan().created == ["databricks_group_member.m"]


def test_aliases_work_side_by_side(tofu, tmp_path):
    blocks = [f'provider "databricks" {{\n  alias = "{name}"\n  host = "https://{name}.invalid"\n}}' for name in "abc"]
    blocks += [
        SCHEMA.replace('"s"', f'"{name}"').replace("{\n", f"{{\n  provider = databricks.{name}\n") for name in "abc"
    ]
    assert tofu(module(tmp_path, *blocks)).apply().counts == "+3 ~0 -0"


def test_a_misspelt_type_gets_tofus_suggestion(tofu, tmp_path):
    with pytest.raises(TofuError, match='Did you mean "databricks_schema"'):
        tofu(module(tmp_path, SCHEMA.replace("databricks_schema", "databricks_schemma"))).plan()


def test_exec_has_the_relay_unless_the_log_is_wanted(tmp_path):
    """A provisioner has the environment of its tofu."""
    blocks = """
        resource "terraform_data" "d" {
          provisioner "local-exec" { command = "echo $TF_REATTACH_PROVIDERS > reattached" }
        }"""
    for name, environment in (("relayed", {}), ("direct", WITHOUT_RELAY)):
        folder = module(tmp_path / name, SCHEMA, blocks)
        done = command("tofu-harness", "exec", "tofu", "apply", "-auto-approve", cwd=folder, **environment)
        assert done.returncode == 0 and "RuntimeWarning" not in done.stderr, done.output
        assert ("databricks/databricks" in (folder / "reattached").read_text()) == (name == "relayed")
