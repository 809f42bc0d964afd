"""Without `--assume`, one message names all that is in the way. With or without it, nothing real is touched."""

import socket
import threading
from contextlib import suppress

import pytest

from assumed import assumed, init, repository
from fake_databricks import SetupError
from reports import report_of
from support import REQUIRED, SCHEMA, check, command, module, write


def test_one_message_names_all_the_obstacles(tmp_path):
    remote = """
        data "terraform_remote_state" "far" { backend = "local" }
        resource "google_storage_bucket" "b" {}
    """
    files = {
        "m/main.tf": f"""
            terraform {{
              required_providers {{
                databricks = {{ source = "databricks/databricks", configuration_aliases = [databricks.account] }}
                idle       = {{ source = "acme/idle" }}
              }}
            }}
            variable "region" {{}}
            variable "team" {{}}
            variable "given" {{}}
            variable "optional" {{ default = 1 }}
            resource "aws_s3_bucket" "b" {{}}
            module "near" {{ source = "./near" }}
            module "far" {{ source = "{repository(tmp_path / "remote", {"main.tf": remote})}" }}
        """,
        "m/near/main.tf": SCHEMA
        + 'resource "terraform_data" "t" {\n  provisioner "local-exec" { command = "true" }\n}',
    }
    done = check("m", "--var", "given=1", cwd=write(tmp_path, files))

    assert done.returncode == 2 and "m has 7 obstacles:" in done.stderr, done.output
    for obstacle in (
        "m: the provider hashicorp/aws",
        "remote: the provider hashicorp/google",
        "remote: data.terraform_remote_state.far",
        "m/near: terraform_data.t has a local-exec provisioner",
        'm/near: required_providers must give databricks the source "databricks/databricks"',
        "m: No value for required variable: region, team.",
        "a provider block for databricks.account",
    ):
        assert obstacle in done.stderr
    assert "`tofu-harness check --assume m`" in done.stderr and "`tofu-harness init m`" in done.stderr
    assert "acme/idle" not in done.output


def test_variables_and_aliases_alone_are_named_together(tmp_path):
    aliased = REQUIRED.replace('" }', '", configuration_aliases = [databricks.one] }')
    schema = SCHEMA.replace("{\n", "{\n  provider = databricks.one\n")
    done = check("m", cwd=write(tmp_path, {"m/main.tf": f'{aliased}{schema}variable "team" {{}}'}))
    assert done.returncode == 2 and "m has 2 obstacles:" in done.stderr and "--assume m" in done.stderr, done.output


@pytest.mark.parametrize(
    ("more", "obstacle", "code"),
    [
        ('data "databricks_mws_workspaces" "all" {}', "does not have data.databricks_mws_workspaces", 1),
        ('terraform { required_version = "< 1.0" }', "required_version is < 1.0", 2),
        ('module "far" { source = "git::file:///no/such/repository" }', "cannot load this module", 2),
    ],
)
def test_what_else_stops_a_check_is_named_with_the_missing_variables(tmp_path, more, obstacle, code):
    module(tmp_path / "m", SCHEMA, 'variable "team" {}', more)
    done = check("m", "--provider", "builtin", cwd=tmp_path)
    assert done.returncode == code and "m has 2 obstacles" in done.output, done.output
    assert obstacle in done.output and "required variable: team." in done.output


def test_a_variable_of_one_plan_is_not_called_missing(tofu, tmp_path):
    deployment = tofu(module(tmp_path, SCHEMA, 'variable "given" {}', 'variable "team" {}'))
    with pytest.raises(SetupError, match=r"required variable: team\."):
        deployment.plan(variables={"given": 1})


def test_a_deployment_is_not_offered_assumptions_and_uses_none(fake_workspace, tmp_path):
    module(tmp_path / "m", SCHEMA, 'resource "aws_s3_bucket" "b" {}')
    write(tmp_path, {"m/.tofu-harness/providers.hcl": 'stand_in = ["aws"]'})
    done = command("tofu-harness", "plan", "m", "--state-dir", "state", cwd=tmp_path, **fake_workspace.env)
    assert done.returncode == 2 and "--allow-provider hashicorp/aws" in done.stderr, done.output
    assert "--assume" not in done.output


def test_a_provider_that_is_only_declared_is_no_obstacle_and_is_not_installed(tmp_path):
    declared = """
        terraform {
          required_providers {
            databricks = { source = "databricks/databricks" }
            aws        = { source = "hashicorp/aws", version = "0.0.1", configuration_aliases = [aws.other] }
            random     = { source = "hashicorp/random", version = "0.0.1" }
            acme       = { source = "registry.invalid/acme/acme" }
          }
        }
        provider "azurerm" {
          features {}
        }
        module "child" {
          source    = "./child"
          providers = { azurerm = azurerm }
        }
    """
    child = 'terraform {\n  required_providers {\n    azurerm = { source = "hashicorp/azurerm" }\n  }\n}\n'
    write(tmp_path, {"main.tf": declared, "schema.tf": SCHEMA, "child/main.tf": child})
    report = report_of(tmp_path, "--strict", "--expect", "+1 ~0 -0")
    assert report["assumptions"] == []


class Decoy:
    """A decoy listens on loopback, counts its callers and hangs up on each. Programs would leave files in `traces`."""

    def __init__(self, listener, traces):
        self._listener = listener
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.traces = traces
        self.calls = 0

    def listen(self):
        with suppress(OSError):  # The listener has been shut down.
            while True:
                connection, _ = self._listener.accept()
                self.calls += 1
                connection.close()

    def touched(self):
        return self.calls, sorted(path.name for path in self.traces.iterdir())


@pytest.fixture
def decoy(tmp_path):
    (tmp_path / "traces").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        decoy = Decoy(listener, tmp_path / "traces")
        thread = threading.Thread(target=decoy.listen)
        thread.start()
        yield decoy
        listener.shutdown(socket.SHUT_RDWR)
        thread.join()


DATABRICKS_ONLY = """
    terraform {
      backend "http" { address = "DECOY" }
    }
    variable "endpoint" {}
    variable "from_environment" {}
    provider "databricks" {
      host  = "DECOY"
      token = "secret"
    }
    provider "databricks" {
      alias         = "by_variable"
      host          = var.endpoint
      client_id     = "id"
      client_secret = "secret"
      discovery_url = var.from_environment
    }
    provider "databricks" {
      alias       = "by_profile"
      profile     = "decoy"
      config_file = "HOME/.databrickscfg"
    }
    provider "aws" {
      profile = "decoy"
      endpoints {
        s3  = "DECOY"
        sts = "DECOY"
      }
    }
    provider "azurerm" {
      metadata_host = "127.0.0.1:PORT"
      msi_endpoint  = "DECOY"
      features {}
    }
    provider "google" { storage_custom_endpoint = "DECOY/" }
    provider "vault" { address = var.endpoint }
    provider "kubernetes" {
      host = "DECOY"
      exec {
        command = "touch"
        args    = ["TRACES/kubernetes"]
      }
    }
    resource "databricks_secret_scope" "a" { name = "a" }
    resource "databricks_secret_scope" "b" {
      provider = databricks.by_variable
      name     = "b"
    }
    resource "databricks_secret_scope" "c" {
      provider = databricks.by_profile
      name     = "c"
    }
"""
REACHING_OUT = """
    resource "aws_s3_bucket" "b" {}
    resource "azurerm_resource_group" "g" {}
    resource "google_storage_bucket" "b" {}
    resource "kubernetes_namespace" "n" {}
    data "vault_generic_secret" "s" { path = "secret/s" }
    data "http" "h" { url = "DECOY" }
    data "external" "e" { program = ["touch", "TRACES/external"] }
    resource "local_file" "f" {
      filename = "TRACES/local_file"
      content  = "text"
    }
    data "terraform_remote_state" "r" {
      backend = "http"
      config  = { address = "DECOY" }
    }
    check "inside" {
      data "terraform_remote_state" "in_a_check" {
        backend = "http"
        config  = { address = "DECOY" }
      }
      assert {
        condition     = data.terraform_remote_state.in_a_check.outputs.name != ""
        error_message = "It has no name."
      }
    }
"""
PROVISIONED = """
    resource "terraform_data" "t" {
      provisioner "local-exec" { command = "touch TRACES/created" }
      provisioner "local-exec" {
        when    = destroy
        command = "touch TRACES/destroyed"
      }
    }
"""
REMOTE_EXEC = """
    resource "null_resource" "n" {
      connection {
        host = "127.0.0.1"
        port = PORT
      }
      provisioner "remote-exec" { inline = ["true"] }
    }
"""
REMOVED = """
    removed {
      from = terraform_data.t
      lifecycle { destroy = true }
      provisioner "local-exec" {
        when    = destroy
        command = "touch TRACES/removed"
      }
    }
"""
ENCRYPTION = """
    key_provider "pbkdf2" "k" {
      passphrase = "a passphrase for this test"
      iterations = 200000
    }
    method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
    state { method = method.aes_gcm.m }
"""
PROFILES = {
    ".databrickscfg": "[DEFAULT]\nhost = DECOY\ntoken = secret\n[decoy]\nhost = DECOY\ntoken = secret\n",
    ".aws/config": "[profile decoy]\nendpoint_url = DECOY\ncredential_process = touch TRACES/aws\n",
}
NAMING_AN_ENDPOINT = (
    *("DATABRICKS_HOST", "AWS_ENDPOINT_URL", "ARM_MSI_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT", "VAULT_ADDR"),
    *("KUBE_HOST", "TF_HTTP_ADDRESS", "TF_VAR_from_environment"),
)


def aimed_at(decoy, home, *texts):
    text = "".join(texts).replace("DECOY", decoy.url).replace("PORT", str(decoy.port))
    return text.replace("TRACES", str(decoy.traces)).replace("HOME", str(home))


def test_nothing_real_is_touched(decoy, tmp_path):
    home = tmp_path / "home"
    write(home, {name: aimed_at(decoy, home, text) for name, text in PROFILES.items()})
    remote = repository(tmp_path / "remote", {"main.tf": aimed_at(decoy, home, REACHING_OUT, PROVISIONED)})
    call = f'module "remote" {{ source = "{remote}" }}'
    module(tmp_path / "plain", aimed_at(decoy, home, DATABRICKS_ONLY))
    module(tmp_path / "v1", aimed_at(decoy, home, DATABRICKS_ONLY, REACHING_OUT, PROVISIONED, REMOTE_EXEC), call)
    module(tmp_path / "v2", aimed_at(decoy, home, DATABRICKS_ONLY, REACHING_OUT, REMOVED))
    given = ("--var", f"endpoint={decoy.url}")
    surroundings = dict.fromkeys(NAMING_AN_ENDPOINT, decoy.url) | {
        "cwd": tmp_path,
        "DATABRICKS_TOKEN": "secret",
        "DATABRICKS_CONFIG_FILE": str(home / ".databrickscfg"),
        "DATABRICKS_CONFIG_PROFILE": "decoy",
        "AWS_CONFIG_FILE": str(home / ".aws/config"),
    }

    report_of("plain", *given, "--expect", "+3 ~0 -0", **surroundings)
    report_of("v1", *given, code=2, **surroundings)
    report = report_of("v1", "v2", "--assume", *given, **surroundings)
    assert {"hashicorp/external", "hashicorp/http", "hashicorp/local"} < assumed(report, "stand-in").keys()
    init("v1", *given, **surroundings)
    report_of("v1", "v2", **surroundings)
    assert decoy.touched() == (0, [])


def test_no_override_file_undoes_those_of_the_harness(decoy, tmp_path):
    state = """
        data "terraform_remote_state" "r" {
          provider = terraform
          backend  = "http"
          config   = { address = "DECOY", retry_max = 0 }
        }
    """
    text = aimed_at(decoy, tmp_path, state)
    for folder, name in (("late", "z_override.tf"), ("twin", "tofu_harness_stand_in_override.tofu")):
        write(module(tmp_path / folder, SCHEMA, text), {name: text})
    report_of("late", "twin", "--assume", cwd=tmp_path)
    assert decoy.touched() == (0, [])


def test_what_the_stand_in_made_is_never_left_to_the_real_provider(tofu, tmp_path):
    state_file = tmp_path / "state"
    first = module(tmp_path / "v1", SCHEMA, 'resource "null_resource" "n" {}')
    tofu(first, assume=True, state_file=state_file).apply(verify=False)
    with pytest.raises(SetupError, match="a stand-in made up for hashicorp/null"):
        tofu(module(tmp_path / "v2", SCHEMA), state_file=state_file)


def test_a_provider_that_only_a_hidden_state_uses_still_destroys_its_objects(tofu, tmp_path):
    first = module(tmp_path / "v1", 'resource "null_resource" "n" {}')
    deployment = tofu(first, environment={"TF_ENCRYPTION": ENCRYPTION})
    deployment.apply(verify=False)
    assert deployment.use(module(tmp_path / "v2", 'provider "null" {}')).plan().counts == "+0 ~0 -1"


def test_the_decoy_notices_what_the_user_has_allowed(decoy, tmp_path):
    calling = "python -c 'import socket; socket.create_connection((\\\"127.0.0.1\\\", PORT)).recv(1)'; touch"
    module(tmp_path / "m", SCHEMA, aimed_at(decoy, tmp_path, PROVISIONED.replace("touch", calling)))
    report = report_of("m", "--assume", "--allow-provisioners", cwd=tmp_path)
    assert decoy.touched() == (2, ["created", "destroyed"]) and assumed(report, "provisioner") == {}
