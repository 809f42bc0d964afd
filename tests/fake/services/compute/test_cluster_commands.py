"""Mounts and legacy table ACLs are changed by commands on a cluster. The trial `mounts` has the provider do so."""

from functools import partial

import pytest
from databricks.sdk.errors import NotImplemented as NotServed
from databricks.sdk.service.compute import Language

from fake_databricks import FakeDatabricks, UnmetExpectation

MOUNT = """
def safe_mount(point, source, configs):
    if point not in [mount.mountPoint for mount in dbutils.fs.mounts()]:
        try:
            dbutils.fs.mount(source, point, extra_configs=configs)
        except OSError:
            dbutils.fs.unmount(point)
safe_mount("/mnt/raw", "s3a://raw", %s)
"""


def runner_of(client):
    cluster_id = client.clusters.create_and_wait("15.4.x-scala2.12", node_type_id="i3.xlarge").cluster_id
    commands = client.command_execution
    context_id = commands.create_and_wait(cluster_id=cluster_id, language=Language.PYTHON).id

    def run(command, language=Language.PYTHON):
        return commands.execute_and_wait(
            cluster_id=cluster_id, context_id=context_id, language=language, command=command
        ).results

    return run


@pytest.fixture
def run(client):
    return runner_of(client)


def test_a_mount_needs_its_secrets_and_keeps_credentials_out_of_the_journal(run, fake_workspace):
    assert "does not exist" in run(MOUNT % '{"key": dbutils.secrets.get("absent", "key")}').summary
    assert ("mount", "/mnt/raw") not in fake_workspace.workspace.inventory()
    assert run(MOUNT % '{"fs.s3a.secret.key": "open sesame"}').data == "s3a://raw"
    assert ("mount", "/mnt/raw") in fake_workspace.workspace.inventory()
    assert "sesame" not in str([call.body for call in fake_workspace.journal])


def test_the_pages_show_a_mounts_source_and_a_legacy_grants_privilege(run, api, tmp_path):
    run(MOUNT.replace("s3a://raw", "s3a://me:sesame@raw") % "{}")
    run("GRANT MODIFY ON ANY FILE TO `users`", Language.SQL)
    assert b"users has MODIFY on legacy any file" in api.send("GET /resources/legacy-grant").data
    api.fake.save_pages(tmp_path)
    [mount] = [page for path in tmp_path.iterdir() if "<h1>/mnt/raw</h1>" in (page := path.read_text())]
    assert "s3a://me:***@raw" in mount


def test_a_mount_may_name_any_secret_of_a_key_vault(run, api):
    vault = {"resource_id": "/subscriptions/s/vaults/v", "dns_name": "https://vault.invalid/"}
    scope = {"scope": "vault", "scope_backend_type": "AZURE_KEYVAULT", "backend_azure_keyvault": vault}
    api("POST 2.0/secrets/scopes/create", scope)
    assert run(MOUNT % '{"key": dbutils.secrets.get("vault", "any")}').data == "s3a://raw"


@pytest.mark.parametrize("program", ["print(1)", "def (", 'dbutils.fs.unmount("/mnt/raw")', MOUNT % "load_configs()"])
def test_any_other_program_is_not_served(program):
    with pytest.raises(UnmetExpectation, match="language python"), FakeDatabricks() as fake, pytest.raises(NotServed):
        runner_of(fake.client())(program)


def test_legacy_grants_are_kept(run):
    def sql(statement):
        return run(statement, Language.SQL)

    sql("GRANT SELECT, MODIFY ON ANY FILE  TO `users`")
    sql("REVOKE MODIFY ON ANY FILE FROM `users`")
    assert "Unknown privilege" in sql("GRANT FLY ON ANY FILE TO `users`").summary
    assert "Could not find" in sql("GRANT SELECT ON ANY FILE TO `nobody`").summary
    assert sql("SHOW GRANT ON ANY FILE").data == [["users", "SELECT", "ANY_FILE", ""]]
    assert "specify the catalog name" in sql("SHOW GRANT ON CATALOG").summary


def test_the_hive_metastore_has_legacy_grants_on_its_tables():
    with FakeDatabricks({"cloud": "aws"}) as fake:
        sql = partial(runner_of(fake.client()), language=Language.SQL)
        sql("USE CATALOG hive_metastore")
        assert "does not exist" in sql("GRANT SELECT ON TABLE `default`.`orders` TO `users`").summary
        sql("CREATE TABLE default.orders (id INT)")
        sql("GRANT SELECT ON TABLE `default`.`orders` TO `users`")
        assert sql("SHOW GRANT ON TABLE `default`.`orders`").data == [["users", "SELECT", "TABLE", "default.orders"]]
        sql("REVOKE ALL PRIVILEGES ON TABLE `default`.`orders` FROM `users`")
        assert not sql("SHOW GRANT ON TABLE `default`.`orders`").data
