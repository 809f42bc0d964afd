"""The official provider mounts Azure storage on a fake, under a name that only our proxy knows."""

from contextlib import closing
from http.client import HTTPConnection

import pytest

from fake_databricks import FakeDatabricks
from hosts import ACCOUNT, block, resource, unheard_port
from support import module
from tofu_harness import Tofu, TofuError
from tofu_harness.provider.choice import choose_provider
from tofu_harness.provider.official.forwarder import Forwarder

SOURCE = "abfss://raw@lake.dfs.core.windows.net"


@pytest.fixture(autouse=True)
def require_the_official_provider():
    assert choose_provider(None, None).kind == "official", "run `make test-official`"


def mount(alias):
    """It names no cluster and no tenant, and its block is dynamic."""
    label = alias or "first"
    settings = f"""
        container_name         = "raw"
        storage_account_name   = "lake"
        client_id              = "00000000-0000-4000-8000-000000000002"
        client_secret_scope    = databricks_secret.{label}.scope
        client_secret_key      = databricks_secret.{label}.key
        initialize_file_system = false
    """
    secret = (f"scope = databricks_secret_scope.{label}.name", 'key = "key"', 'string_value = "not-a-real-key"')
    abfs = f'dynamic "abfs" {{\nfor_each = [1]\ncontent {{{settings}}}\n}}'
    return (
        resource("secret_scope", label, alias, f'name = "{label}"')
        + resource("secret", label, alias, *secret)
        + resource("mount", label, alias, f'name = "{label}"', abfs)
    )


def mounts_by_workspace(fake):
    return {
        workspace.name: sorted(name for kind, name in workspace.inventory() if kind == "mount")
        for workspace in fake.account.workspaces.values()
    }


def test_each_mount_lands_in_its_blocks_workspace_and_the_name_stays_out_of_the_state(tmp_path):
    with FakeDatabricks({"cloud": "azure"}) as fake:
        by_id = block("by_id", *ACCOUNT, f"workspace_id = {fake.account.existing_workspace('other').id}")
        by_host = block("by_host", 'host = "https://own.invalid"')
        me = 'data "databricks_current_user" "me" {}'
        module(tmp_path, by_id, by_host, me, mount(None), mount("by_id"), mount("by_host"))
        with Tofu(tmp_path, fake) as deployment:
            deployment.apply()
            assert mounts_by_workspace(fake) == {
                "default": ["/mnt/first"],
                "other": ["/mnt/by_id"],
                "own.invalid": ["/mnt/by_host"],
            }
            assert deployment.state()["databricks_mount.first"].values["source"] == SOURCE
            assert "azuredatabricks" not in deployment.state_file.path.read_text()
            deployment.destroy()
            assert not any(mounts_by_workspace(fake).values())


def test_on_another_cloud_the_provider_fails_as_it_does_there(tmp_path):
    with FakeDatabricks({"cloud": "aws"}) as fake, Tofu(module(tmp_path, mount(None)), fake) as deployment:
        with pytest.raises(TofuError, match=r"cannot create mount: .*non-Azure environment"):
            deployment.apply()
        assert mounts_by_workspace(fake) == {"default": []}


def test_the_proxy_serves_only_the_names_that_it_gave_out(fake_workspace):
    def status(method, target):
        with closing(HTTPConnection("127.0.0.1", forwarder.server_port)) as connection:
            connection.request(method, target)
            return connection.getresponse().status

    with closing(Forwarder()) as forwarder, unheard_port() as other_url:
        given = forwarder.azure_url_for(fake_workspace.url)
        own_port = fake_workspace.url.rpartition(":")[2]
        other_port = other_url.rpartition(":")[2]
        assert status("GET", f"{given}/_fake/health") == 200
        assert status("GET", f"{given.replace(own_port, other_port)}/") == 403
        assert status("POST", f"{other_url}/") == 403
        assert status("CONNECT", f"127.0.0.1:{other_port}") == 501
