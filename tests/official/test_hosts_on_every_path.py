"""Blocks get their hosts however the official provider is started. These tests need that provider."""

import pytest

from fake_databricks import FakeDatabricks
from hosts import ACCOUNT, ACCOUNT_ID, block, resource, scope, scopes_by_workspace, unheard_port
from provider_mirror import packed, seal
from support import check, module, write
from tofu_harness import Tofu
from tofu_harness.provider.choice import RECORDED_VERSION, choose_provider
from tofu_harness.provider.packages import PLATFORM

CREDENTIALS = resource(
    "mws_credentials", "c", "a", 'credentials_name = "c"', 'role_arn = "arn:aws:iam::123456789012:role/r"'
)


@pytest.fixture(autouse=True)
def program():
    package = choose_provider(None, None).installable()
    assert package, "run `make test-official`"
    return package.program()


@pytest.fixture
def two_hosts(fake_workspace, tmp_path):
    """A module whose second host is a port that must hear nothing."""
    with unheard_port() as url:
        own = block("own", f'host = "{url}"', 'token = "the-real-token"')
        yield module(tmp_path / "m", own, scope("first"), scope("own", "own"))
    assert scopes_by_workspace(fake_workspace) == {"default": ["first"], url.removeprefix("http://"): ["own"]}


def test_with_a_log_which_also_has_the_providers_calls(tofu, two_hosts, tmp_path):
    tofu(two_hosts, environment={"TF_LOG": "debug", "TF_LOG_PATH": str(tmp_path / "log")}).apply()
    log = (tmp_path / "log").read_text()
    assert "POST /api/2.0/secrets/scopes/create" in log and "the-real-token" not in log


def test_from_a_mirror_of_zip_files(tofu, two_hosts, program, tmp_path, monkeypatch):
    name = f"terraform-provider-databricks_{RECORDED_VERSION}_{PLATFORM}.zip"
    seal(tmp_path / "home", monkeypatch)
    write(tmp_path / "home/empty/registry.opentofu.org/databricks/databricks", {name: packed(program.read_bytes())})
    deployment = tofu(two_hosts)
    assert deployment.provider.package.path.name == name
    deployment.apply()


def test_the_builtin_provider_writes_to_the_account_what_the_official_one_does(tmp_path):
    def history(provider):
        versions = [
            module(tmp_path / name, block("a", *ACCOUNT), resource("group", "g", "a", f'display_name = "{name}"'))
            for name in ("old", "new")
        ]
        with FakeDatabricks() as fake, Tofu(versions[0], fake, provider=provider) as deployment:
            plans = [deployment.apply().describe(), deployment.use(versions[1]).apply().describe()]
            values = deployment.state()["databricks_group.g"].values
            values["url"] = values["url"].removeprefix(fake.account_url)
            deployment.destroy()
            writes = [(call.host, call.method, call.path, call.body) for call in fake.journal if call.method != "GET"]
        return plans, values, writes

    assert history("builtin") == history(None)


def test_an_accounts_resource_fails_on_a_workspace_with_a_hint(tmp_path):
    done = check(module(tmp_path, block("a", 'host = "one.invalid"', f'account_id = "{ACCOUNT_ID}"'), CREDENTIALS))
    assert done.returncode == 1
    assert "Hint: This belongs to the account, but its provider block leads to a workspace." in done.stdout


def test_a_module_with_no_block_and_an_accounts_resources_gets_the_account(tmp_path):
    done = check(module(tmp_path, CREDENTIALS.replace("provider = databricks.a", "")))
    assert done.returncode == 0, done.output


def test_a_block_gets_the_workspace_that_its_module_has_created(fake_workspace, tofu, tmp_path):
    settings = [f'account_id = "{ACCOUNT_ID}"', 'workspace_name = "made"', 'aws_region = "us-east-1"']
    workspace = resource("mws_workspaces", "w", "a", *settings, 'compute_mode = "SERVERLESS"')
    by_id = "provider_config {\n workspace_id = databricks_mws_workspaces.w.workspace_id\n}"
    made = block(None, "host = databricks_mws_workspaces.w.workspace_url")
    module(tmp_path, block("a", *ACCOUNT), workspace, made, scope("by_url"), scope("by_id", "a", by_id))
    tofu(tmp_path).apply()
    assert scopes_by_workspace(fake_workspace) == {"default": [], "made": ["by_id", "by_url"]}
    done = check(tmp_path)
    assert done.returncode == 0 and "left behind" not in done.stdout, done.output
