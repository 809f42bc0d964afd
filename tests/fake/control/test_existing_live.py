"""These tests add entries of `existing` to a running fake, and ask what it holds."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from fake_databricks import SetupError, Workspace
from fake_databricks.existing.loading import SERVICES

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
