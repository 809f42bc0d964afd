"""These tests add entries of `existing` to a running fake, and ask what it holds."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from fake_databricks import FakeDatabricks, SetupError, Workspace
from fake_databricks.existing.loading import SERVICES
from kept import KeptFake

FIRST_ID = 1234567890123456
BY_NAME = {
    "account.workspaces": {"workspace_name": "prod"},
    "account.metastores": {"name": "north"},
    "account.users": {"userName": "Far@example.com"},
    "account.groups": {"displayName": "auditors"},
    "account.service_principals": {"displayName": "far robot"},
    "users": {"userName": "Ana@example.com"},
    "groups": {"displayName": "analysts"},
    "service_principals": {"displayName": "robot"},
    "node_types": {"node_type_id": "z9.huge"},
    "spark_versions": {"key": "99.1.x-scala2.13"},
    "dbfs": {"path": "dbfs:/FileStore/a.jar"},
    "secrets": {"scope": "etl", "key": "password"},
    "notification_destinations": {"display_name": "pager"},
    "cluster_policies": {"name": "small"},
    "instance_pools": {"instance_pool_name": "warm"},
    "global_init_scripts": {"name": "proxy"},
    "warehouses": {"name": "bi"},
    "lakeview": {"display_name": "sales"},
    "clusters": {"cluster_name": "shared"},
    "instance_profiles": {"instance_profile_arn": "arn:aws:iam::123456789012:instance-profile/etl"},
    "pipelines": {"name": "ingest"},
    "repos": {"path": "/Repos/team/etl"},
    "queries": {"display_name": "daily"},
    "alerts": {"display_name": "late"},
    "alerts_v2": {"display_name": "later"},
    "apps": {"name": "portal"},
    "experiments": {"name": "/Shared/churn"},
    "model_registry": {"name": "churn"},
    "serving_endpoints": {"name": "scores"},
    "vector_search_endpoints": {"name": "search"},
    "ip_access_lists": {"label": "office"},
    "account.credentials": {"credentials_name": "role"},
    "account.storage": {"storage_configuration_name": "root"},
    "account.networks": {"network_name": "vpc"},
    "account.private_access": {"private_access_settings_name": "private"},
    "account.vpc_endpoints": {"vpc_endpoint_name": "relay"},
    "account.encryption_keys": {"customer_managed_key_id": "k1"},
    "account.network_connectivity": {"name": "ncc"},
    "account.budget_policy": {"policy_name": "team"},
    "account.network_policies": {"network_policy_id": "closed"},
    "data_sources": {"id": "a-data-source"},
    "workspace": {"path": "/Workspace/Shared/etl/load"},
    "tag_policies": {"tag_key": "domain"},
    "storage_credentials": {"name": "Lake"},
    "credentials": {"name": "queue"},
    "external_locations": {"name": "landing"},
    "connections": {"name": "crm"},
    "catalogs": {"name": "Sales"},
    "schemas": {"full_name": "sales.Raw"},
    "volumes": {"full_name": "sales.raw.inbox"},
    "tables": {"full_name": "sales.raw.orders"},
    "functions": {"full_name": "sales.raw.mask"},
    "registered_models": {"full_name": "sales.raw.churn"},
    "shares": {"name": "public"},
    "recipients": {"name": "partner"},
    "account.access_control": {
        "name": "accounts/1/ruleSets/default",
        "grant_rules": [{"role": "roles/marketplace.admin", "principals": ["groups/auditors"]}],
    },
    "files": {"path": "/Volumes/ops/code/wheels/a.whl"},
    "grants": {
        "securable_type": "catalog",
        "full_name": "sales",
        "privilege_assignments": [{"principal": "auditors", "privileges": ["USE_CATALOG"]}],
    },
    "jobs": {"settings": {"name": "nightly"}},
    "permissions": {
        "path": "/Shared/etl/load",
        "access_control_list": [{"group_name": "analysts", "permission_level": "CAN_RUN"}],
    },
}
BY_ID = {
    "account.workspaces": {"workspace_id": 77},
    "account.metastores": {"metastore_id": "../m", "workspace_ids": [77]},
    "account.groups": {"id": 41, "displayName": "owners"},
    "users": {"id": 42, "userName": "bo@example.com", "active": True},
    "clusters": {"cluster_id": "0101-1-a", "num_workers": 2},
    "warehouses": {"id": "abc"},
    "experiments": {"experiment_id": 12},
    "storage_credentials": {"id": "11111111-2222-4333-8444-555555555555"},
    "external_locations": {"url": "s3://lake/raw"},
    "jobs": {"job_id": 7},
}
EVERYTHING = {service: [BY_NAME[service]] for service in SERVICES}


def held(workspace, entries):
    return {service for service, entry in entries.items() if workspace.holds(service, entry)}


@pytest.mark.parametrize("entries", [BY_NAME, BY_ID], ids=["by name", "by id"])
def test_entries_that_are_added_one_by_one_give_the_world_that_a_file_gives(entries):
    workspace = Workspace({"cloud": "aws", "strict": True})
    before = workspace.account.inventory()
    added = set()

    with ThreadPoolExecutor(1) as thread:
        for service, entry in entries.items():
            assert not workspace.holds(service, entry), service
            added |= thread.submit(workspace.add_existing, {service: [entry]}).result()

    from_file = Workspace({"cloud": "aws", "existing": {service: [entry] for service, entry in entries.items()}})
    assert held(workspace, entries) == held(from_file, entries) == set(entries)
    assert workspace.account.inventory() == from_file.account.inventory()
    assert added & workspace.account.inventory() == workspace.account.inventory() - before
    assert workspace.account.findings() == []
    workspace.reset()
    assert held(workspace, entries) == set()


def test_a_mistake_leaves_nothing_behind():
    workspace = Workspace({"cloud": "aws"})
    workspace.clock.advance("1h")
    now = workspace.clock.now
    before = workspace.account.inventory()

    with pytest.raises(SetupError, match=r"existing.permissions\[0\].object_id: must be a type and an id"):
        workspace.add_existing(EVERYTHING | {"permissions": [{"object_id": "7"}]})

    assert workspace.account.inventory() == before
    assert held(workspace, BY_NAME) == set()
    assert workspace.clock.now == now
    assert workspace.add_existing(EVERYTHING) == Workspace({"cloud": "aws"}).add_existing(EVERYTHING)


def test_a_mistake_puts_a_replaced_object_back_in_its_place():
    policies = [{"policy_id": name, "name": name} for name in ("A", "B")]
    workspace = Workspace({"existing": {"cluster_policies": policies}})
    before = list(workspace.services["cluster-policies"].ids())
    with pytest.raises(SetupError):
        workspace.add_existing({"cluster_policies": [{"policy_id": "C", "name": "A"}], "permissions": [{}]})
    assert list(workspace.services["cluster-policies"].ids()) == before


def test_a_user_joins_a_group_that_is_there_by_its_id():
    with FakeDatabricks({"existing": {"groups": [{"id": 44, "displayName": "analysts"}]}}) as fake:
        fake.workspace.add_existing({"users": [{"id": 45, "userName": "new@example.com", "groups": [{"value": 44}]}]})
        assert [member.value for member in fake.client().groups.get("44").members] == ["45"]


def test_a_store_keeps_what_was_added_until_a_reset(tmp_path):
    listed = {service: [entry] for service, entry in BY_ID.items()}
    with KeptFake(tmp_path / "state", {"existing": listed}) as fake:
        with pytest.raises(SetupError):
            fake.workspace.add_existing(EVERYTHING | {"permissions": [{"object_id": "7"}]})
        assert held(fake.workspace, BY_NAME) == set()
        fake.workspace.add_existing(EVERYTHING)

        fake.restart()
        assert held(fake.workspace, BY_NAME) == set(SERVICES)

        fake.workspace.reset()
        fake.restart()
        assert held(fake.workspace, BY_NAME) == set()
        assert held(fake.workspace, BY_ID) == set(BY_ID)


def test_a_finding_that_waits_for_an_object_goes_only_when_that_is_really_added():
    workspace = Workspace()
    task = {"task_key": "load", "notebook_task": {"notebook_path": "/Shared/load"}}
    workspace.jobs.create({"name": "nightly", "tasks": [task]}, "2.2")
    notebook = {"workspace": [{"path": "/Shared/load"}]}

    with pytest.raises(SetupError):
        workspace.add_existing(notebook | {"permissions": [{"object_id": "7"}]})
    assert ["/Shared/load" in finding.message for finding in workspace.account.findings()] == [True]

    workspace.add_existing(notebook)
    assert workspace.account.findings() == []


def test_a_listed_workspace_has_its_own_objects_and_its_own_metastore():
    inner = {"catalogs": [{"name": "sales"}], "clusters": [{"cluster_id": "c"}], "groups": [{"displayName": "ops"}]}
    existing = {
        "account.workspaces": [{"workspace_id": 77, "workspace_name": "prod", "existing": inner}],
        "account.metastores": [{"metastore_id": "m", "region": "north", "workspace_ids": [77]}],
    }
    first = Workspace({"existing": existing})
    prod = first.account.existing_workspace("prod")
    entries = {service: entry for service, [entry] in inner.items()}

    assert (prod.id, prod.metastore.root.id) == (77, "m")
    assert held(prod, entries) == set(inner)
    assert held(first, entries) == set()
    assert prod.holds("schemas", {"full_name": "main.default"})
    assert first.holds("account.metastores", {"region": "north", "workspace_ids": [77]})
    assert not first.holds("account.metastores", {"metastore_id": "m", "workspace_ids": [77, FIRST_ID]})


@pytest.mark.parametrize(
    ("service", "in_the_account", "in_the_workspace"),
    [
        ("users", {"id": 5, "userName": "ana@example.com"}, {"userName": "Ana@example.com"}),
        ("groups", {"id": 5, "displayName": "ops"}, {"id": 5, "displayName": "another name"}),
        ("service_principals", {"id": 5, "applicationId": "a", "displayName": "robot"}, {"displayName": "robot"}),
    ],
)
def test_a_workspace_is_given_the_principal_that_the_account_has(service, in_the_account, in_the_workspace):
    workspace = Workspace({"existing": {f"account.{service}": [in_the_account]}})
    assert not workspace.holds(service, {"id": 5})

    added = workspace.add_existing({service: [in_the_workspace]})

    assert added == {("workspace assignment", f"{FIRST_ID}|5")}
    assert workspace.holds(service, {field: value for field, value in in_the_account.items() if field != "id"})


def test_a_workspace_lists_the_members_of_a_group_of_the_account():
    existing = {
        "account.users": [{"id": 5, "userName": "ana@example.com"}],
        "account.groups": [{"id": 6, "displayName": "ops", "members": [{"value": 5}]}],
        "users": [{"id": 7, "userName": "bo@example.com"}],
        "groups": [{"displayName": "ops", "members": [{"value": 7}]}],
    }
    workspace = Workspace({"existing": existing})

    assert workspace.identity.directory.member_ids("6") == ["5", "7"]
    assert workspace.account.identity.directory.member_ids("6") == ["5", "7"]


def test_what_a_workspace_starts_with_is_held():
    workspace = Workspace({"cloud": "azure", "existing": {"external_locations": [{"url": "abfss://a@b.c/raw"}]}})
    entries = {
        "catalogs": {"name": "SYSTEM"},
        "schemas": {"full_name": "hive_metastore.default"},
        "tables": {"full_name": "main.information_schema.tables"},
        "external_locations": {"url": "abfss://a@b.c/raw/orders"},
        "users": {"userName": "admins"},
        "groups": {"displayName": "users"},
        "account.groups": {"displayName": "account users"},
        "account.workspaces": {"workspace_id": FIRST_ID},
        "account.network_policies": {"network_policy_id": "default-policy"},
        "cluster_policies": {"name": "Personal Compute"},
        "workspace": {"path": "/Shared"},
    }

    assert held(workspace, entries) == set(entries)
    assert not workspace.holds("account.groups", {"displayName": "users"})
    assert not workspace.holds("external_locations", {"url": "abfss://a@b.c/rawer"})


def test_a_workspace_with_no_metastore_holds_and_takes_no_securable():
    workspace = Workspace().account.create_workspace("new")

    assert not workspace.holds("catalogs", {"name": "main"})
    with pytest.raises(SetupError, match="No metastore assigned"):
        workspace.add_existing({"catalogs": [{"name": "sales"}]})


@pytest.mark.parametrize(
    ("service", "problem"), [("cluster", "did you mean 'clusters'"), ("clusters", "cluster_id: is required")]
)
def test_a_question_that_identifies_nothing_is_refused(service, problem):
    with pytest.raises(SetupError, match=problem):
        Workspace().holds(service, {})


def test_a_client_can_use_what_was_added_by_its_id():
    with FakeDatabricks() as fake:
        fake.workspace.add_existing(
            {"data_sources": [{"id": "old"}], "storage_credentials": [{"id": "c", "name": "a"}]}
        )
        client = fake.client()

        assert client.queries_legacy.create(name="q", query="SELECT 1", data_source_id="old").data_source_id == "old"
        metastore = client.metastores.update(client.metastores.current().metastore_id, storage_root_credential_id="c")
        assert metastore.storage_root_credential_name == "a"
