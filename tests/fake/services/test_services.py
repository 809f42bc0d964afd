"""These tests call the services beyond jobs and tables through the SDK. The recordings hold the provider's side."""

import io

import pytest
from databricks.sdk.errors import NotFound
from databricks.sdk.service.compute import ClusterSpec

from support import task

CLUSTER = ClusterSpec(spark_version="15.4.x-scala2.12", node_type_id="i3.xlarge").as_dict()


def test_a_pipelines_update_plays_its_script(fake_workspace, client):
    fake_workspace.scripts.add(match={"pipeline": "ingest"}, states=["PENDING", "RUNNING"], result="FAILED", error="no")
    failing = client.pipelines.create(name="ingest").pipeline_id
    plain = client.pipelines.create(name="other").pipeline_id

    def states(pipeline_id, reads):
        update_id = client.pipelines.start_update(pipeline_id).update_id
        return [client.pipelines.get_update(pipeline_id, update_id).update.state.value for _ in range(reads)]

    assert states(failing, 3) == ["WAITING_FOR_RESOURCES", "RUNNING", "FAILED"]
    assert [event.message for event in client.pipelines.list_pipeline_events(failing)] == ["no"]
    assert states(plain, 4)[-1] == "COMPLETED"


def test_a_pipeline_has_one_update_at_a_time(api):
    path = "2.0/pipelines/" + api("POST 2.0/pipelines", {"name": "p"})["pipeline_id"]
    api(f"POST {path}/updates", {})
    assert "An active update" in api.refusal(f"POST {path}/updates", {})
    api(f"POST {path}/stop", {})
    assert [update["state"] for update in api(f"GET {path}/updates")["updates"]] == ["CANCELED"]


@pytest.mark.parametrize(
    ("route", "body", "reason"),
    [
        ("2.1/clusters/create", CLUSTER | {"autotermination_minutes": 5}, "less than 10 minutes"),
        ("2.1/clusters/create", CLUSTER | {"policy_id": "absent"}, "does not exist"),
        ("2.1/clusters/create", CLUSTER | {"num_workers": "many"}, "num_workers"),
        ("2.0/policies/clusters/create", {"name": "p", "definition": "[1"}, "JSON object"),
        ("2.0/sql/warehouses", {"name": "w", "cluster_size": "Huge"}, "cluster_size"),
        ("2.0/sql/warehouses", {"name": "Starter Warehouse", "cluster_size": "Small"}, "already exists"),
        ("2.0/dbfs/mkdirs", {"path": "/a/../b"}, "Path must be absolute"),
        ("2.1/unity-catalog/external-locations", {"name": "l", "url": "s3://b", "credential_name": "x"}, "not exist"),
    ],
)
def test_refusals_leave_nothing_behind(fake_workspace, api, route, body, reason):
    before = fake_workspace.workspace.inventory()
    assert reason in api.refusal(f"POST {route}", body)
    assert fake_workspace.workspace.inventory() == before


def test_an_unknown_field_is_kept_and_noted(fake_workspace, api):
    cluster_id = api("POST 2.1/clusters/create", CLUSTER | {"num_wrokers": 2})["cluster_id"]
    assert api(f"GET 2.1/clusters/get?cluster_id={cluster_id}")["num_wrokers"] == 2
    [call] = fake_workspace.journal.writes()
    assert call.unknown_fields == ("num_wrokers",)
    assert "unknown fields: num_wrokers" in str(call)


def test_a_users_address_is_read_back_in_lower_case(client):
    user = client.users.create(user_name="Ana@Example.com")
    assert client.users.get(user.id).user_name == "ana@example.com"
    assert [each.id for each in client.users.list(filter='userName eq "ANA@example.com"')] == [user.id]


def test_a_volumes_files_go_with_it(client, api):
    api.sql("CREATE VOLUME main.default.v")
    path = "/Volumes/main/default/v/a b/ü.bin"
    client.files.upload(path, io.BytesIO(b"\0\xff"))
    assert client.files.download(path).contents.read() == b"\0\xff"
    api.sql("DROP VOLUME main.default.v")
    api.sql("CREATE VOLUME main.default.v")
    with pytest.raises(NotFound):
        client.files.get_metadata(path)


def test_a_connection_never_gives_its_password_back(fake_workspace, api):
    options = {"host": "db", "password": "hunter2-hunter2"}
    api("POST 2.1/unity-catalog/connections", {"name": "c", "connection_type": "MYSQL", "options": options})
    assert api("GET 2.1/unity-catalog/connections/c")["options"] == {"host": "db"}
    assert "hunter2" not in str(fake_workspace.journal.to_json())


@pytest.mark.fake_workspace(page_size=2, empty_pages=True)
def test_small_and_empty_pages_lose_nothing(api, client):
    job_ids = {api.job(task("a")) for _ in range(5)}
    assert api("GET 2.2/jobs/list").keys() - {"has_more"} == {"next_page_token"}
    assert {job.job_id for job in client.jobs.list()} == job_ids
    assert len(api.fake.journal.calls("GET jobs/list")) == 1 + 6


def test_a_failed_test_shows_the_last_calls_and_hidden_sql_errors(pytester):
    pytester.makepyfile("""
        def test_it(fake_workspace):
            client = fake_workspace.client()
            client.statement_execution.execute_statement("SELECT * FROM absent", fake_workspace.warehouse_id)
            for _ in range(30):
                client.catalogs.get("main")
            assert False
    """)
    pytester.runpytest_subprocess().stdout.fnmatch_lines(
        ["*the last calls*", "POST */statements -> 200*TABLE_OR_VIEW_NOT_FOUND*", "GET */catalogs/main -> 200"]
    )
