"""The journal logs each call in one line, and no credential reaches that line."""

import logging

import pytest
from werkzeug.test import Client

from fake_databricks import Workspace, create_app

LOGGER = "fake_databricks.control.journal"
TOKEN = "listed-token-0123"
CLIENT_SECRET = "client-secret-4567"
SECRET_VALUE = "stored-secret-89ab"


@pytest.fixture
def workspace():
    return Workspace({"tokens": [TOKEN], "oauth_clients": {"robot": CLIENT_SECRET}})


@pytest.fixture
def send(workspace):
    client = Client(create_app(workspace))

    def send(method, path, **options):
        return client.open(path, method=method, headers={"Authorization": f"Bearer {TOKEN}"}, **options)

    return send


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.INFO, LOGGER)
    return caplog


def test_each_call_is_one_line_at_info(send, log):
    send("GET", "/api/2.2/jobs/list?limit=5&name=räw 100%25s")
    send("POST", "/api/2.2/jobs/delete", json={"job_id": 1})
    assert log.record_tuples == [
        (LOGGER, logging.INFO, "GET /api/2.2/jobs/list?limit=5&name=räw 100%s -> 200"),
        (LOGGER, logging.INFO, "POST /api/2.2/jobs/delete -> 400"),
    ]


def test_tokens_and_secret_values_never_reach_the_log(send, log):
    send("POST", "/api/2.0/secrets/scopes/create", json={"scope": "s"})
    send("POST", "/api/2.0/secrets/put", json={"scope": "s", "key": "k", "string_value": SECRET_VALUE})
    created_token = send("POST", "/api/2.0/token/create", json={}).json["token_value"]
    credentials = [TOKEN, CLIENT_SECRET, SECRET_VALUE, created_token]
    for credential in credentials:
        send("GET", f"/api/2.0/pipelines/{credential}", query_string={"name": f"a {credential}", credential: ""})
    send("GET", "/api/2.2/jobs/list", query_string={"access_token": "never-seen-before"})

    assert log.messages == [
        "POST /api/2.0/secrets/scopes/create -> 200",
        "POST /api/2.0/secrets/put -> 200",
        "POST /api/2.0/token/create -> 200",
        *["GET /api/2.0/pipelines/***?name=a ***&***= -> 404"] * len(credentials),
        "GET /api/2.2/jobs/list?access_token=*** -> 200",
    ]
    whole_records = repr([vars(record) for record in log.records])
    assert [credential for credential in credentials if credential in whole_records] == []


def test_control_characters_are_escaped(send, log):
    send("GET", "/api/2.2/jobs/list", query_string={"name": "a\r\nb\x1b[2J\x9b\u2028"})
    assert log.messages == [r"GET /api/2.2/jobs/list?name=a\r\nb\x1b[2J\x9b\u2028 -> 200"]


def test_nothing_is_logged_while_the_level_is_off(workspace, send, caplog):
    caplog.set_level(logging.WARNING, LOGGER)
    caplog.handler.setLevel(logging.NOTSET)
    send("GET", "/api/2.2/jobs/list")
    assert len(workspace.journal) == 1
    assert caplog.records == []


def test_a_real_token_in_an_address_is_masked_by_its_form(api, caplog):
    token = "dapi" + "0123456789abcdef" * 2
    with caplog.at_level("INFO", "fake_databricks"):
        api(f"GET 2.2/jobs/list?name={token}")
    assert "jobs/list?name=*** -> 200" in caplog.text
