"""An account's provider block gets the fake's account, and a resource with the wrong block fails."""

import json

import pytest

from fake_databricks import FakeDatabricks
from hosts import ACCOUNT, ACCOUNT_ID, block, resource, scope, scopes_by_workspace
from support import FIXTURES, check, module
from tofu_harness import Tofu, TofuError
from tofu_harness.driver.wrong_host import with_hints

GROUP = resource("group", "g", "a", 'display_name = "surveyors"')


def hosts_of_new_groups(fake):
    return [call.host for call in fake.journal if call.method == "POST" and call.path.endswith("/Groups")]


def test_a_workspace_grants_to_a_group_of_the_account():
    done = check(FIXTURES / "hosts/account-group", "--json")
    assert done.returncode == 0, done.output
    assert json.loads(done.stdout)["steps"][-1]["leftovers"] == []


def test_a_workspaces_resource_fails_on_the_account_with_a_hint():
    done = check(FIXTURES / "hosts/wrong-block")
    assert done.returncode == 1
    assert "cannot create secret scope: managing workspace-level resources requires a workspace_id" in done.stdout
    assert "Hint: This belongs in a workspace, but its provider block leads to the account." in done.stdout


def test_a_grant_to_a_workspaces_own_group_says_where_to_make_the_group(tofu, tmp_path):
    group = 'resource "databricks_group" "g" {\n  display_name = "readers"\n}'
    grant = """
        resource "databricks_grant" "g" {
          catalog    = "main"
          principal  = databricks_group.g.display_name
          privileges = ["USE_CATALOG"]
        }
    """
    with pytest.raises(TofuError, match="Make it through the account's block") as failure:
        tofu(module(tmp_path, group, grant)).apply()
    assert "workspace file" not in str(failure.value)


def test_each_hint_stands_under_its_own_error():
    assert with_hints("cannot create group: already exists") == "cannot create group: already exists"
    error, hint = with_hints("cannot create catalog: No metastore assigned for the current workspace.").splitlines()
    assert error.startswith("cannot create catalog") and "databricks_metastore_assignment" in hint


@pytest.mark.parametrize(
    ("lines", "host"),
    [
        (ACCOUNT, "account"),
        (['host = lower("ACCOUNTS.invalid")'], "account"),
        (['profile = "my-account"'], "account"),
        ([f'account_id = "{ACCOUNT_ID}"'], "account"),
        (['host = "one.invalid"', f'account_id = "{ACCOUNT_ID}"'], "default"),
        (['profile = "dev"'], "default"),
        (['profile = "accounting"'], "default"),
        (['profile = "dev-service-account"'], "default"),
    ],
)
def test_which_blocks_are_the_accounts(fake_workspace, tofu, tmp_path, lines, host):
    tofu(module(tmp_path, block("a", *lines), GROUP)).apply()
    assert hosts_of_new_groups(fake_workspace) == [host]


def test_a_block_with_no_host_is_a_workspaces_if_its_resources_are(fake_workspace, tofu, tmp_path):
    tofu(
        module(tmp_path, block("a", 'profile = "my-account"', f'account_id = "{ACCOUNT_ID}"'), scope("s", "a"))
    ).apply()
    assert scopes_by_workspace(fake_workspace) == {"default": ["s"]}


def test_an_account_block_reaches_the_workspace_of_its_workspace_id(fake_workspace, tofu, tmp_path):
    blocks = [block(name, *ACCOUNT, f"workspace_id = {number}") for name, number in (("dev", 2), ("prod", 1))]
    job = resource("job", "j", "prod", 'task {\n task_key = "a"\n notebook_task {\n notebook_path = "/a"\n }\n}')
    deployment = tofu(module(tmp_path, *blocks, scope("dev", "dev"), scope("prod", "prod"), job))
    deployment.apply()
    assert scopes_by_workspace(fake_workspace) == {"default": ["dev"], "workspace_id:1": ["prod"]}
    assert [outcome.result for outcome in deployment.build()] == ["SUCCESS"]


def test_a_resource_reaches_the_workspace_of_its_provider_config(fake_workspace, tofu, tmp_path):
    def version(workspace_id):
        config = f'provider_config {{\n workspace_id = "{workspace_id}"\n}}'
        return module(tmp_path / str(workspace_id), block(None, *ACCOUNT), scope("s", None, config))

    deployment = tofu(version(fake_workspace.account.existing_workspace("other").id))
    deployment.apply()
    assert scopes_by_workspace(fake_workspace) == {"default": [], "other": ["s"]}
    deployment.destroy()
    assert scopes_by_workspace(fake_workspace) == {"default": [], "other": []}
    with pytest.raises(TofuError, match="Hint: The fake's account has no workspace with that id"):
        deployment.use(version(404)).apply()


def test_an_oauth_client_signs_in_on_every_host(tmp_path):
    settings = {"oauth_clients": {"deployer": "its-secret"}}
    blocks = [block("a", *ACCOUNT), GROUP, block("prod", 'host = "prod.invalid"'), scope("dev"), scope("prod", "prod")]
    with FakeDatabricks(settings) as fake, Tofu(module(tmp_path, *blocks), fake) as deployment:
        deployment.apply()
        assert hosts_of_new_groups(fake) == ["account"]
        assert scopes_by_workspace(fake) == {"default": ["dev"], "prod.invalid": ["prod"]}
