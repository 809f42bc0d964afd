"""What a workspace file lists under `existing` is there from the start, in the API's own fields and with its ids."""

import json

import pytest

from declared import DeclaredApi, furnish
from fake_databricks import FakeDatabricks, SetupError
from fake_databricks.existing.documents import RESOURCES
from fake_databricks.existing.loading import SERVICES
from fake_databricks.resources.registry import resource_of
from support import Api, write

FILE = """
    strict: true
    users: [mira@example.com]
    existing:
      users:
        - {id: 41, userName: Otto@example.com, displayName: Otto, entitlements: [{value: allow-cluster-create}]}
        - {id: 42, user_name: mira@example.com}
      service_principals: [{id: 43, applicationId: 11111111-2222-4333-8444-555555555555, displayName: deployer}]
      groups:
        - {id: 44, displayName: analysts, members: [{value: 41}, {value: 42}, {value: 45}]}
        - {id: 45, displayName: robots, members: [{value: 11111111-2222-4333-8444-555555555555}]}
        - {id: 46, displayName: admins, members: [{value: 43}]}
      clusters: [{cluster_id: 0923-164208-meows279, cluster_name: shared, num_workers: 2, state: TERMINATED}]
      cluster_policies: [{policy_id: ABC123, name: Personal Compute, definition: "{}"}]
      warehouses: [{id: 00000000deadbeef, name: BI}]
      repos: [{id: 77, path: /Repos/team/etl}]
      workspace:
        - {path: /Shared/etl/load}
        - {path: /Workspace/Shared/etl/count.sql}
        - {path: /Shared/empty, object_type: DIRECTORY}
      dbfs: [{path: /FileStore/a.jar}]
      secrets:
        - {name: empty}
        - {scope: app, key: password}
        - {scope: app, key: user}
        - {scope: app, principal: robots, permission: READ}
      notification_destinations: [{id: 99999999-2222-4333-8444-555555555555, display_name: pager}]
      storage_credentials: [{name: lake_key, aws_iam_role: {role_arn: "arn:aws:iam::111111111111:role/lake"}}]
      external_locations: [{name: lake, url: "s3://lake/raw", credential_name: lake_key}, {name: pond, url: "s3://pond/"}]
      catalogs: [{name: main, comment: ours}, {name: sales, owner: analysts}]
      volumes: [{full_name: sales.raw.inbox, volume_id: v-1}]
      tables:
        - {catalog_name: sales, schema_name: raw, name: orders, columns: [{name: id, type_text: bigint}]}
        - {full_name: sales.raw.a_view, table_type: VIEW}
      functions:
        - {full_name: sales.raw.unknown}
        - {full_name: sales.raw.seven, data_type: INT, full_data_type: INT, routine_definition: 3 + 4}
      files: [{path: /Volumes/sales/raw/inbox/libs/a.whl}]
      tag_policies: [{tag_key: tier, values: [{name: gold}]}]
      grants:
        - securable_type: catalog
          full_name: sales
          privilege_assignments: [{principal: robots, privileges: [BROWSE]}]
      jobs: [{job_id: 7, settings: {name: child}}, {job_id: 8}]
      permissions:
        - {path: /Shared/etl/load, access_control_list: [{group_name: robots, permission_level: CAN_RUN}]}
        - object_id: /clusters/0923-164208-meows279
          access_control_list:
            - {group_name: analysts, all_permissions: [{permission_level: CAN_RESTART, inherited: false}]}
            - {group_name: admins, all_permissions: [{permission_level: CAN_MANAGE, inherited: true}]}
            - {group_name: robots, permission_level: CAN_ATTACH_TO}
"""


@pytest.fixture
def fake(tmp_path):
    with FakeDatabricks(write(tmp_path, {"w.yaml": FILE}) / "w.yaml", default_cloud="aws") as fake:
        yield fake


def test_principals_have_their_ids_and_members(fake):
    client = fake.client()
    otto = client.users.get("41")
    assert (otto.user_name, otto.display_name) == ("otto@example.com", "Otto")
    assert [each.value for each in otto.entitlements] == ["allow-cluster-create"]
    assert sorted(member.display for member in client.groups.get("44").members) == ["Mira", "Otto", "robots"]
    assert sorted(group.display for group in client.service_principals.get("43").groups) == ["admins", "robots"]
    assert fake.account_client().users.get("41").user_name == "otto@example.com"


def test_workspace_objects_are_read_as_any_other(fake):
    client = fake.client()
    cluster = client.clusters.get("0923-164208-meows279")
    assert (cluster.cluster_name, cluster.num_workers, cluster.state.value) == ("shared", 2, "TERMINATED")
    assert [each.policy_id for each in client.cluster_policies.list() if each.name == "Personal Compute"] == ["ABC123"]
    assert client.workspace.get_status("/Repos/team/etl").object_id == 77
    kinds = [each.object_type.value for each in client.workspace.list("/Shared/etl")]
    assert kinds == ["FILE", "NOTEBOOK"]
    assert client.dbfs.get_status("/FileStore/a.jar").file_size == 0
    assert [each.key for each in client.secrets.list_secrets("app")] == ["password", "user"]
    assert [each.display_name for each in client.notification_destinations.list()] == ["pager"]
    assert client.secrets.get_acl("app", "robots").permission.value == "READ"
    notebook_id = client.workspace.get_status("/Shared/etl/load").object_id
    assert "robots" in [
        each.group_name for each in client.permissions.get("notebooks", notebook_id).access_control_list
    ]
    acl = client.permissions.get("clusters", cluster.cluster_id).access_control_list
    levels = {each.group_name: each.all_permissions[0].permission_level.value for each in acl if each.group_name}
    assert levels == {"analysts": "CAN_RESTART", "robots": "CAN_ATTACH_TO", "admins": "CAN_MANAGE"}


def test_securables_come_with_their_containers(fake):
    client = fake.client()
    assert client.catalogs.get("main").comment == "ours"
    assert client.catalogs.get("sales").owner == "analysts"
    assert client.volumes.read("sales.raw.inbox").volume_id == "v-1"
    assert [each.name for each in client.files.list_directory_contents("/Volumes/sales/raw/inbox/libs")] == ["a.whl"]
    assert [each.principal for each in client.grants.get("catalog", "sales").privilege_assignments] == ["robots"]
    assert sorted(each.name for each in client.external_locations.list()) == ["lake", "pond"]
    Api(fake).sql("INSERT INTO sales.raw.orders VALUES (1)")
    assert Api(fake).sql("SELECT id FROM sales.raw.orders") == [["1"]]
    assert Api(fake).sql("SELECT sales.raw.seven()") == [["7"]]
    assert "PARSE_SYNTAX_ERROR" in Api(fake).sql_error("SELECT sales.raw.unknown()")
    assert client.tables.get("sales.raw.a_view").table_type.value == "VIEW"


def test_a_strict_job_may_name_all_of_it_also_after_a_reset(fake):
    api = Api(fake)
    api("POST /_fake/reset")
    load = {"task_key": "load", "notebook_task": {"notebook_path": "/Shared/etl/load"}}
    load |= {"existing_cluster_id": "0923-164208-meows279", "libraries": [{"jar": "dbfs:/FileStore/a.jar"}]}
    count = {"warehouse_id": "00000000deadbeef", "file": {"path": "/Shared/etl/count.sql"}}
    job_id = api.job(
        load,
        {"task_key": "count", "sql_task": count},
        {"task_key": "child", "run_job_task": {"job_id": 8}},
        run_as={"service_principal_name": "11111111-2222-4333-8444-555555555555"},
        webhook_notifications={"on_success": [{"id": "99999999-2222-4333-8444-555555555555"}]},
    )
    assert api.finish(api.start(job_id))["state"]["result_state"] == "SUCCESS"
    volume = {"catalog_name": "main", "schema_name": "default", "name": "v", "volume_type": "EXTERNAL"}
    api("POST 2.1/unity-catalog/volumes", volume | {"storage_location": "s3://pond/v"})
    assert fake.findings == []


@pytest.mark.parametrize("has_the_role", [True, False])
def test_a_rule_set_lets_a_deployer_run_a_job_as_a_service_principal(has_the_role):
    runner = "22222222-3b7a-4c19-9d48-2e5a7b8c9d02"
    rule_set = {
        "name": f"accounts/any/servicePrincipals/{runner}/ruleSets/default",
        "grant_rules": [{"role": "roles/servicePrincipal.user", "principals": ["users/mira@example.com"]}],
    }
    existing = {"service_principals": [{"applicationId": runner}]}
    if has_the_role:
        existing["account.access_control"] = [rule_set]
    file = {"users": ["mira@example.com"], "tokens": {"miras-token": "mira@example.com"}, "existing": existing}
    with FakeDatabricks(file, strict=True) as fake:
        reply = Api(fake).send("POST 2.2/jobs/create", {"run_as": {"service_principal_name": runner}})
        assert reply.status == (200 if has_the_role else 403)


@pytest.mark.parametrize("service", RESOURCES)
def test_what_one_fake_shows_can_exist_in_another_whole_or_by_its_id_alone(fake_workspace, service):
    resource = resource_of(RESOURCES[service])
    furnish(fake_workspace)
    original = DeclaredApi(fake_workspace, resource)
    address = original.address(original.create(original.example()))
    fake_workspace.clock.advance("1m")
    shown = original.read(address)

    with FakeDatabricks({"existing": {service: [shown]}}) as other:
        copy = DeclaredApi(other, resource).read(address)
        assert json.loads(json.dumps(copy).replace(other.url, fake_workspace.url)) == shown
    with FakeDatabricks({"existing": {service: [{resource.id.field: shown[resource.id.field]}]}}) as other:
        by_id = DeclaredApi(other, resource)
        assert by_id.read(address)[resource.id.field] == shown[resource.id.field]
        assert by_id.listed([])
        if resource.methods.update:
            assert by_id.update(address, shown, resource.example.change).status < 500
        assert by_id.send("delete", address).status < 500


@pytest.mark.parametrize(
    ("existing", "problem"),
    [
        ({"cluster": []}, "existing.cluster: unknown key; did you mean 'clusters'"),
        ({"clusters": {"cluster_id": "a"}}, "existing.clusters: must be a list"),
        ({"clusters": ["a"]}, r"existing.clusters\[0\]: must be a mapping"),
        ({"clusters": [{"id": "a"}]}, r"existing.clusters\[0\].cluster_id: is required"),
        ({"clusters": [{"cluster_id": "a", "num_workers": "two"}]}, "Expected integer for field num_workers"),
        ({"clusters": [{"cluster_id": "a"}] * 2}, r"clusters\[1\]: Cluster 'a' already exists"),
        ({"users": [{"id": 1, "userName": "a@b.c"}, {"id": 1, "userName": "b@b.c"}]}, r"\[1\].id: is given twice"),
        ({"groups": [{"displayName": "g", "members": [{"value": 9}]}]}, "no principal has the id or the name '9'"),
        ({"secrets": [{"scope": "s", "key": "k", "string_value": "private"}]}, "holds no secret's value$"),
        ({"external_locations": [{"comment": "lake"}]}, r"\[0\].name: is required"),
        ({"tables": [{"full_name": "a.b"}]}, "must have 3 parts"),
        ({"files": [{"path": "/Volumes/main/default"}]}, "must have the form /Volumes/catalog/schema/volume/path"),
        ({"clusters": [{"cluster_id": "a", "clustr_name": "b"}]}, "unknown key; did you mean 'cluster_name'"),
        ({"users": [{"userName": "a@b.c", "entitlement": []}]}, "unknown key; did you mean 'entitlements'"),
        ({"jobs": [{"job_id": 1, "name": "a"}]}, "name: belongs under `settings`"),
        ({"cluster_policies": [{"name": "a", "definition": "{a: 1}"}]}, "must be the text of a JSON object"),
        ({"workspace": [{"path": f"/{name}", "object_id": 5} for name in "ab"]}, "Another notebook has the id 5"),
        ({"permissions": [{"object_id": "7"}]}, "must be a type and an id"),
    ],
)
def test_a_mistake_is_refused_with_its_place(existing, problem):
    with pytest.raises(SetupError, match=problem):
        FakeDatabricks({"existing": existing})


@pytest.mark.parametrize("service", SERVICES)
@pytest.mark.parametrize("value", [None, "", "x", "/", "a.b.c", 7, ["x"], {"a": "b"}])
def test_no_entry_gives_a_traceback(service, value):
    names = "id name path key scope url full_name object_id securable_type userName displayName applicationId job_id"
    entry = dict.fromkeys(names.split(), value)
    try:
        problem = None
        FakeDatabricks({"existing": {service: [entry]}}).account.inventory()
    except SetupError as error:
        problem = str(error)
    assert problem is None or f"existing.{service}[0]" in problem
