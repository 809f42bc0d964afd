"""What the pages hold and who may see them. `tests/browser` shows them in Chromium."""

import base64
import socket
from urllib.parse import urlsplit

import pytest

from support import task

PAGES = ("/", "/catalog", "/journal")
MARKUP = "<script>alert(1)</script>"


def failed_run(api, text):
    api.fake.scripts.add(result="FAILED", error=text, logs=text, message=text)
    run = api.finish(api.start(api.job(task("a"), name=text, tags={"k": text})))
    return run["run_page_url"].removeprefix(api.fake.url)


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


@pytest.mark.fake_workspace(users=["ana@example.com"], tokens={"admins-token": None, "anas-token": "ana@example.com"})
@pytest.mark.parametrize("path", [*PAGES, "/jobs/1/runs/2"])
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
