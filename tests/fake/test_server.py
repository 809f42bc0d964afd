"""Starting, stopping, authentication, and requests that are wrong."""

import signal
import socket
import subprocess
import sys
import threading

import pytest
from databricks.sdk.errors import Unauthenticated

from fake_databricks import FakeDatabricks, UnmetExpectation
from support import SCRIPTS, Api, command

CREATE = "POST 2.2/jobs/create"


def test_workspaces_share_nothing_and_leave_no_thread():
    before = threading.active_count()
    with FakeDatabricks() as one, FakeDatabricks() as other:
        Api(one).job()
        assert Api(other)("GET 2.2/jobs/list") == {}
    assert threading.active_count() <= before


def test_a_start_loads_nothing_heavy():
    program = """if 1:
        import sys, fake_databricks.cli
        with fake_databricks.FakeDatabricks():
            print(sorted({"databricks", "duckdb", "sqlglot", "yaml", "tofu_harness"} & sys.modules.keys()))"""
    assert command(sys.executable, "-c", program).stdout == "[]\n"


def test_a_start_loads_only_the_declaration_of_the_starter_warehouse():
    program = """if 1:
        import sys, fake_databricks.cli
        with fake_databricks.FakeDatabricks():
            print(*sorted(name.partition(".")[2] for name in sys.modules if "databricks.declarations." in name))
            print("fake_databricks.resources.standard" in sys.modules)"""
    assert command(sys.executable, "-c", program).stdout == "declarations.sql declarations.sql.warehouses\nFalse\n"


def test_any_token_is_accepted_but_not_none(api):
    assert api("GET 2.0/preview/scim/v2/Me", token="whatever")["userName"] == "admin@example.com"
    assert api.refusal("GET 2.2/jobs/list", token=None).startswith("401 UNAUTHENTICATED")
    assert api.refusal("GET /_fake/journal", token=None).startswith("401")
    assert api("GET /_fake/health", token=None)["status"] == "ok"


@pytest.mark.fake_workspace(tokens=["listed-token"], oauth_clients={"robot": "robot-secret"})
def test_listed_credentials_are_the_only_ones_and_never_reach_the_journal(fake_workspace, api):
    robot = fake_workspace.client(auth_type="oauth-m2m", client_id="robot", client_secret="robot-secret")
    assert robot.current_user.me().active
    with pytest.raises(Unauthenticated):
        fake_workspace.client(token="another").current_user.me()
    with pytest.raises(ValueError, match="invalid_client"):
        fake_workspace.client(auth_type="oauth-m2m", client_id="robot", client_secret="wrong").current_user.me()
    api.job(description="has listed-token in it")
    journal = api.send("GET /_fake/journal").data.decode()
    assert "has *** in it" in journal and "listed-token" not in journal and "robot-secret" not in journal


def test_the_client_ignores_the_users_environment(fake_workspace, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in ("DATABRICKS_HOST", "http_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("DATABRICKS_CONFIG_PROFILE", "production")
        monkeypatch.setenv("no_proxy", "")
        assert fake_workspace.client().metastores.summary().region == "eu-central-1"


def test_a_route_that_is_not_served_is_a_501_and_fails_the_test():
    with (
        pytest.raises(UnmetExpectation, match=r"GET /api/2\.1/marketplace-consumer/listings"),
        FakeDatabricks() as fake,
    ):
        assert Api(fake).refusal("GET 2.1/marketplace-consumer/listings").startswith("501 NOT_IMPLEMENTED")


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (b"{", "Invalid JSON"),
        (b"\xff\xfe\xfd", "Invalid JSON"),
        (b"[]", "Expected a JSON object"),
        (b'{"timeout_seconds": NaN}', "not a finite number"),
        (b'{"tasks": "x"}', "Expected array for field tasks, found STRING"),
        (b'{"tasks": [{"notebook_task": 1}]}', "Expected object for field notebook_task, found NUMBER"),
        (b'{"name": "\\ud800"}', "Expected string"),
        pytest.param(b'{"a":' * 70 + b"1" + b"}" * 70, "more than 64 levels", id="deep"),
        pytest.param(b"[" * 10**6, "more than 64 levels", id="very deep"),
    ],
)
def test_a_malformed_body_is_a_400(api, body, said):
    refusal = api.refusal(CREATE, body=body)
    assert refusal.startswith("400 MALFORMED_REQUEST") and said in refusal


def test_a_body_past_the_limit_is_refused_before_it_is_read(fake_workspace):
    with socket.create_connection(("127.0.0.1", int(fake_workspace.url.rpartition(":")[2])), timeout=30) as client:
        client.sendall(b"POST /api/2.2/jobs/create HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999999\r\n\r\n")
        assert client.recv(100).startswith(b"HTTP/1.1 413")


def test_a_silent_client_blocks_neither_others_nor_the_stop():
    with socket.socket() as silent, FakeDatabricks() as fake:
        silent.connect(("127.0.0.1", int(fake.url.rpartition(":")[2])))
        silent.sendall(b"GET /_fake/hea")
        assert Api(fake)("GET 2.2/jobs/list") == {}


def test_serve_prints_the_environment_and_stops_on_a_signal():
    with subprocess.Popen([SCRIPTS / "fake-databricks", "serve"], stdout=subprocess.PIPE, text=True) as server:
        port = server.stdout.readline().removeprefix("export DATABRICKS_HOST=http://127.0.0.1:").strip()
        busy = command("fake-databricks", "serve", "--port", port)
        server.send_signal(signal.SIGTERM)
        assert "DATABRICKS_WAREHOUSE_ID" in server.stdout.read()
    assert server.returncode == 0
    assert busy.returncode == 2 and f"cannot listen on 127.0.0.1:{port}" in busy.stderr


def test_exec_passes_on_the_exit_code_and_fails_on_an_unserved_call():
    def execute(program):
        prelude = "from databricks.sdk import WorkspaceClient as W; import contextlib\n"
        return command(
            "fake-databricks", "exec", "--", sys.executable, "-c", prelude + program, DATABRICKS_CLIENT_ID="x"
        )

    assert execute("exit(len(list(W().catalogs.list())) + 6)").returncode == 7
    unserved = execute("with contextlib.suppress(OSError): list(W().consumer_listings.list())")
    assert unserved.returncode == 1 and "does not serve GET /api/2.1/marketplace-consumer/listings" in unserved.stderr
    assert command("fake-databricks", "exec", "absent-program").returncode == 2


def test_the_fixture_fails_a_test_that_calls_something_unserved(pytester):
    pytester.makepyfile("""
        import urllib3

        def test_it(fake_workspace):
            urllib3.request("GET", fake_workspace.url + "/api/2.0/unserved", headers={"Authorization": "Bearer x"})
    """)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, errors=1)
    result.stdout.fnmatch_lines(["tofu-harness: the * provider*", "*does not serve GET /api/2.0/unserved*"])
