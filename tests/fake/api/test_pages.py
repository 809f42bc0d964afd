"""What the pages hold and who may see them. `tests/browser` shows them in Chromium."""

import base64
import html
import json
import re
import socket
from urllib.parse import urlsplit

import pytest

import scenes
from fake_databricks.api.pages import paging, wording
from fake_databricks.services.jobs.views import drawing
from support import Api, task

PAGES = ("/", "/catalog", "/journal")
MARKUP = "<script>alert(1)</script>"


def failed_run(api, text):
    api.fake.scripts.add(result="FAILED", error=text, logs=text, message=text)
    run = api.finish(api.start(api.job(task("a"), name=text, tags={"k": text})))
    return run["run_page_url"].removeprefix(api.fake.url)


def text_at(api, path, **options):
    """Returns the words of a page, with one space between them."""
    page = api.send(f"GET {path}", token=None, **options)
    assert page.status == 200, page.data
    body = page.data.decode().partition("<main>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def target_of(api, path, link_text):
    page = api.send(f"GET {path}").data.decode()
    return html.unescape(re.search(rf'href="([^"]*)">{link_text}', page)[1])


def test_users_text_stays_text(api):
    api.sql(f"ALTER CATALOG main SET TAGS ('k' = '{MARKUP}')")
    for path in (failed_run(api, MARKUP), *PAGES):
        page = api.send(f"GET {path}", token=None)
        assert page.status == 200 and b"<script" not in page.data and b"&lt;script&gt;" in page.data, path


def test_secrets_are_never_shown(api):
    api("POST 2.0/secrets/scopes/create", {"scope": "s"})
    api("POST 2.0/secrets/put", {"scope": "s", "key": "k", "string_value": "open-sesame"})
    pages = [api.send(f"GET {path}").data for path in (failed_run(api, "it was open-sesame"), *PAGES)]
    assert b"it was ***" in pages[0] and not any(b"sesame" in page for page in pages)


def test_looking_moves_no_run_and_leaves_no_trace(api):
    run = api.run(api.start(api.job()))
    before = api.fake.clock.now, len(api.fake.journal)
    for path in (run["run_page_url"].removeprefix(api.fake.url), *PAGES):
        assert api.send(f"GET {path}").status == 200
    assert (api.fake.clock.now, len(api.fake.journal)) == before
    assert api.send("GET /jobs/1/runs/2").status == 404


def test_a_run_shows_its_condition_child_iterations_and_repairs(api):
    run = scenes.control_flow(api)
    text = text_at(api, scenes.path_of(api, run))
    assert "First to fail: each [1] No Lyon" in text and "is_due outcome: true" in text
    assert "Child run The child SUCCESS" in text and f"Repair {run['repair_history'][1]['id']} FAILED" in text
    assert f"Parent task {run['tasks'][1]['run_id']}" in text_at(api, target_of(api, "/runs", "The child"))

    iteration = api.run(run["tasks"][-1]["run_id"])["iterations"][0]
    text = text_at(api, scenes.path_of(api, iteration))
    assert "each [0] SUCCESS" in text and 'Input "oslo"' in text and "No Lyon" not in text
    for run_id in (run["run_id"], iteration["run_id"]):
        assert api.send(f"GET /jobs/{run['job_id'] + 1}/runs/{run_id}").status == 404


def test_the_headline_names_the_task_that_failed_first(api):
    api.fake.scripts.add(match={"task": "slow"}, states=[{"RUNNING": "1m"}], result="FAILED")
    api.fake.scripts.add(match={"task": "quick"}, result="FAILED", error="Too soon")
    job_id = api.job(task("slow"), task("skipped", "quick"), task("quick"), parameters=[{"name": "n", "default": "1"}])
    text = text_at(api, scenes.path_of(api, api.finish(api.start(job_id, job_parameters={"n": "2"}))))
    assert "First to fail: quick Too soon" in text and "Parameters n: 2" in text


def test_triggers_pipelines_findings_and_the_catalogs_details_are_shown(api):
    continuous = api.job(continuous={"pause_status": "PAUSED"})
    api.job(trigger={"periodic": {"interval": 1, "unit": "DAYS"}})
    api.job(schedule={"quartz_cron_expression": "0 0 3 * * ?", "timezone_id": "UTC"})
    expected = {
        "/jobs": ["continuous (paused)", "every day", "0 0 3 * * ? in UTC"],
        f"/jobs/{continuous}": ["continuous (paused)", "admin@example.com IS_OWNER", '"notebook_path": "/a"'],
        "/findings": ["task-notebook-exists job 'job'"],
        scenes.failed_pipeline(api): ["The source is gone FAILED", '"path": "/bronze"'],
        scenes.governed_table(api): ["Owner admin@", "int NOT NULL", "Who ordered MASK main.default.redact"],
        "/catalog": ["account users: CREATE_CATALOG", "One row for each order", "tier: gold account users: SELECT"],
    }
    for path, parts in expected.items():
        text = text_at(api, path)
        assert [part for part in parts if part not in text] == [], path


def test_a_files_content_is_masked_and_cut_with_a_notice(api):
    # The folder has the name of the prefix that any path of the workspace may have.
    api("POST 2.0/workspace/mkdirs", {"path": "/Workspace/Workspace"})
    source = base64.b64encode(f'password = "sesame"\n# {MARKUP}'.encode()).decode()
    notebook = {"path": "/Workspace/Workspace/load", "language": "PYTHON", "format": "SOURCE", "content": source}
    api("POST 2.0/workspace/import", notebook)
    text = text_at(api, target_of(api, "/resources/notebook", "/Workspace/load"))
    assert text.endswith(f'Content password = "***" # {MARKUP}')

    api("POST 2.0/dbfs/put", {"path": "/picture", "contents": base64.b64encode(b"\xff").decode()})
    assert "not text in UTF-8" in text_at(api, target_of(api, "/resources/dbfs-file", "/picture"))

    api.fake.journal.hide("open-sesame")
    volume = {"name": "raw", "catalog_name": "main", "schema_name": "default", "volume_type": "MANAGED"}
    api("POST 2.1/unity-catalog/volumes", volume)
    # The page ends inside the secret, and the bytes that are read end inside a character.
    content = "x" * 49_994 + "open-sesame" + "é" * 200_000
    api.send("PUT 2.0/fs/files/Volumes/main/default/raw/long", body=content.encode())
    text = text_at(api, target_of(api, "/resources/volume-file", "/Volumes/main/default/raw/long"))
    assert "Only the first 50,000 characters" in text and text.endswith("x***ééé")


def test_a_tables_first_rows_are_shown_without_a_statement(api):
    path = scenes.governed_table(api)
    assert "Rows None" in text_at(api, path)
    api.sql("ALTER TABLE main.default.orders ADD COLUMNS (password STRING, note STRING)")
    api.sql("INSERT INTO main.default.orders VALUES (-1, 'ana@example.com', 'sesame', repeat('n', 201))")
    api.sql("INSERT INTO main.default.orders SELECT id, NULL, NULL, NULL FROM range(24)")
    statements = len(api.fake.workspace.past_queries)
    text = text_at(api, path)
    assert "first 20 of 25 rows" in text and f"note -1 *** *** {'n' * 200} (cut here) 0 *** NULL NULL 1 " in text
    assert len(api.fake.workspace.past_queries) == statements


def test_rule_sets_and_client_secrets_are_shown_but_no_secrets_value(api):
    on_account = Api(api.fake, url=api.fake.account_url)
    account = f"accounts/{api.fake.account.id}"
    robot = on_account(f"POST 2.0/{account}/scim/v2/ServicePrincipals", {"displayName": "robot"})
    secret = on_account(f"POST 2.0/{account}/servicePrincipals/{robot['id']}/credentials/secrets", {})
    text = text_at(api, target_of(api, "/account/service-principal-secret", "A secret of robot"))
    assert secret["expire_time"] in text and secret["secret"] not in text and secret["secret_hash"] not in text

    name = f"{account}/servicePrincipals/{robot['applicationId']}/ruleSets/default"
    route = f"2.0/preview/{account}/access-control/rule-sets"
    rules = [{"role": "roles/servicePrincipal.user", "principals": ["groups/account users"]}]
    rule_set = on_account(f"GET {route}?name={name}&etag=") | {"grant_rules": rules}
    on_account(f"PUT {route}", {"name": name, "rule_set": rule_set})
    assert "groups/account users" in text_at(api, target_of(api, "/account/rule-set", name))


def test_paging_reaches_every_row_and_keeps_the_filter(api, monkeypatch):
    monkeypatch.setattr(paging, "ROWS_A_PAGE", 2)
    for number in range(5):
        api.refusal(f"GET 2.2/jobs/get?job_id={number + 1}")
        api("GET 2.2/jobs/list")
    path = "/journal?show=failed"
    seen = []
    for rows in ("1 to 2", "3 to 4", "5 to 5"):
        text = text_at(api, path)
        assert f"Rows {rows} of 5" in text
        seen += re.findall(r"job_id: (\d)", text)
        path = target_of(api, path, "Next" if "Next" in text else "First")
    assert (seen, path) == (list("54321"), "/journal?show=failed")
    assert "Rows 9 to 10 of 10" in text_at(api, "/journal?page=99")
    assert all("Rows 1 to 2" in text_at(api, f"/journal?page={page}") for page in ("0", "-1", "x", "9" * 5000))
    api.fake.journal.clear()
    assert "no longer has the calls up to number 10" in text_at(api, "/journal")


def test_the_first_page_names_the_latest_call_that_failed(api):
    api.refusal("GET 2.2/jobs/get?job_id=1")
    api.refusal("POST 2.1/unity-catalog/schemas", {"catalog_name": "absent", "name": "sales"})
    api.job()
    assert "failed POST /api/2.1/unity-catalog/schemas Catalog 'absent' does not exist." in text_at(api, "/")


def test_a_long_text_is_cut_with_a_notice_and_can_be_read_whole(api, monkeypatch):
    monkeypatch.setattr(paging, "CHARACTERS_A_PAGE", 6000)
    log = "".join(f"{number:05}|" for number in range(1500))
    api.fake.scripts.add(logs=log)
    run_path = scenes.path_of(api, api.finish(api.start(api.job(description=log))))
    assert f"{log[:1500]} 6,000 characters are left out here. Read it all {log[-1500:]}" in text_at(api, run_path)
    first_page = target_of(api, run_path, "Read it all")
    assert log[:6000] in text_at(api, first_page) and log[6000:] in text_at(api, target_of(api, first_page, "Next"))
    assert log[:5000] in text_at(api, target_of(api, "/journal", "Read it all"))


def test_a_secret_is_masked_before_it_is_escaped_cut_or_wrapped(api):
    secrets = {"quoted": 'open "sesame"\n', "long": "open_the_door_" * 3 + "sesame"}
    api("POST 2.0/secrets/scopes/create", {"scope": "s"})
    api.fake.scripts.add(logs=f"{'x' * 5000}{secrets['long']}{'x' * 1494}")
    job_id = api.job(task(secrets["long"]), description=secrets["quoted"], tags={"password": "sesame"})
    run_path = scenes.path_of(api, api.finish(api.start(job_id)))
    for key, value in secrets.items():
        api("POST 2.0/secrets/put", {"scope": "s", "key": key, "string_value": value})
    assert "sesame" not in text_at(api, run_path) + text_at(api, f"/jobs/{job_id}")


def test_a_lone_surrogate_is_shown_as_its_escape(api):
    api.send("POST 2.2/jobs/create", body=json.dumps({"name": "job", "unknown\ud800": "half \udc00"}))
    assert "half \\udc00" in text_at(api, "/journal")


def test_a_graph_with_too_many_lanes_says_that_it_is_not_drawn(api, monkeypatch):
    monkeypatch.setattr(drawing, "MAX_LANES", 0)
    assert "too tangled" in text_at(api, f"/jobs/{api.job(task('a'), task('b', 'a'), task('c', 'a', 'b'))}")


def test_durations_are_in_words():
    words = [wording.duration(milliseconds) for milliseconds in (0, 1500, 3_600_000, 1_234_567_000)]
    assert words == ["0 s", "1.5 s", "1 h", "14 d 6 h 56 min 7 s"]


def test_a_browsers_stray_request_is_no_call_but_a_clients_is(api):
    from_a_browser = {"Sec-Fetch-Dest": "document"}
    for path in ("/favicon.ico", "/apple-touch-icon-120x120.png", "/.well-known/appspecific/com.chrome.devtools.json"):
        assert api.send(f"GET {path}").status == 404
    assert api.send("GET /job/1", headers=from_a_browser).status == 404
    assert list(api.fake.journal) == []

    api("POST 2.0/apps", {"name": "shop"})
    assert "App shop" in text_at(api, "/apps/shop", headers=from_a_browser)
    [group] = api.fake.account.identity.principals["Groups"]
    on_account = Api(api.fake, url=api.fake.account_url)
    assert "account users" in text_at(on_account, f"/users/groups/{group}/information", headers=from_a_browser)
    assert api.send("GET /apps/shop").status == 501
    assert api.send("GET /apps/shop", headers={"Sec-Fetch-Dest": "empty"}).status == 501
    assert api.send("GET 2.0/nothing", headers=from_a_browser).status == 501
    api.fake.journal.problems.clear()


@pytest.mark.fake_workspace(users=["ana@example.com"], tokens={"admins-token": None, "anas-token": "ana@example.com"})
@pytest.mark.parametrize("path", [*PAGES, "/jobs/1", "/jobs/1/runs/2", "/favicon.ico"])
def test_listed_tokens_close_the_pages(api, path):
    basic = {"Authorization": "Basic " + base64.b64encode(b":admins-token").decode()}
    refused = api.send(f"GET {path}", token=None)
    assert refused.status == 401 and refused.headers["WWW-Authenticate"].startswith("Basic")
    assert api.send(f"GET {path}", token="anas-token").status == 403
    assert b"<nav>" in api.send(f"GET {path}", token=None, headers=basic).data


@pytest.mark.parametrize("path", [*PAGES, "/_fake/journal", "/api/2.2/jobs/list"])
def test_a_foreign_host_header_is_refused(api, path):
    assert "Host header" in api.refusal(f"GET {path}", headers={"Host": "rebound.example"})


def test_a_probe_that_names_no_host_is_answered(fake_workspace):
    with socket.create_connection(("127.0.0.1", urlsplit(fake_workspace.url).port)) as probe:
        probe.sendall(b"GET /_fake/health HTTP/1.0\r\n\r\n")
        assert b" 200 " in probe.recv(100)


def test_the_first_page_names_the_latest_refusal_and_no_look_up(api):
    api.refusal("POST 2.1/unity-catalog/schemas", {"name": "a", "catalog_name": "nowhere"})
    api.refusal("GET 2.0/workspace/get-status?path=/absent")

    assert "Latest call that failed POST /api/2.1/unity-catalog/schemas" in text_at(api, "/")
