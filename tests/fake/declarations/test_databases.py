"""Database instances and Postgres projects have a life cycle, and no database behind them."""

import pytest
from databricks.sdk import errors
from databricks.sdk.common.types.fieldmask import FieldMask
from databricks.sdk.service import postgres
from databricks.sdk.service.database import DatabaseCatalog, DatabaseInstance, DatabaseInstanceRef

from kept import KeptFake

PROJECT = "projects/shop"
PRODUCTION = f"{PROJECT}/branches/production"
PRIMARY = f"{PRODUCTION}/endpoints/primary"


@pytest.fixture
def lakebase(client, fake_workspace):
    client.postgres.create_project(postgres.Project(), "shop")
    fake_workspace.clock.advance("1s")
    return client.postgres


def endpoint(**spec):
    return postgres.Endpoint.from_dict({"spec": {"endpoint_type": "ENDPOINT_TYPE_READ_WRITE"} | spec})


def test_an_instance_starts_stops_and_has_children(client, fake_workspace):
    database = client.database
    instance = database.create_database_instance_and_wait(DatabaseInstance("shop", capacity="CU_1"))
    assert instance.read_write_dns.endswith(".invalid")
    assert database.find_database_instance_by_uid(uid=instance.uid).effective_retention_window_in_days == 7
    database.update_database_instance("shop", DatabaseInstance("shop", stopped=True), "stopped")
    fake_workspace.clock.advance("1s")
    assert database.get_database_instance("shop").state.value == "STOPPED"

    copy = DatabaseInstance("copy", capacity="CU_1", parent_instance_ref=DatabaseInstanceRef(name="shop"))
    database.create_database_instance(copy)
    with pytest.raises(errors.BadRequest, match="child"):
        database.delete_database_instance("shop")
    database.delete_database_instance("copy")
    database.delete_database_instance("shop")


@pytest.mark.parametrize(
    "fields",
    [
        {"name": "a--b"},
        {"capacity": "CU_3"},
        {"stopped": True},
        {"retention_window_in_days": 1},
        {"enable_readable_secondaries": True},
    ],
)
def test_an_instance_that_cannot_be_is_refused(api, fields):
    valid = {"name": "shop", "capacity": "CU_1"}
    assert api.refusal("POST 2.0/database/instances", valid | fields).startswith("400 INVALID_PARAMETER_VALUE")
    api("POST 2.0/database/instances", valid)


def test_a_database_catalog_takes_its_name_in_unity_catalog(client):
    client.database.create_database_instance(DatabaseInstance("shop", capacity="CU_1"))
    with pytest.raises(errors.BadRequest, match="already exists"):
        client.database.create_database_catalog(DatabaseCatalog("main", "shop", "orders"))
    client.database.create_database_catalog(DatabaseCatalog("orders", "shop", "orders"))
    assert client.catalogs.get("orders").catalog_type.value == "MANAGED_ONLINE_CATALOG"
    client.database.delete_database_catalog("orders")
    with pytest.raises(errors.NotFound):
        client.catalogs.get("orders")


def test_an_operation_follows_the_clock(client, fake_workspace):
    fake_workspace.scripts.add(match={"resource": "postgres_projects"}, states=[{"PENDING": "5m"}])
    started = fake_workspace.clock.now
    operation = client.postgres.create_project(postgres.Project(), "shop")
    assert not operation.done()
    project = operation.wait()
    assert fake_workspace.clock.now - started == 300_000
    assert (project.name, project.spec, project.status.default_branch) == (PROJECT, None, PRODUCTION)
    with pytest.raises(errors.NotFound):
        client.postgres.get_operation(f"{PROJECT}/operations/1")


def test_a_branch_starts_with_what_its_source_has(lakebase):
    branch = lakebase.create_branch(PROJECT, postgres.Branch.from_dict({"spec": {"ttl": "3600s"}}), "dev").wait()
    assert (branch.status.source_branch, branch.status.default) == (PRODUCTION, False)
    assert branch.status.expire_time.seconds - branch.create_time.seconds == 3600
    [role] = lakebase.list_roles(branch.name)
    [database] = lakebase.list_databases(branch.name)
    [primary] = lakebase.list_endpoints(branch.name)
    assert (database.status.role, primary.endpoint_id) == (role.name, "primary")
    lakebase.update_branch(
        branch.name, postgres.Branch.from_dict({"spec": {"no_expiry": True}}), FieldMask(["spec.expiration"])
    )
    assert lakebase.get_branch(branch.name).status.expire_time is None


def test_the_read_write_endpoint_can_only_be_taken_over(lakebase, api):
    with pytest.raises(errors.InvalidParameterValue, match="read-write endpoint already"):
        lakebase.create_endpoint(PRODUCTION, endpoint(), "second")
    with pytest.raises(errors.AlreadyExists):
        lakebase.create_endpoint(PRODUCTION, endpoint(), "primary")
    lakebase.create_endpoint(PRODUCTION, endpoint(autoscaling_limit_max_cu=4), "primary", replace_existing=True)
    assert lakebase.get_endpoint(PRIMARY).status.autoscaling_limit_max_cu == 4
    for name in (PRIMARY, PRODUCTION):
        [details] = api.send(f"DELETE 2.0/postgres/{name}").json()["details"]
        assert details["metadata"] == {"declarative_context": "MANAGED_BY_PARENT"}


def test_an_update_that_is_refused_or_fails_changes_nothing(lakebase, fake_workspace):
    mask = FieldMask(["spec.autoscaling_limit_max_cu"])
    with pytest.raises(errors.InvalidParameterValue, match="update mask"):
        lakebase.update_endpoint(PRIMARY, endpoint(), FieldMask(["spec.colour"]))
    with pytest.raises(errors.InvalidParameterValue, match="64"):
        lakebase.update_endpoint(PRIMARY, endpoint(autoscaling_limit_max_cu=65), mask)
    fake_workspace.scripts.add(match={"resource": "postgres_endpoints"}, result="FAILED", error="No capacity")
    with pytest.raises(Exception, match="No capacity"):
        lakebase.update_endpoint(PRIMARY, endpoint(autoscaling_limit_max_cu=4), mask).wait()
    assert lakebase.get_endpoint(PRIMARY).status.autoscaling_limit_max_cu == 1


def test_a_deleted_project_keeps_its_id_for_a_week(lakebase, fake_workspace):
    lakebase.delete_project(PROJECT).wait()
    assert not [kind for kind, _ in fake_workspace.account.inventory() if kind.startswith("postgres")]
    assert (len(list(lakebase.list_projects())), len(list(lakebase.list_projects(show_deleted=True)))) == (0, 1)
    with pytest.raises(errors.NotFound):
        lakebase.get_endpoint(PRIMARY)
    lakebase.undelete_project(PROJECT).wait()
    assert lakebase.get_endpoint(PRIMARY).name == PRIMARY

    lakebase.delete_project(PROJECT)
    with pytest.raises(errors.AlreadyExists):
        lakebase.create_project(postgres.Project(), "shop")
    fake_workspace.clock.advance("7d")
    lakebase.create_project(postgres.Project(), "shop")


def test_a_catalog_needs_its_database_unless_it_may_create_it(lakebase):
    spec = postgres.CatalogCatalogSpec("orders", branch=PRODUCTION)
    with pytest.raises(errors.NotFound, match="orders"):
        lakebase.create_catalog(postgres.Catalog(spec=spec), "shop")
    spec.create_database_if_missing = True
    lakebase.create_catalog(postgres.Catalog(spec=spec), "shop")
    assert "orders" in [each.status.postgres_database for each in lakebase.list_databases(PRODUCTION)]
    with pytest.raises(errors.AlreadyExists, match="another catalog"):
        lakebase.create_catalog(postgres.Catalog(spec=spec), "second")


def test_an_operation_goes_on_after_a_restart(tmp_path):
    with KeptFake(tmp_path, {"clock": "manual"}) as fake:
        operation = fake.client().postgres.create_project(postgres.Project(), "shop")
        fake.restart()
        assert not operation.done()
        fake.clock.advance("1s")
        assert operation.wait().name == PROJECT
        assert fake.client().postgres.get_endpoint(PRIMARY).status.hosts.host.endswith(".invalid")


def test_the_mask_for_every_field_changes_only_those_that_are_sent(client):
    client.database.create_database_instance(DatabaseInstance("shop", capacity="CU_2", retention_window_in_days=14))
    stopped = client.database.update_database_instance("shop", DatabaseInstance("shop", stopped=True), "*")
    assert (stopped.effective_stopped, stopped.capacity, stopped.retention_window_in_days) == (True, "CU_2", 14)


def test_a_project_cannot_have_a_negative_version(client):
    with pytest.raises(errors.InvalidParameterValue, match="pg_version"):
        client.postgres.create_project(postgres.Project(spec=postgres.ProjectSpec(pg_version=-3)), "shop")
    assert list(client.postgres.list_projects()) == []
