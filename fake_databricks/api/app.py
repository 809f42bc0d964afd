"""The Flask app: every request is read, authenticated, perhaps faulted, answered and journalled here."""

import re
import traceback
from collections.abc import Iterable
from functools import cache
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, g, jsonify, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound, RequestEntityTooLarge
from werkzeug.routing import Rule

from fake_databricks.api import (
    access,
    blobs,
    bodies,
    catalog,
    collections,
    compute,
    control,
    files,
    identity,
    jobs,
    pages,
    runs,
    scim,
    sql,
    tags,
)
from fake_databricks.api.service import REPLAY_KEY, WORKSPACE_KEY, current_workspace
from fake_databricks.control.faults import Fault, route_of
from fake_databricks.control.journal import Call
from fake_databricks.errors import (
    ApiError,
    InvalidParameter,
    Malformed,
    NotServed,
    PermissionDenied,
    SetupError,
    Unauthenticated,
)
from fake_databricks.http_server import CONNECTION_KEY
from fake_databricks.identity import WORKSPACE_ID
from fake_databricks.sql.warehouses import HOSTNAME_SUFFIX
from fake_databricks.workspace import Workspace

SERVICES = (
    *(identity.oauth, identity.api, scim.api, access.api, jobs.api, runs.api, runs.downloads, catalog.api, tags.api),
    *(sql.api, sql.thrift, files.api, blobs.dbfs, blobs.volumes, compute.api, collections.api, control.api),
)
_NOT_THE_SERVICE = ("control", "pages")
_OWN_HOSTS = ("127.0.0.1", "localhost")
_CONNECTOR_PREFIX = re.compile(f"^{HOSTNAME_SUFFIX}(:443)?(?=/)")


def create_app(workspace: Workspace) -> WSGIApplication:
    """A WSGI app for one workspace. Dropped and delayed replies need our own server."""
    routes = flask_app()

    def app(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ[WORKSPACE_KEY] = workspace
        environ["PATH_INFO"] = _CONNECTOR_PREFIX.sub("", environ["PATH_INFO"])
        return routes(environ, start_response)

    return app


@cache
def flask_app() -> Flask:
    """It holds no state, and compiling its routes is most of the cost of a start, so workspaces share it."""
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=bodies.MAX_BYTES, MAX_FORM_MEMORY_SIZE=bodies.MAX_BYTES)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.url_map.merge_slashes = app.url_map.strict_slashes = False
    app.url_rule_class = _Rule
    for service in (*SERVICES, pages.pages):
        app.register_blueprint(service)
    app.before_request(_admit)
    app.register_error_handler(Exception, _render_error)
    app.after_request(_finish)
    return app


class _Rule(Rule):
    def _compile_builder(self, append_unknown: bool = True) -> Any:
        """We build no URL from a rule, and preparing to would be a quarter of the time that a start takes."""
        return _Rule.__repr__


def _admit() -> Response | None:
    workspace = current_workspace()
    g.body = bodies.read_body(request)
    if REPLAY_KEY in request.environ:
        g.caller = request.environ[REPLAY_KEY]
        return None
    # A page of another site can make a browser call us, but not under our own name. A bare probe names no host.
    if "Host" in request.headers and request.host.partition(":")[0].lower() not in _OWN_HOSTS:
        raise PermissionDenied("The Host header must be 127.0.0.1 or localhost.")
    _authenticate(workspace)
    if request.blueprint in _NOT_THE_SERVICE:
        return None
    route = route_of(request.method, request.path)
    with workspace.lock:
        if workspace.rate_limits:
            workspace.rate_limits.count(route)
        if workspace.store and workspace.faults.concern(route):
            workspace.keep("fault", route=route)
        g.fault = fault = workspace.faults.take(route)
    if fault and not fault.after:
        return _play(g.pop("fault"))
    return None


def _authenticate(workspace: Workspace) -> None:
    is_open_page = request.blueprint == "pages" and workspace.settings.is_open
    if is_open_page or request.blueprint in ("oauth", "downloads") or request.endpoint == "control.health":
        return
    credential = request.authorization
    # Basic auth carries a token as the password.
    g.caller = workspace.credentials.authenticate((credential.token or credential.password) if credential else None)
    if not workspace.identity.is_active(g.caller):
        raise Unauthenticated("The token's principal is no longer active.")
    if request.blueprint in _NOT_THE_SERVICE:
        with workspace.identity.acting_as(g.caller):
            if not workspace.identity.is_admin:
                raise PermissionDenied("Only an admin may use the fake's own routes and pages.")


def _play(fault: Fault) -> Response | None:
    connection = request.environ[CONNECTION_KEY] if fault.delay_ms or fault.drop else None
    if connection:
        connection.pause(fault.delay_ms / 1000)
    if fault.drop:
        g.dropped = True
        return Response()
    if not fault.error:
        return None
    response = _error_response(fault.error)
    if fault.retry_after is not None:
        response.headers["Retry-After"] = str(fault.retry_after)
    return response


def _error_response(error: ApiError) -> Response:
    g.error = str(error)
    response = jsonify(error.body())
    response.status_code = error.status
    if error.status == 401 and request.blueprint == "pages":
        response.headers["WWW-Authenticate"] = 'Basic realm="Give a token as the password"'
    return response


def _render_error(error: Exception) -> Response:
    journal = current_workspace().journal
    match error:
        case NotFound() | MethodNotAllowed():
            error = NotServed(f"{request.method} {request.path}")
        case RequestEntityTooLarge():
            error = ApiError(
                f"The request is larger than {bodies.MAX_BYTES // 2**20} MiB.", code="REQUEST_TOO_LARGE", status=413
            )
        case HTTPException():
            error = Malformed(str(error.description))
        case SetupError():
            error = InvalidParameter(str(error))
    if isinstance(error, NotServed):
        journal.report(str(error))
    if not isinstance(error, ApiError):
        trace = "".join(traceback.format_exception(error))
        journal.report(f"fake-databricks has a bug in {request.method} {request.path}:\n{trace}")
        error = ApiError(f"fake-databricks has a bug: {type(error).__name__}", code="INTERNAL_ERROR", status=500)
    return _error_response(error)


def _finish(response: Response) -> Response:
    if fault := g.get("fault"):
        response = _play(fault) or response
    response.headers["X-Databricks-Org-Id"] = str(WORKSPACE_ID)
    if request.blueprint not in _NOT_THE_SERVICE and REPLAY_KEY not in request.environ:
        status = 0 if g.get("dropped") else response.status_code
        query: dict[str, Any] = request.args.to_dict()
        call = Call(
            request.method, request.path, query, g.get("body"), status, g.get("error"), tuple(g.get("unknown", ()))
        )
        current_workspace().journal.record(call, response.get_data())
    if g.get("dropped"):
        request.environ[CONNECTION_KEY].drop()
    return response
