"""These tests cover which provider runs, and what the built-in one refuses."""

import socket

import pytest

from support import REQUIRED, SCHEMA, command, module, write
from tofu_harness import CheckFailed
from tofu_harness.provider.choice import BUILTIN, choose_provider
from tofu_harness.provider.constraints import allows
from tofu_harness.provider.packages import PLATFORM


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("FAKE_DATABRICKS_CACHE", str(tmp_path / "cache"))
    for name in ("TF_CLI_CONFIG_FILE", "TF_PLUGIN_CACHE_DIR", "XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


def test_auto_looks_in_the_users_mirror_for_a_version_that_fits(home):
    assert choose_provider("auto", None) == BUILTIN
    write(home, {".tofurc": f'provider_installation {{\n filesystem_mirror {{\n path = "{home}/m"\n }}\n}}'})
    for version in ("1.50.0", "1.128.0", "1.140.2"):
        (home / "m/registry.opentofu.org/databricks/databricks" / version / PLATFORM).mkdir(parents=True)
    assert str(choose_provider("auto", None)) == "the official provider 1.140.2"
    assert choose_provider("auto", None, ["~> 1.128.0"]).version == "1.128.0"
    assert choose_provider("auto", None, ["< 1.100"]) == choose_provider("builtin", None) == BUILTIN


@pytest.mark.parametrize(
    ("constraint", "fits"),
    [("1.128.0", True), ("~> 1.100", True), ("~> 1.100.0", False), (">= 1, != 1.128.0", False), ("~> 1", True)],
)
def test_version_constraints(constraint, fits):
    assert allows([constraint], "1.128.0") is fits


def test_a_constraint_and_a_lock_that_do_not_fit_are_a_warning(tofu, tmp_path):
    required = REQUIRED.replace('" }', '", version = "~> 1.140.0" }')
    lock = 'provider "registry.opentofu.org/databricks/databricks" {\n version = "1.140.0"\n hashes = ["h1:eA=="]\n}\n'
    deployment = tofu(write(tmp_path, {"main.tf": required + SCHEMA, ".terraform.lock.hcl": lock}), provider="builtin")
    assert deployment.plan().counts == "+1 ~0 -0"
    assert "asks for the provider ~> 1.140.0" in deployment.warnings[0]


def test_the_builtin_provider_refuses_an_attribute_by_name(tofu, tmp_path):
    job = 'resource "databricks_job" "j" {\n always_running = true\n}'
    with pytest.raises(CheckFailed, match=r"(?s)databricks_job\.always_running.*--provider official"):
        tofu(module(tmp_path, job), provider="builtin").plan()


def test_the_builtin_provider_refuses_a_host_that_is_not_a_fake(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        module(tmp_path, SCHEMA, f'provider "databricks" {{\n host = "http://127.0.0.1:{closed.getsockname()[1]}"\n}}')
        done = command("tofu-harness", "exec", "--provider", "builtin", "tofu", "plan", "-no-color", cwd=tmp_path)
    assert done.returncode == 1 and "only talks to a running fake" in done.stderr
