"""The app is a Flask app: a user can extend it, and it loads a service's routes on first use."""

import io
import sys

import pytest
from flask import Blueprint, Flask, Request, abort, copy_current_request_context, g, request, send_file, url_for

from fake_databricks import FakeDatabricks, Workspace, create_app
from fake_databricks.api.routes import PREFIXES_BY_MODULE, all_routes
from fake_databricks.core.errors import ApiError
from released.routes import sample_paths
from support import Api, command

TOKEN = {"Authorization": "Bearer any-token"}
LIST_JOBS = "/api/2.2/jobs/list"


@pytest.fixture
def workspace():
    return Workspace()


@pytest.fixture
def app(workspace):
    return create_app(workspace)


def test_the_test_client_reaches_our_routes(app):
    assert isinstance(app, Flask)
    client = app.test_client()
    job_id = client.post("/api/2.2/jobs/create", json={"name": "nightly"}, headers=TOKEN).json["job_id"]
    assert client.get(f"/api/2.2/jobs/get?job_id={job_id}", headers=TOKEN).json["settings"]["name"] == "nightly"
    assert client.get(LIST_JOBS).status == "401 Unauthorized"


def test_a_route_outside_the_api_is_plain_flask(app, workspace):
    @app.post("/mine/<name>")
    def mine(name):
        return {"name": name, "form": request.form["a"], "is_ours": g.workspace is workspace}

    client = app.test_client()
    assert client.post("/mine/x", data={"a": "1"}).json == {"name": "x", "form": "1", "is_ours": True}
    assert set(client.options("/mine/x").allow) == {"OPTIONS", "POST"}
    assert client.post("/mine/x", headers={"Host": "rebound.example"}).status_code == 403
    assert list(workspace.journal) == []


@pytest.mark.parametrize("path", ["/api/2.1/marketplace-consumer/listings", "/api/2.2/jobs/runs/export", LIST_JOBS])
def test_a_route_under_api_is_admitted_faulted_and_journalled(app, workspace, path):
    @app.get(path)
    def mine():
        return {"mine": True}

    workspace.faults.add(route=f"GET {path}", status=503)
    client = app.test_client()
    assert client.get(path).status_code == 401
    assert client.get(path, headers=TOKEN).status_code == 503
    assert client.get(path, headers=TOKEN).json == {"mine": True}
    assert [call.status for call in workspace.journal] == [401, 503, 200]
    assert workspace.journal.problems == []
    assert client.post("/api/2.2/jobs/create", json={}, headers=TOKEN).status_code == 200
    assert client.delete(path, headers=TOKEN).status_code == 501


def test_an_added_route_takes_any_body_and_may_stream_its_reply(app, workspace):
    @app.put("/api/2.0/echo")
    def echo():
        return send_file(io.BytesIO(request.get_data()), "application/octet-stream")

    client = app.test_client()
    assert client.put("/api/2.0/echo", data=b"\xff{", headers=TOKEN).data == b"\xff{"
    assert client.put("/api/2.0/echo", json={"a": 1}, headers=TOKEN).data == b'{"a": 1}'
    assert [call.body for call in workspace.journal] == [None, {"a": 1}]


def test_hooks_fire_for_our_routes(app, workspace):
    events = []

    @app.get("/mine")
    def mine():
        return ""

    @app.before_request
    def before():
        events.append((request.endpoint, url_for("mine")))

    @app.after_request
    def after(response):
        response.headers["X-Mine"] = "yes"
        response.call_on_close(lambda: events.append("closed"))
        return response

    client = app.test_client()
    endpoints_by_path = {
        LIST_JOBS: "fake_jobs.list_jobs",
        "/api/2.0/secrets/scopes/list": "fake_secrets.list_scopes",
        "/_fake/health": "fake_control.health",
        "/catalog": "fake_pages.catalog_page",
    }
    for path, endpoint in endpoints_by_path.items():
        events.clear()
        with client.get(path, headers=TOKEN) as response:
            assert (response.status_code, response.headers["X-Mine"]) == (200, "yes")
        assert events == [(endpoint, "/mine"), "closed"]


def test_a_hook_can_answer_or_abort_and_the_journal_has_what_was_sent(app, workspace):
    @app.before_request
    def refuse():
        if request.method == "POST":
            abort(418)
        return {"error_code": "MAINTENANCE"}, 503

    client = app.test_client()
    assert client.get(LIST_JOBS, headers=TOKEN).json == {"error_code": "MAINTENANCE"}
    assert client.post("/api/2.2/jobs/create", json={}, headers=TOKEN).status_code == 418
    assert [call.status for call in workspace.journal] == [503, 418]
    assert list(workspace.jobs.inventory()) == []


def test_a_hook_sees_the_reply_of_a_late_fault(app, workspace):
    statuses = []

    @app.after_request
    def note(response):
        statuses.append(response.status_code)
        return response

    workspace.faults.add(route="POST jobs/create", status=500, after=True)
    app.test_client().post("/api/2.2/jobs/create", json={}, headers=TOKEN)
    assert statuses == [500]
    assert len(list(workspace.jobs.inventory())) == 1


def test_error_handlers_take_the_place_of_ours(app, workspace):
    @app.errorhandler(501)
    def unknown_route(error):
        return {"unknown": request.path}

    @app.errorhandler(ApiError)
    def refused(error):
        return {"refused": error.code}, 422

    client = app.test_client()
    assert client.get("/api/2.0/unserved", headers=TOKEN).json == {"unknown": "/api/2.0/unserved"}
    assert client.get("/api/2.2/jobs/get?job_id=x", headers=TOKEN).json == {"refused": "MALFORMED_REQUEST"}
    assert workspace.journal.problems == []


def test_an_exception_in_an_added_route_fails_the_test_and_names_that_route(app, workspace):
    @app.get("/mine")
    def mine():
        raise KeyError("oops")

    assert app.test_client().get("/mine").status_code == 500
    [problem] = workspace.journal.problems
    assert problem.startswith("a route that was added to fake-databricks has a bug in GET /mine")
    assert "KeyError: 'oops'" in problem


def test_an_exception_in_an_after_request_hook_fails_the_test(app, workspace):
    @app.after_request
    def broken(response):
        raise KeyError("oops")

    assert app.test_client().get(LIST_JOBS, headers=TOKEN).json["error_code"] == "INTERNAL_ERROR"
    assert "KeyError: 'oops'" in workspace.journal.problems[0]


def test_a_blueprint_may_have_the_name_of_one_of_our_services(app):
    blueprint = Blueprint("jobs", __name__)
    blueprint.before_request(lambda: "from my blueprint")
    blueprint.add_url_rule("/mine", "list_jobs", lambda: "")
    app.register_blueprint(blueprint)
    client = app.test_client()
    assert client.get("/mine").text == "from my blueprint"
    assert client.get(LIST_JOBS, headers=TOKEN).json == {}


def test_a_view_may_call_its_own_app(app, workspace):
    @app.get("/api/2.0/outer")
    def outer():
        return app.test_client().get(LIST_JOBS, headers=TOKEN).json

    assert app.test_client().get("/api/2.0/outer", headers=TOKEN).json == {}
    assert [call.path for call in workspace.journal] == [LIST_JOBS, "/api/2.0/outer"]


def test_what_is_added_to_one_app_reaches_no_other(app, workspace):
    app.add_url_rule("/api/2.0/unserved", "mine", lambda: {"mine": True})
    app.after_request(lambda response: app.make_response((response, {"X-Mine": "yes"})))
    app.register_error_handler(ApiError, lambda error: ("mine", 422))
    assert app.test_client().get(LIST_JOBS, headers=TOKEN).headers["X-Mine"] == "yes"

    for other in (create_app(workspace), create_app(Workspace())):
        client = other.test_client()
        assert client.get("/api/2.0/unserved", headers=TOKEN).status_code == 501
        assert "X-Mine" not in client.get(LIST_JOBS, headers=TOKEN).headers
        assert client.get(LIST_JOBS).status_code == 401


def test_a_fake_serves_what_was_added_before_its_start():
    fake = FakeDatabricks()

    @fake.app.get("/api/2.1/marketplace-consumer/listings")
    def listings():
        return {"listings": [{"id": "mine"}]}

    with fake:
        assert [listing.id for listing in fake.client().consumer_listings.list()] == ["mine"]
        assert len(fake.journal.calls("GET marketplace-consumer/listings")) == 1


def test_the_fixtures_app_can_be_extended_until_its_first_request(fake_workspace):
    fake_workspace.app.add_url_rule("/api/2.0/unserved", "mine", lambda: {"mine": True})
    assert Api(fake_workspace)("GET 2.0/unserved") == {"mine": True}
    with pytest.raises(AssertionError, match="already handled its first request"):
        fake_workspace.app.add_url_rule("/late", "late", lambda: "")


def test_a_service_is_loaded_once_and_only_when_it_is_called():
    program = """if 1:
        import sys, threading
        from concurrent.futures import ThreadPoolExecutor
        from fake_databricks import Workspace, create_app

        def print_loaded():
            print([name.rpartition(".")[2] for name in sys.modules if ".api.endpoints." in name])

        def first_call(app):
            together.wait()
            with app.test_client() as client:
                response = client.get("/api/2.2/jobs/list", headers={"Authorization": "Bearer t"})
            return response.status_code, app.view_functions["fake_jobs.list_jobs"]

        create_app(Workspace()).test_client().get("/_fake/health")
        print_loaded()
        together = threading.Barrier(8)
        with ThreadPoolExecutor(8) as pool:
            [(status, view)] = set(pool.map(first_call, [create_app(Workspace()) for _ in range(8)]))
        print(status)
        print_loaded()"""
    assert command(sys.executable, "-c", program).stdout == "[]\n200\n['jobs']\n"


def test_each_route_is_under_a_prefix_of_its_module():
    routes = all_routes()
    for module_name, prefixes in PREFIXES_BY_MODULE.items():
        for route in routes:
            if route.blueprint is sys.modules[module_name].api:
                assert all(path.startswith(prefixes) for path in sample_paths(route.rule.rule)), route.rule


def test_no_shared_blueprint_has_a_hook_which_no_app_would_call():
    for blueprint, _, _ in all_routes():
        assert not blueprint.before_request_funcs and not blueprint.after_request_funcs
        assert not blueprint.teardown_request_funcs and not blueprint.error_handler_spec


def test_a_copied_context_and_another_request_class_keep_the_request(app):
    app.request_class = Request

    @app.before_request
    def copy_context():
        copy_current_request_context(lambda: None)

    client = app.test_client()
    job_id = client.post("/api/2.2/jobs/create", json={"name": "nightly"}, headers=TOKEN).json["job_id"]
    assert client.get(f"/api/2.2/jobs/get?job_id={job_id}", headers=TOKEN).json["settings"]["name"] == "nightly"


def test_a_test_that_fails_inside_a_served_view_is_reported():
    fake = FakeDatabricks()
    fake.app.add_url_rule("/mine", "mine", lambda: pytest.fail("never call this"))
    try:
        assert Api(fake.start()).send("GET /mine").status == 500
    finally:
        fake.stop()
    assert "never call this" in fake.problems()[0]


def test_flasks_own_rules_for_an_exception_hold_and_the_test_still_fails(app, workspace):
    app.before_request(lambda: 1 / 0)
    app.register_error_handler(500, lambda error: ("mine", 500))
    assert app.test_client().get(LIST_JOBS, headers=TOKEN).text == "mine"
    assert workspace.journal.problems[0].startswith("fake-databricks, or a hook that was added to it, has a bug")
    app.testing = True
    with pytest.raises(ZeroDivisionError):
        app.test_client().get(LIST_JOBS, headers=TOKEN)


def test_an_added_route_redirects_and_refuses_a_method_as_in_flask(app, workspace):
    app.add_url_rule("/mine/", "mine", lambda: "mine")
    app.add_url_rule("/api/2.0/mine", "in_api", lambda: {"got": request.json}, methods=["POST"])
    client = app.test_client()
    assert (client.get("/mine").status_code, client.post("/mine/").status_code) == (308, 405)
    assert client.post("/api/2.0/mine", json=[1], headers=TOKEN).json == {"got": [1]}
    assert workspace.journal.problems == []
    assert client.get("/api/2.0/mine", headers=TOKEN).status_code == 501


def test_a_route_in_place_of_ours_is_admitted_and_journalled_as_ours_is(app, workspace):
    app.add_url_rule("/oidc/v1/token", "token", lambda: {"access_token": "mine"}, methods=["POST"])
    app.add_url_rule("/_fake/journal", "journal", lambda: "mine")
    assert app.test_client().post("/oidc/v1/token").json == {"access_token": "mine"}
    assert [call.path for call in workspace.journal] == ["/oidc/v1/token"]
    assert app.test_client().get("/_fake/journal").status_code == 401


def test_an_added_route_needs_a_token_only_in_place_of_one_of_the_first_pages():
    app = create_app(Workspace({"tokens": {"admins-token": None}}))
    guarded = ["/", "/jobs/1/runs/2", "/catalog", "/account", "/journal"]
    plain = [
        "/jobs",
        "/jobs/1",
        "/runs",
        "/pipelines/a",
        "/resources",
        "/findings",
        "/journal/1",
        "/account/a",
        "/mine",
    ]
    for path in guarded + plain:
        app.add_url_rule(path, path, lambda: "mine")
    client = app.test_client()
    assert [path for path in guarded + plain if client.get(path).text == "mine"] == plain
    assert {client.get(path).status_code for path in [*guarded, "/jobs/2"]} == {401}


def test_a_fault_that_needs_the_server_says_so(app, workspace):
    workspace.faults.add(route="GET jobs/list", drop=True)
    reply = app.test_client().get(LIST_JOBS, headers=TOKEN)
    assert reply.status_code == 501 and "outside the server of FakeDatabricks" in reply.json["message"]


def test_a_fake_serves_the_workspace_that_it_was_given_before_its_start():
    fake = FakeDatabricks()
    fake.workspace = Workspace({"region": "us-west-2"})
    with fake:
        assert Api(fake)("GET 2.1/unity-catalog/metastore_summary")["region"] == "us-west-2"
