"""`auto` installs the official provider from a mirror on loopback, and it then runs. These tests need that provider."""

import pytest

from provider_mirror import POOL, network_mirror
from support import SCHEMA, check, command, module
from tofu_harness.provider.choice import choose_provider


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    package = choose_provider(None, None).installable()
    assert package, "run `make test-official`"
    with network_mirror(tmp_path / "home", monkeypatch, package.program().read_bytes()):
        yield


def test_a_check_moves_on_to_it_with_the_state_of_the_builtin_one(tmp_path):
    versions = [module(tmp_path / "v1", SCHEMA), module(tmp_path / "v2", SCHEMA, POOL)]
    done = check(*versions, "--expect", "+1 ~0 -0", "--expect", "+1 ~0 -0")
    assert done.returncode == 0, done.output
    assert "does not have databricks_instance_pool, so the official provider 1.128.0 runs instead" in done.stdout


def test_so_does_a_deployment_that_keeps_its_state(fake_workspace, tmp_path):
    for blocks, provider in (([SCHEMA], "built-in"), ([SCHEMA, POOL], "official")):
        arguments = ["apply", module(tmp_path / "m", *blocks), "--state-dir", tmp_path / "state"]
        done = command("tofu-harness", *arguments, **fake_workspace.env)
        assert f"and the {provider} provider" in done.stdout and "Applied: +1 ~0 -0" in done.stdout, done.output


def test_so_does_a_tofu_under_exec(tmp_path):
    script = "tofu init && tofu apply -auto-approve -no-color"
    done = command("tofu-harness", "exec", "sh", "-c", script, cwd=module(tmp_path / "m", POOL))
    assert done.returncode == 0 and "1 added" in done.stdout, done.output
