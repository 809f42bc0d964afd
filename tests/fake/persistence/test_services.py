"""Each kind of write to a service is refused without effect on a full disk, and otherwise outlives a restart."""

import base64
import json
import random
from unittest import mock

import pytest

from fake_databricks.persistence.record_file import RecordFile
from fake_databricks.services import notifications
from kept import KeptFake, no_room_for_records
from support import Api, task
from twins import twins

SCIM = "2.0/preview/scim/v2"
VOLUME = "Volumes/main/default/landing"
CLUSTER = {"cluster_name": "c", "spark_version": "16.4.x-scala2.12", "node_type_id": "i3.xlarge", "num_workers": 1}
SETTINGS = {
    "users": ["ana@example.com"],
    "scripts": [{"match": {"pipeline": "bronze"}, "states": ["PENDING", "RUNNING"], "result": "FAILED", "error": "no"}],
    "webhooks": {"pager": "https://example.com/hook"},
}


class Witness:
    """A witness makes each write first on a full disk and then for good, and checks what its `reads` show."""

    def __init__(self, both):
        self.both = both
        self.reads = []

    def watch(self, *paths):
        self.reads += [f"GET {path}" for path in paths]

    def look(self):
        return [self.both.send(route) for route in self.reads]

    def write(self, route, document=None, *, is_visible=True, **options):
        before = self.look()
        assert self.both.send_to_full_disk(route, document, **options).status == 507
        assert self.look() == before
        reply = self.both(route, document, **options)
        self.both.kept.restart()
        assert (self.look() != before) == is_visible
        return reply


@pytest.fixture
def witness(tmp_path):
    with twins(tmp_path / "state", SETTINGS) as both:
        yield Witness(both)


@pytest.fixture
def kept(tmp_path):
    with KeptFake(tmp_path / "state") as fake:
        yield fake


@pytest.fixture
def stored_sizes():
    """Gives a list that gets the number of bytes of each commit."""
    sizes = []
    write = RecordFile.write

    def measured_write(file, batch):
        sizes.append(sum(len(row.record) for row in batch.rows))
        write(file, batch)

    with mock.patch.object(RecordFile, "write", measured_write):
        yield sizes


def encoded(content):
    return base64.b64encode(content).decode()


def sign_in(api):
    form = {"grant_type": "client_credentials", "client_id": "robot", "client_secret": "robot-secret"}
    return api("POST /oidc/v1/token", form, token=None)["access_token"]


def test_principals(witness):
    witness.watch(f"{SCIM}/Users", f"{SCIM}/Groups", f"{SCIM}/ServicePrincipals", f"{SCIM}/Me")
    user_id = witness.write(f"POST {SCIM}/Users", {"userName": "bo@example.com"})["id"]
    witness.write(f"POST {SCIM}/Users", body=json.dumps({"userName": "\ud800", "\ud800": [10**30, 0.1, None]}))
    witness.write(f"POST {SCIM}/ServicePrincipals", {"displayName": "robot"})
    group_id = witness.write(f"POST {SCIM}/Groups", {"displayName": "crew"})["id"]
    joining = {"op": "add", "path": "members", "value": [{"value": user_id}]}
    witness.write(f"PATCH {SCIM}/Groups/{group_id}", {"Operations": [joining]})
    witness.write(f"PUT {SCIM}/Users/{user_id}", {"userName": "cy@example.com"})
    assert witness.both.send(f"POST {SCIM}/Users", {"userName": "cy@example.com"}).status == 409
    witness.write(f"POST {SCIM}/Users", {"userName": "bo@example.com"})
    witness.write(f"DELETE {SCIM}/Users/{user_id}")
    assert "members" not in witness.both(f"GET {SCIM}/Groups/{group_id}")


def test_what_a_workspace_starts_with_stays_deleted(witness):
    witness.watch(f"{SCIM}/Users", "2.0/sql/warehouses", "2.0/notification-destinations")
    [ana] = witness.both(f'GET {SCIM}/Users?filter=userName eq "ana@example.com"')["Resources"]
    witness.write(f"DELETE {SCIM}/Users/{ana['id']}")
    witness.write(f"DELETE 2.0/sql/warehouses/{witness.both.kept.warehouse_id}")
    witness.write("DELETE 2.0/notification-destinations/pager")
    assert witness.both.kept.warehouse_id == witness.both.twin.warehouse_id


def test_personal_tokens(witness):
    witness.watch("2.0/token/list")
    lasting = witness.write("POST 2.0/token/create", {"comment": "lasting"})
    brief = witness.write("POST 2.0/token/create", {"lifetime_seconds": 60})

    def statuses():
        return [witness.both.send(f"GET {SCIM}/Me", token=each["token_value"]).status for each in (lasting, brief)]

    assert statuses() == [200, 200]
    witness.write("POST /_fake/clock", {"advance": "60s"})
    assert statuses() == [200, 401]
    witness.write("POST 2.0/token/delete", {"token_id": lasting["token_info"]["token_id"]})
    assert statuses() == [401, 401]


def test_the_provider_is_told_the_same_expiry_after_a_restart(kept):
    api = Api(kept)
    provider = {"User-Agent": "databricks-tf-provider/1.0"}
    created = api("POST 2.0/token/create", {"lifetime_seconds": 60}, headers=provider)
    kept.restart()
    assert api("GET 2.0/token/list", headers=provider)["token_infos"] == [created["token_info"]]


def test_an_oauth_token_is_issued_only_if_it_is_stored(witness):
    form = {"grant_type": "client_credentials", "client_id": "robot", "client_secret": "robot-secret"}
    token = witness.write("POST /oidc/v1/token", form, token=None, is_visible=False)["access_token"]
    assert witness.both.send(f"GET {SCIM}/Me", token=token).status == 200


@pytest.mark.parametrize(
    ("settings", "status_of_a_stranger"),
    [({}, 200), ({"tokens": ["listed-token"], "oauth_clients": {"robot": "robot-secret"}}, 401)],
    ids=["open", "closed"],
)
def test_expired_oauth_tokens_are_forgotten_but_still_refused(tmp_path, settings, status_of_a_stranger):
    with KeptFake(tmp_path / "state", settings) as kept:
        api = Api(kept)
        expired = []
        for _ in range(5):
            expired.append(sign_in(api))
            kept.clock.advance("1h")
        fresh = sign_in(api)
        kept.restart()

        assert list(kept.workspace.state.tables["oauth tokens"]) == [fresh]
        assert api.send(f"GET {SCIM}/Me", token=fresh).status == 200
        for token in expired:
            assert api.refusal(f"GET {SCIM}/Me", token=token) == "401 UNAUTHENTICATED: Token is expired."
        stranger = api.send(f"GET {SCIM}/Me", token="fake-oauth-" + "0" * 32)
        assert stranger.status == status_of_a_stranger and b"expired" not in stranger.data


def test_a_tasks_token_ends_with_the_process(tmp_path):
    with KeptFake(tmp_path / "state", {"tokens": ["listed-token"]}) as kept:
        api = Api(kept)
        with kept.workspace.lock:
            token = kept.workspace.credentials.for_task(kept.workspace.identity.caller)
            kept.workspace.state.commit()
        assert api.send(f"GET {SCIM}/Me", token=token).status == 200
        kept.restart()
        assert api.send(f"GET {SCIM}/Me", token=token).status == 401
        kept.workspace.credentials.withdraw(token)


def test_secrets_and_tokens_stay_out_of_the_journal_after_a_restart(kept):
    api = Api(kept)
    api("POST 2.0/secrets/scopes/create", {"scope": "s"})
    api("POST 2.0/secrets/put", {"scope": "s", "key": "k", "string_value": "open sesame"})
    token = api("POST 2.0/token/create", {})["token_value"]
    kept.restart()
    api("PATCH 2.0/workspace-conf", {"productName": f"open sesame, {token}"})
    assert [call.body for call in kept.journal] == [{"productName": "***, ***"}]


def test_secrets(witness):
    witness.watch("2.0/secrets/scopes/list", "2.0/secrets/list?scope=s", "2.0/secrets/acls/list?scope=s")
    witness.watch("2.0/secrets/get?scope=s&key=k")
    witness.write("POST 2.0/secrets/scopes/create", {"scope": "S"})
    witness.write("POST 2.0/secrets/put", {"scope": "s", "key": "K", "string_value": "one"})
    witness.write("POST 2.0/secrets/put", {"scope": "s", "key": "k", "bytes_value": encoded(b"\xff\x00")})
    witness.write("POST 2.0/secrets/put", {"scope": "s", "key": "other", "string_value": ""})
    witness.write("POST 2.0/secrets/acls/put", {"scope": "s", "principal": "users", "permission": "READ"})
    witness.write("POST 2.0/secrets/acls/delete", {"scope": "s", "principal": "users"})
    witness.write("POST 2.0/secrets/delete", {"scope": "s", "key": "OTHER"})
    witness.write("POST 2.0/secrets/scopes/delete", {"scope": "s"})
    witness.write("POST 2.0/secrets/scopes/create", {"scope": "s"})
    assert witness.both("GET 2.0/secrets/list?scope=s") == {}


def test_permissions(witness):
    path = f"2.0/permissions/sql/warehouses/{witness.both.kept.warehouse_id}"
    witness.watch(path)
    users = [{"group_name": "users", "permission_level": level} for level in ("CAN_USE", "CAN_VIEW")]
    witness.write(f"PATCH {path}", {"access_control_list": users})
    owner = {"user_name": "ana@example.com", "permission_level": "IS_OWNER"}
    witness.write(f"PUT {path}", {"access_control_list": [owner]})


def test_plain_services(witness):
    witness.watch("2.0/sql/warehouses", "2.0/lakeview/dashboards", "2.0/repos", "2.0/workspace-conf?keys=enableDcs")
    warehouse = {"name": "reporting", "cluster_size": "Small"}
    path = f"2.0/sql/warehouses/{witness.write('POST 2.0/sql/warehouses', warehouse)['id']}"
    witness.write(f"POST {path}/stop")
    witness.write(f"POST {path}/edit", warehouse | {"cluster_size": "Large"})
    witness.write(f"POST {path}/start")
    witness.write(f"DELETE {path}")
    witness.write("POST 2.0/repos", {"url": "https://example.com/etl.git", "provider": "gitHub"})
    witness.write("PATCH 2.0/workspace-conf", {"enableDcs": True})

    dashboard = witness.write("POST 2.0/lakeview/dashboards", {"display_name": "towers"})
    path = f"2.0/lakeview/dashboards/{dashboard['dashboard_id']}"
    witness.watch(path, f"{path}/published")
    assert witness.write(f"PATCH {path}", {"display_name": "masts"})["etag"] == "2"
    witness.write(f"POST {path}/published", {"embed_credentials": True})
    witness.write(f"DELETE {path}")


def test_starting_a_running_warehouse_needs_no_room(witness):
    route = f"POST 2.0/sql/warehouses/{witness.both.kept.warehouse_id}/start"
    assert witness.both.send_to_full_disk(route).status == 200


def test_clusters(witness):
    witness.watch("2.1/clusters/list", "2.1/clusters/list?filter_by.is_pinned=true")
    cluster = witness.write("POST 2.1/clusters/create", CLUSTER)
    witness.watch(f"2.0/libraries/cluster-status?cluster_id={cluster['cluster_id']}")
    witness.write("POST 2.1/clusters/edit", CLUSTER | cluster | {"cluster_name": "d"})
    witness.write("POST 2.1/clusters/resize", cluster | {"num_workers": 3})
    witness.write("POST 2.0/libraries/install", cluster | {"libraries": [{"whl": "/a.whl"}, {"jar": "/b.jar"}]})
    witness.write("POST 2.0/libraries/uninstall", cluster | {"libraries": [{"whl": "/a.whl"}]})
    for action in ("delete", "start", "pin", "unpin", "permanent-delete"):
        witness.write(f"POST 2.1/clusters/{action}", cluster)


def test_pipelines(witness):
    witness.watch("2.0/pipelines")
    path = f"2.0/pipelines/{witness.write('POST 2.0/pipelines', {'name': 'bronze'})['pipeline_id']}"
    witness.watch(f"{path}/updates", f"{path}/events")
    update_id = witness.write(f"POST {path}/updates", {"full_refresh": True})["update_id"]
    # A poll moves the clock, which is a write.
    states = [witness.write(f"GET {path}/updates/{update_id}")["update"]["state"] for _ in range(2)]
    assert states == ["WAITING_FOR_RESOURCES", "RUNNING"]
    assert [event["message"] for event in witness.both(f"GET {path}/events")["events"]] == ["no"]
    witness.write(f"POST {path}/updates", {})
    witness.write(f"POST {path}/stop")
    witness.write(f"PUT {path}", {"name": "bronze", "continuous": True})
    witness.write(f"POST {path}/updates", {})
    witness.write(f"DELETE {path}")
    witness.write("POST /_fake/clock", {"advance": "1m"}, is_visible=False)


def test_the_workspace_tree(witness):
    witness.watch("2.0/workspace/list?path=/", "2.0/workspace/list?path=/a", "2.0/workspace/list?path=/a/b")
    witness.watch("2.0/workspace/export?path=/a/b/c&format=AUTO")
    notebook = {"path": "/a/b/c", "content": encoded(b"1"), "language": "SQL"}
    witness.write("POST 2.0/workspace/mkdirs", {"path": "/a/b"})
    witness.write("POST 2.0/workspace/import", notebook)
    witness.write("POST 2.0/workspace/import", notebook | {"content": encoded(b"2"), "overwrite": True})
    witness.write("POST 2.0/workspace/import", {"path": "/a/d", "content": encoded(b"\xff"), "format": "RAW"})
    witness.write("POST 2.0/workspace/delete", {"path": "/a/d"})
    witness.write("POST 2.0/workspace/delete", {"path": "/a", "recursive": True})
    witness.write("POST 2.0/workspace/mkdirs", {"path": "/a/b"})
    assert witness.both("GET 2.0/workspace/list?path=/a/b") == {}


def test_dbfs(witness):
    witness.watch("2.0/dbfs/get-status?path=/", "2.0/dbfs/list?path=/", "2.0/dbfs/list?path=/a")
    witness.watch("2.0/dbfs/read?path=/a/b")
    witness.write("POST /_fake/clock", {"advance": "1m"}, is_visible=False)
    handle = witness.write("POST 2.0/dbfs/create", {"path": "/a/b"})
    witness.write("POST 2.0/dbfs/add-block", handle | {"data": encoded(b"1" * 100_000)})
    witness.write("POST 2.0/dbfs/add-block", handle | {"data": encoded(b"2")})
    witness.write("POST 2.0/dbfs/close", handle, is_visible=False)
    assert witness.both.send("POST 2.0/dbfs/close", handle).status == 404
    witness.write("POST 2.0/dbfs/put", {"path": "/a/b", "contents": encoded(b"3"), "overwrite": True})
    witness.write("POST 2.0/dbfs/mkdirs", {"path": "/a/c/d"})
    witness.write("POST 2.0/dbfs/delete", {"path": "/a", "recursive": True})
    assert not witness.both.kept.workspace.state.tables["dbfs blocks"]


def test_an_upload_in_blocks_stores_each_about_once_and_reads_back_from_anywhere(kept, stored_sizes):
    api = Api(kept)
    chance = random.Random(0)
    blocks = [chance.randbytes(size) for size in (1, 0, 65_535, 65_536, *[300_000] * 10)]
    content = b"".join(blocks)
    handle = api("POST 2.0/dbfs/create", {"path": "/big"})
    for block in blocks:
        api("POST 2.0/dbfs/add-block", handle | {"data": encoded(block)})
    assert len(content) < sum(stored_sizes) < 2 * len(content)

    kept.restart()
    for offset in (0, 1, 65_535, 65_536, 1_000_000, len(content) - 1, len(content), len(content) + 100_000):
        for length in (0, 1, 65_536, 2**20):
            reply = api(f"GET 2.0/dbfs/read?path=/big&offset={offset}&length={length}")
            assert base64.b64decode(reply["data"]) == content[offset : offset + length]


def test_volumes(witness):
    volume = {"catalog_name": "main", "schema_name": "default", "name": "landing", "volume_type": "MANAGED"}
    witness.both("POST 2.1/unity-catalog/volumes", volume)
    assert witness.both.send_to_full_disk(f"GET 2.0/fs/directories/{VOLUME}") == (200, {})
    witness.watch(f"2.0/fs/directories/{VOLUME}", f"2.0/fs/directories/{VOLUME}/a", f"2.0/fs/files/{VOLUME}/a/b")
    witness.write(f"PUT 2.0/fs/files/{VOLUME}/a/b", body=b"\xff" * 100_000)
    witness.write(f"PUT 2.0/fs/files/{VOLUME}/a/b", body=b"short")
    witness.write(f"PUT 2.0/fs/directories/{VOLUME}/c")
    witness.write(f"DELETE 2.0/fs/directories/{VOLUME}/c")
    witness.write("DELETE 2.1/unity-catalog/volumes/main.default.landing")
    tables = witness.both.kept.workspace.state.tables
    assert not tables["volume paths"] and not tables["volume blocks"]


def test_notifications(witness):
    witness.watch("2.0/notification-destinations", "/_fake/notifications")
    mail = {"display_name": "mail", "config": {"email": {"addresses": ["ana@example.com"]}}}
    destination_id = witness.write("POST 2.0/notification-destinations", mail)["id"]
    witness.write(f"PATCH 2.0/notification-destinations/{destination_id}", {"display_name": "post"})
    run = {
        "tasks": [task("a")],
        "email_notifications": {"on_start": ["bo@example.com"]},
        "webhook_notifications": {"on_success": [{"id": destination_id}, {"id": "pager"}]},
    }
    witness.write("POST 2.2/jobs/runs/submit", run)
    witness.write("POST /_fake/clock", {"advance": "1m"})
    witness.write(f"DELETE 2.0/notification-destinations/{destination_id}")

    sent = witness.both.kept.notifications
    assert [email.to for email in sent.emails] == ["bo@example.com", "ana@example.com"]
    assert [webhook.destination for webhook in sent.webhooks] == [destination_id, "pager"]


def test_the_store_keeps_only_the_emails_that_the_deque_holds(tmp_path, monkeypatch):
    monkeypatch.setattr(notifications, "MAX_KEPT", 2)
    with KeptFake(tmp_path / "state") as kept:

        def recipients_after_mailing(*addresses):
            run = {"tasks": [task("a")], "email_notifications": {"on_start": addresses}}
            Api(kept)("POST 2.2/jobs/runs/submit", run)
            assert len(kept.workspace.state.tables["sent emails"]) == len(kept.notifications.emails)
            kept.restart()
            return [email.to for email in kept.notifications.emails]

        assert recipients_after_mailing("a", "b", "c") == ["b", "c"]
        kept.notifications.emails.clear()
        assert recipients_after_mailing("d") == ["d"]


def test_a_webhook_is_called_only_for_what_is_stored(tmp_path, receiver):
    with KeptFake(tmp_path / "state", {"clock": "manual", "webhooks": {"pager": receiver.url}}) as kept:
        api = Api(kept)
        run = {"tasks": [task("a")], "webhook_notifications": {"on_success": [{"id": "pager"}]}}
        api("POST 2.2/jobs/runs/submit", run)
        with no_room_for_records():
            assert api.send("POST /_fake/clock", {"advance": "1m"}).status == 507
        assert receiver.bodies.empty()

        api("POST /_fake/clock", {"advance": "1m"})
        kept.restart()
        api("POST /_fake/clock", {"advance": "1m"})
        assert receiver.bodies.qsize() == 1
        assert [webhook.result for webhook in kept.notifications.webhooks] == ["200"]
