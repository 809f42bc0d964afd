"""These tests cover an account's hosts: its own, and one for each workspace."""

import threading

import pytest
import requests
from databricks.sdk.errors import BadRequest, NotFound, PermissionDenied, Unauthenticated
from databricks.sdk.service import catalog, jobs
from flask import g

from fake_databricks import Call, FakeDatabricks, SetupError, Workspace
from kept import KeptFake, no_room_for_records
from support import Api

TOKEN = {"Authorization": "Bearer any"}
TASKS = [jobs.Task("t", notebook_task=jobs.NotebookTask("/n", base_parameters={"at": "{{workspace.id}}"}))]


def add(fake, name):
    return fake.client(host=fake.account.existing_workspace(name).url)


def create(fake, name):
    with fake.account.lock:
        workspace = fake.account.create_workspace(name)
        fake.account.state.commit()
    return workspace


def remove(fake, workspace):
    with fake.account.lock:
        fake.account.remove_workspace(workspace.id)
        fake.account.state.commit()


def sql(client, text):
    reply = client.statement_execution.execute_statement(text, client.config.warehouse_id)
    return reply.status.error.message if reply.status.error else reply.result.data_array


def scopes(client):
    return [scope.name for scope in client.secrets.list_scopes()]


def test_a_start_opens_one_port_and_a_stop_closes_them_all():
    threads_before = threading.active_count()
    with FakeDatabricks() as fake:
        assert not fake.account.ports
        urls = {fake.url, fake.account_url, fake.account.existing_workspace("dev").url}
        assert len(urls) == 3
    assert threading.active_count() <= threads_before
    for url in urls:
        with pytest.raises(requests.ConnectionError):
            requests.get(f"{url}/_fake/health")


@pytest.mark.fake_workspace(cloud="azure")
def test_each_host_says_what_it_is(fake_workspace):
    dev = fake_workspace.account.existing_workspace("dev")
    account, workspace = (
        requests.get(f"{url}/.well-known/databricks-config").json() for url in (fake_workspace.account_url, dev.url)
    )
    assert (account["host_type"], account["cloud"], account.get("workspace_id")) == ("account", "AZURE", None)
    assert (workspace["host_type"], workspace["workspace_id"]) == ("workspace", str(dev.id))
    assert account["account_id"] == workspace["account_id"] == fake_workspace.account_env["DATABRICKS_ACCOUNT_ID"]


def test_the_control_routes_add_a_workspace_once_by_name(fake_workspace):
    added = [
        requests.post(f"{url}/_fake/workspaces", json={"name": "dev.invalid"}, headers=TOKEN).json()
        for url in (fake_workspace.url, fake_workspace.account_url)
    ]
    assert added[0] == added[1]
    account = requests.get(f"{added[0]['url']}/_fake/account", headers=TOKEN).json()
    first = {"workspace_id": 1234567890123456, "name": "default", "url": fake_workspace.url}
    assert (account["url"], account["workspaces"]) == (fake_workspace.account_url, [first, added[0]])
    assert requests.post(f"{fake_workspace.url}/_fake/workspaces", json={}, headers=TOKEN).status_code == 400


def test_a_call_to_the_wrong_host_fails_and_is_no_problem_of_the_fake(fake_workspace):
    with pytest.raises(BadRequest, match="Unable to load OAuth Config"):
        fake_workspace.client(host=fake_workspace.account_url).secrets.create_scope("app")
    with pytest.raises(NotFound, match="No API found for 'GET /accounts/"):
        list(fake_workspace.account_client(host=fake_workspace.url).users.list())
    assert scopes(fake_workspace.client()) == []


def test_the_accounts_host_passes_a_call_on_to_the_workspace_that_it_names(fake_workspace):
    dev = fake_workspace.account.existing_workspace("dev")
    fake_workspace.client(host=fake_workspace.account_url, workspace_id=str(dev.id)).secrets.create_scope("app")
    assert scopes(add(fake_workspace, "dev")) == ["app"]
    with pytest.raises(BadRequest, match="workspace 7 does not exist"):
        scopes(fake_workspace.client(host=fake_workspace.account_url, workspace_id="7"))


def test_a_run_that_the_accounts_host_passed_on_links_to_its_own_workspace(fake_workspace):
    dev = fake_workspace.account.existing_workspace("dev")
    client = fake_workspace.client(host=fake_workspace.account_url, workspace_id=str(dev.id))
    run_id = client.jobs.run_now(client.jobs.create(name="linked", tasks=TASKS).job_id).run_id
    assert "linked" in requests.get(client.jobs.get_run(run_id).run_page_url).text


def test_workspaces_keep_their_objects_apart_and_share_the_clock_the_scripts_and_the_journal(fake_workspace):
    fake_workspace.scripts.add(lambda parameters: parameters["at"])
    clients = [fake_workspace.client(), add(fake_workspace, "dev")]
    job_ids = [client.jobs.create(name="same", tasks=TASKS).job_id for client in clients]
    run_ids = [client.jobs.run_now(job_id).run_id for client, job_id in zip(clients, job_ids, strict=True)]
    assert job_ids[0] != job_ids[1]
    fake_workspace.clock.advance("1m")
    for client, run_id in zip(clients, run_ids, strict=True):
        output = client.jobs.get_run_output(client.jobs.get_run(run_id).tasks[0].run_id)
        assert output.notebook_output.result == str(client.get_workspace_id())
    calls = fake_workspace.journal.calls("POST jobs/create")
    assert [call.host for call in calls] == ["default", "dev"]
    assert len(calls[1]) == len(Call._fields) == 7


@pytest.mark.fake_workspace(users=["ana@example.com"], groups={"analysts": ["ana@example.com"]})
def test_an_existing_workspace_has_the_files_principals_and_the_first_metastore(fake_workspace):
    first, dev = fake_workspace.client(), add(fake_workspace, "dev")
    assert {user.id for user in dev.users.list()} == {user.id for user in first.users.list()}
    sql(first, "CREATE TABLE t AS SELECT 1 AS a")
    assert sql(dev, "SELECT a FROM t") == [["1"]]
    change = catalog.PermissionsChange(add=[catalog.Privilege.SELECT], principal="analysts")
    dev.grants.update("table", "main.default.t", changes=[change])
    assert first.grants.get("table", "main.default.t").privilege_assignments[0].principal == "analysts"


@pytest.mark.fake_workspace(users=["ana@example.com"], tokens={"admins-token": None, "anas-token": "ana@example.com"})
def test_a_created_workspace_has_only_its_creator_and_no_metastore(fake_workspace):
    workspace = create(fake_workspace, "new")
    client = fake_workspace.client(host=workspace.url)
    assert [user.user_name for user in client.users.list()] == ["admin@example.com"]
    with pytest.raises(Unauthenticated, match="Unauthorized access to workspace"):
        fake_workspace.client(host=workspace.url, token="anas-token").current_user.me()
    with pytest.raises(NotFound, match="No metastore assigned"):
        client.catalogs.create("sales")
    assert sql(client, "SELECT 1") == [["1"]]
    for statement in ("CREATE CATALOG sales", "SELECT * FROM main.default.t"):
        assert "UC_NOT_ENABLED" in sql(client, statement)


def test_a_personal_token_works_only_in_its_own_workspace(fake_workspace):
    token = add(fake_workspace, "dev").tokens.create().token_value
    with pytest.raises(Unauthenticated):
        fake_workspace.client(token=token).current_user.me()


@pytest.mark.fake_workspace(users=["ana@example.com"])
def test_a_tasks_token_is_not_taken_for_the_admins_on_another_host(fake_workspace):
    token = fake_workspace.workspace.credentials.for_task("ana@example.com")
    assert fake_workspace.client(token=token).current_user.me().user_name == "ana@example.com"
    with pytest.raises(Unauthenticated):
        fake_workspace.account_client(token=token).workspaces.list()


def test_a_removed_workspace_takes_its_timers_with_it_and_refuses_calls(fake_workspace):
    before = fake_workspace.account.inventory()
    workspace = create(fake_workspace, "new")
    client = fake_workspace.client(host=workspace.url)
    job_id = client.jobs.create(name="hourly", tasks=TASKS, schedule=jobs.CronSchedule("0 0 * * * ?", "UTC")).job_id
    assert {("workspace", str(workspace.id)), ("job", str(job_id))} <= fake_workspace.account.inventory()
    remove(fake_workspace, workspace)
    fake_workspace.clock.advance("2h")
    assert fake_workspace.account.inventory() == before
    with pytest.raises(BadRequest, match="does not exist"):
        client.jobs.get(job_id)


def test_the_pages_show_the_workspaces_and_the_host_of_each_call(fake_workspace):
    dev = fake_workspace.account.existing_workspace("<dev>")
    scopes(add(fake_workspace, "<dev>"))
    for url in (fake_workspace.account_url, f"{dev.url}/account"):
        target = "/" if url.startswith(f"{dev.url}/") else f"{dev.url}/"
        assert f'<a href="{target}">&lt;dev&gt;</a>' in requests.get(url).text
    assert ">&lt;dev&gt;<" in requests.get(f"{fake_workspace.url}/journal").text
    assert requests.get(f"{create(fake_workspace, 'new').url}/catalog").status_code == 404


def test_a_fault_fires_on_the_accounts_host(fake_workspace):
    fake_workspace.faults.add(route="GET accounts/*/metastores", status=403)
    with pytest.raises(PermissionDenied, match="injected"):
        list(fake_workspace.account_client().metastores.list())


@pytest.mark.fake_workspace(users=["ana@example.com"], tokens={"anas-token": "ana@example.com"})
def test_an_added_route_acts_as_its_caller(fake_workspace):
    fake_workspace.app.add_url_rule("/api/2.0/accounts/any/mine", "mine", lambda: {"me": g.workspace.identity.caller})
    assert fake_workspace.client().api_client.do("GET", "/api/2.0/accounts/any/mine") == {"me": "ana@example.com"}


def test_a_timer_acts_as_nobody():
    workspace = Workspace()
    workspace.clock.timer_kind("asking", lambda: workspace.identity.caller).after(1)
    with pytest.raises(RuntimeError, match="nobody is calling"):
        workspace.clock.advance("1s")
    assert workspace.identity.caller == "admin@example.com"


def test_the_cloud_of_the_file_comes_before_the_default_one():
    assert not Workspace().settings.is_furnished
    settings = Workspace(default_cloud="gcp").settings
    assert (settings.cloud, settings.is_furnished) == ("gcp", True)
    assert Workspace({"cloud": "azure"}, default_cloud="gcp").settings.cloud == "azure"
    for file in ({"cloud": "moon"}, {"is_furnished": True}):
        with pytest.raises(SetupError):
            Workspace(file)


def test_a_restart_serves_every_workspace_and_metastore_again(tmp_path):
    with KeptFake(tmp_path) as fake:
        workspace = create(fake, "new")
        with fake.account.lock:
            metastore_id = fake.account.metastores.create("second", {"storage_root": "s3://second"}).metastore.root.id
            fake.account.metastores.assign(workspace.id, metastore_id, "sales")
        client = fake.client(host=workspace.url)
        for statement in ("CREATE CATALOG sales", "CREATE TABLE t AS SELECT 2 AS a"):
            sql(client, statement)
        run_id = client.jobs.submit(tasks=[jobs.SubmitTask("t", notebook_task=jobs.NotebookTask("/n"))]).run_id
        fake.restart()
        client = fake.client(host=fake.account.workspace(workspace.id).url)
        assert sql(client, "SELECT a FROM t") == [["2"]]
        fake.clock.advance("1m")
        assert client.jobs.get_run(run_id).state.result_state.value == "SUCCESS"
        assert [each.name for each in fake.client().catalogs.list()] == ["main"]

        fake.workspace.reset()
        fake.restart()
        assert len(fake.account.workspaces) == len(list(fake.account.metastores)) == 1
        assert not list(tmp_path.glob("*.duckdb*"))


def test_the_account_keeps_its_address_through_a_reset_and_a_restart(tmp_path):
    with KeptFake(tmp_path) as fake:
        url = fake.account_url
        fake.workspace.reset()
        fake.restart()
        assert requests.get(f"{url}/_fake/account", headers=TOKEN).json()["url"] == url


def test_a_refused_reset_or_change_of_metastores_leaves_every_host_working(tmp_path):
    with KeptFake(tmp_path) as fake:
        client = add(fake, "dev")
        account = fake.account_client()
        request = catalog.CreateAccountsMetastore(name="second", storage_root="s3://bucket")
        metastore_id = account.metastores.create(metastore_info=request).metastore_info.metastore_id
        account.metastore_assignments.create(client.get_workspace_id(), metastore_id)
        sql(client, "CREATE TABLE t AS SELECT 2 AS a")
        before = fake.account.inventory()
        metastores = f"{fake.account_url}/api/2.0/accounts/any/metastores"
        third = {"metastore_info": {"name": "third"}}
        with no_room_for_records():
            assert requests.post(metastores, json=third, headers=TOKEN).status_code == 507
            assert requests.delete(f"{metastores}/{metastore_id}?force=true", headers=TOKEN).status_code == 507
            assert requests.post(f"{fake.url}/_fake/reset", headers=TOKEN).status_code == 507
        assert fake.account.inventory() == before
        assert sql(client, "SELECT a FROM t") == [["2"]]
        assert requests.post(metastores, json=third, headers=TOKEN).status_code == 200
        fake.restart()
        assert sql(add(fake, "dev"), "SELECT a FROM t") == [["2"]]
        assert len(list(fake.account.metastores)) == 3


def test_a_workspace_that_cannot_be_stored_or_removed_leaves_the_store_whole(tmp_path):
    with KeptFake(tmp_path) as fake:
        kept = fake.account.existing_workspace("kept")
        add(fake, "kept").secrets.create_scope("app")
        with no_room_for_records():
            refused = requests.post(f"{fake.url}/_fake/workspaces", json={"name": "dev"}, headers=TOKEN)
            assert refused.status_code == 507
            with pytest.raises(Exception, match="could not store"):
                remove(fake, kept)
        assert [workspace.name for workspace in fake.account.workspaces.values()] == ["default", "kept"]
        add(fake, "dev").secrets.create_scope("other")
        fake.restart()
        assert (scopes(add(fake, "kept")), scopes(add(fake, "dev"))) == (["app"], ["other"])
        remove(fake, kept)
        fake.restart()
        assert scopes(add(fake, "kept")) == []


def test_a_fault_takes_a_route_as_the_coverage_page_writes_it(fake_workspace):
    fake_workspace.faults.add(route="GET /api/2.0/accounts/{account_id}/workspaces", status=403)
    account = Api(fake_workspace, url=fake_workspace.account_url)
    assert [account.send("GET 2.0/accounts/any/workspaces").status for _ in range(2)] == [403, 200]
