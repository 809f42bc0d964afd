"""What a resource names can be added to the fake, and is then found there."""

import pytest

from fake_databricks import FakeDatabricks
from tofu_harness.assume.surroundings import Host, Surroundings
from tofu_harness.invent.blanks import World

APPLICATION = "6f1c0e52-3b7a-4c19-9d48-2e5a7b8c9d01"
NEEDS = [
    ("grants", {"table": "a.b.c", "grant": [{"principal": "readers"}]}, ["table 'a.b.c'", "group 'readers'"]),
    (
        "grant",
        {"external_location": "lake", "principal": APPLICATION},
        ["external location 'lake'", f"service principal '{APPLICATION}'"],
    ),
    ("volume", {"catalog_name": "a", "schema_name": "b"}, ["catalog 'a'", "schema 'a.b'"]),
    ("catalog", {"storage_root": "s3://lake/a/"}, ["an external location for 's3://lake/a'"]),
    ("external_location", {"credential_name": "reader"}, ["storage credential 'reader'"]),
    (
        "permissions",
        {"job_id": "7", "access_control": [{"user_name": "Ana@example.com"}]},
        ["job '7'", "user 'ana@example.com'"],
    ),
    ("group_member", {"group_id": "11", "member_id": "12"}, ["group '11'", "user '12'"]),
    ("cluster", {"policy_id": "A1", "instance_pool_id": "p-1"}, ["cluster policy 'A1'", "instance pool 'p-1'"]),
    ("cluster", {"spark_conf": {"job_id": "7", "key": "{{secrets/crm/key}}"}}, ["secret 'crm/key'"]),
    (
        "job",
        {"task": [{"existing_cluster_id": "c-1", "sql_task": [{"warehouse_id": "w1"}]}]},
        ["cluster 'c-1'", "warehouse 'w1'"],
    ),
    ("job", {"task": [{"notebook_task": [{"notebook_path": "/Workspace/Shared/a"}]}]}, ["notebook '/Shared/a'"]),
    ("job", {"task": [{"notebook_task": [{"notebook_path": "/a", "source": "GIT"}]}]}, []),
    ("library", {"whl": "/Volumes/a/b/c/d.whl"}, ["volume 'a.b.c'", "file '/Volumes/a/b/c/d.whl'"]),
    ("metastore_assignment", {"workspace_id": 42, "metastore_id": "m-1"}, ["workspace '42'", "metastore 'm-1'"]),
    ("mws_workspaces", {"credentials_id": "c1", "network_id": "n1"}, ["credentials 'c1'", "network 'n1'"]),
    ("mws_ncc_binding", {"network_connectivity_config_id": "n1"}, ["network connectivity config 'n1'"]),
    ("grants", {"catalog": "main", "grant": [{"principal": "account users"}, {"principal": "admins"}]}, []),
    ("cluster", {"node_type_id": "Standard_D3_v2", "spark_version": "1.0"}, []),
]


@pytest.fixture
def surroundings():
    return Surroundings(FakeDatabricks({"cloud": "aws"}), World("aws", "eu-central-1", "", 0, "", ""))


def supplied(surroundings):
    return [str(each.thing) for each in surroundings.supplied]


@pytest.mark.parametrize(("kind", "values", "expected"), NEEDS)
def test_what_is_named_is_supplied_once(surroundings, kind, values, expected):
    for _ in range(2):
        surroundings.supply("resource", f"databricks_{kind}", values, Host())
    assert supplied(surroundings) == expected


def test_nothing_is_supplied_inside_what_the_module_makes(surroundings):
    surroundings.note_planned("databricks_catalog", {"name": "Sales"}, Host())
    surroundings.note_planned("databricks_secret_scope", {"name": "crm"}, Host())
    surroundings.note_planned("databricks_external_location", {"name": "lake", "url": "s3://lake/a/"}, Host())
    surroundings.supply("resource", "databricks_grants", {"table": "sales.raw.orders"}, Host())
    surroundings.supply("resource", "databricks_cluster", {"spark_conf": {"key": "{{secrets/crm/key}}"}}, Host())
    surroundings.supply("resource", "databricks_catalog", {"storage_root": "s3://lake/a/b"}, Host())
    assert supplied(surroundings) == []
    assert surroundings.settle() == []


def test_a_slip_in_a_container_or_in_a_locations_path_is_a_mistake(surroundings):
    surroundings.note_planned("databricks_catalog", {"name": "sales", "storage_root": "s3://lake/bronse/a"}, Host())
    surroundings.note_planned("databricks_external_location", {"name": "lake", "url": "s3://lake/bronze"}, Host())
    surroundings.note_planned("databricks_grants", {"table": "salse.raw.orders"}, Host())
    assert [mistake.key.name for mistake in surroundings.settle()] == ["s3://lake/bronse/a", "salse.raw.orders"]
    assert supplied(surroundings) == []


def test_a_path_that_lacks_the_slash_after_its_location_is_a_mistake(surroundings):
    surroundings.note_planned("databricks_external_location", {"name": "lake", "url": "s3://lake/data"}, Host())
    surroundings.note_planned("databricks_catalog", {"name": "sales", "storage_root": "s3://lake/datasales"}, Host())
    assert [mistake.key.name for mistake in surroundings.settle()] == ["s3://lake/datasales"]
