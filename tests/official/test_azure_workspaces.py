"""A stood-in Azure workspace works from its creation to its deletion. These tests need the official provider."""

import pytest

from fake_databricks import FakeDatabricks
from hosts import ACCOUNT, block, resource, scope, scopes_by_workspace
from support import check, command, module
from tofu_harness import Tofu, TofuError
from tofu_harness.provider.choice import choose_provider

CONFIG = "databricks_mws_network_connectivity_config.egress"


@pytest.fixture(autouse=True)
def require_the_official_provider():
    assert choose_provider(None, None).kind == "official", "run `make test-official`"


def workspace(mode, *lines):
    return f'{mode} "azurerm_databricks_workspace" "w" {{\nresource_group_name = "data"\n' + "\n".join(lines) + "\n}\n"


def reached_in_every_way(reference, label):
    """Gives three provider blocks for one workspace, each with a secret scope."""
    ways = {
        f"{label}_bare": f"host = {reference}.workspace_url",
        f"{label}_id": f"azure_workspace_resource_id = {reference}.id",
        f"{label}_url": f'host = "https://${{{reference}.workspace_url}}/"',
    }
    return "".join(block(alias, line) + scope(alias, alias) for alias, line in ways.items())


def scopes_after_apply(folder):
    with FakeDatabricks() as fake, Tofu(folder, fake, assume=True) as deployment:
        deployment.apply()
        return sorted(scopes for scopes in scopes_by_workspace(fake).values() if scopes)


@pytest.mark.parametrize(("mode", "prefix"), [("resource", ""), ("data", "data.")])
def test_the_only_workspace_is_the_same_by_its_host_and_by_its_id(tmp_path, mode, prefix):
    blocks = reached_in_every_way(f"{prefix}azurerm_databricks_workspace.w", "a")
    module(tmp_path, workspace(mode, 'name = "lake"'), blocks)
    assert scopes_after_apply(tmp_path) == [["a_bare", "a_id", "a_url"]]


def test_each_of_several_workspaces_is_its_own_and_init_keeps_that(tmp_path):
    module(
        tmp_path,
        workspace("resource", "count = 2", 'name = "made${count.index}"'),
        workspace("data", 'for_each = toset(["c", "d"])', "name = each.key"),
        reached_in_every_way("azurerm_databricks_workspace.w[0]", "a"),
        reached_in_every_way("azurerm_databricks_workspace.w[1]", "b"),
        reached_in_every_way('data.azurerm_databricks_workspace.w["c"]', "c"),
        reached_in_every_way('data.azurerm_databricks_workspace.w["d"]', "d"),
        'data "databricks_cluster" "shared" {\nprovider = databricks.d_id\ncluster_name = "shared"\n}\n',
    )
    assert scopes_after_apply(tmp_path) == [[f"{label}_bare", f"{label}_id", f"{label}_url"] for label in "abcd"]
    assert command("tofu-harness", "init", tmp_path).returncode == 0
    result = check("--strict", tmp_path)
    assert result.returncode == 0 and "+12 ~0 -0" in result.output, result.output


def bound(folder, count, *workspace_lines):
    """The provider's delete of a binding does nothing, so only the workspace's end frees the configuration."""
    first = "azurerm_databricks_workspace.w[0]" if count else "azurerm_databricks_workspace.w"
    return module(
        folder,
        block(None, *ACCOUNT),
        workspace("resource", 'name = "lake${count.index}"' if count else 'name = "lake"', count, *workspace_lines),
        resource("mws_network_connectivity_config", "egress", None, 'name = "egress"', 'region = "westeurope"'),
        resource(
            "mws_ncc_binding",
            "egress",
            None,
            f"network_connectivity_config_id = {CONFIG}.network_connectivity_config_id",
            f"workspace_id = {first}.workspace_id",
        ),
    )


@pytest.mark.parametrize("count", ["", "count = 2"])
def test_a_destroyed_workspace_frees_its_connectivity_configuration(tmp_path, count):
    with FakeDatabricks() as fake, Tofu(bound(tmp_path, count, f"depends_on = [{CONFIG}]"), fake, assume=True) as tofu:
        tofu.apply()
        tofu.destroy()
        assert not [kind for kind, _ in fake.account.inventory() if kind == "network connectivity configuration"]


def test_a_configuration_cannot_go_before_its_workspace(tmp_path):
    main = bound(tmp_path, "") / "main.tf"
    main.write_text(main.read_text().replace('"westeurope"', "azurerm_databricks_workspace.w.location"))
    with FakeDatabricks() as fake, Tofu(tmp_path, fake, assume=True) as tofu:
        tofu.apply()
        with pytest.raises(TofuError, match="attached to one or more workspaces"):
            tofu.destroy()
