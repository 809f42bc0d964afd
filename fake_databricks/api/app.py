"""The Flask app: every request is read, authenticated, perhaps faulted, answered and journalled here."""

import re
import traceback
from collections.abc import Iterable
from functools import cache
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, g, jsonify, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound, RequestEntityTooLarge

from fake_databricks.api import access, bodies, catalog, control, files, identity, jobs, runs, sql, tags
from fake_databricks.api.service import WORKSPACE_KEY, current_workspace
from fake_databricks.control.faults import Fault, route_of
from fake_databricks.control.journal import Call
from fake_databricks.errors import ApiError, InvalidParameter, Malformed, NotServed, PermissionDenied, SetupError
from fake_databricks.identity import ADMIN, WORKSPACE_ID
from fake_databricks.sql.warehouses import HOSTNAME_SUFFIX
from fake_databricks.workspace import Workspace

SERVICES = (
    identity.oauth,
    identity.api,
    access.api,
    jobs.api,
    runs.api,
    runs.downloads,
    catalog.api,
    tags.api,
    sql.api,
    sql.thrift,
    files.api,
    control.api,
)
CONNECTION_KEY = "fake_databricks.connection"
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
    for service in SERVICES:
        app.register_blueprint(service)
    app.before_request(_admit)
    app.register_error_handler(Exception, _render_error)
    app.after_request(_finish)
    return app


def _admit() -> Response | None:
    workspace = current_workspace()
    g.body = bodies.read_body(request)
    if request.blueprint not in ("oauth", "downloads") and request.endpoint != "control.health":
        credential = request.authorization
        # Basic auth carries a token as the password.
        g.caller = workspace.credentials.authenticate((credential.token or credential.password) if credential else None)
    if request.blueprint == "control":
        with workspace.identity.acting_as(g.get("caller", ADMIN)):
            if not workspace.identity.is_admin:
                raise PermissionDenied("Only an admin may use the routes under /_fake.")
        return None
    route = route_of(request.method, request.path)
    with workspace.lock:
        if workspace.rate_limits:
            workspace.rate_limits.count(route)
        g.fault = fault = workspace.faults.take(route)
    if fault and not fault.after:
        return _play(g.pop("fault"))
    return None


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
    if request.blueprint != "control":
        status = 0 if g.get("dropped") else response.status_code
        query: dict[str, Any] = request.args.to_dict()
        call = Call(request.method, request.path, query, g.get("body"), status, g.get("error"))
        current_workspace().journal.record(call, response.get_data())
    if g.get("dropped"):
        request.environ[CONNECTION_KEY].drop()
    return response
