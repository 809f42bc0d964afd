"""The WSGI app: every request is read, admitted, perhaps faulted, answered and journalled here."""

import re
import traceback
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from fake_databricks.api.http import bodies
from fake_databricks.api.http.admission import OWN_SERVICES, admit
from fake_databricks.api.http.exchange import CURRENT, Exchange, Reply
from fake_databricks.api.http.server import CONNECTION_KEY
from fake_databricks.api.routes import find_route, flask_app
from fake_databricks.control.faults import Fault, route_of
from fake_databricks.control.journal import Call
from fake_databricks.core.errors import ApiError, InvalidParameter, Malformed, NotServed, SetupError
from fake_databricks.services.sql.warehouses import HOSTNAME_SUFFIX
from fake_databricks.workspace import Workspace

REPLAY_KEY = "fake_databricks.replay"
"""Holds the caller of a request that a store makes again."""
_CONNECTOR_PREFIX = re.compile(f"^{HOSTNAME_SUFFIX}(:443)?(?=/)")


def create_app(workspace: Workspace) -> WSGIApplication:
    """A WSGI app for one workspace. Dropped and delayed replies need our own server."""
    flask_app()

    def app(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ["PATH_INFO"] = _CONNECTOR_PREFIX.sub("", environ["PATH_INFO"])
        exchange = Exchange(workspace, environ)
        outer = CURRENT.set(exchange)
        try:
            reply = _answer(exchange)
        except Exception as error:
            reply = _refusal(exchange, _as_api_error(exchange, error))
        finally:
            CURRENT.reset(outer)
        if exchange.fault:
            reply = _play(exchange, exchange.fault) or reply
        _finish(exchange, reply)
        return reply(environ, start_response)

    return app


def _answer(exchange: Exchange) -> Reply:
    environ = exchange.environ
    if route := find_route(exchange.method, exchange.path):
        exchange.service = route.service
    if environ.get("CONTENT_LENGTH") or "HTTP_TRANSFER_ENCODING" in environ:
        exchange.body = bodies.read_body(exchange.request, exchange.service)
    if REPLAY_KEY in environ:
        exchange.caller = environ[REPLAY_KEY]
    else:
        admit(exchange)
        if (fault := _take_fault(exchange)) and fault.after:
            exchange.fault = fault
        elif fault and (instead := _play(exchange, fault)):
            return instead
    if not route:
        raise NotServed(f"{exchange.method} {exchange.path}")
    reply: Reply = route.view(**route.path_values)
    return reply


def _take_fault(exchange: Exchange) -> Fault | None:
    workspace = exchange.workspace
    if exchange.service in OWN_SERVICES or not (workspace.rate_limits or workspace.faults.exist):
        return None
    route = route_of(exchange.method, exchange.path)
    with workspace.lock:
        if workspace.rate_limits:
            workspace.rate_limits.count(route)
        if workspace.store and workspace.faults.concern(route):
            workspace.record_change("fault", route=route)
        return workspace.faults.take(route)


def _play(exchange: Exchange, fault: Fault) -> Reply | None:
    if fault.delay_ms:
        exchange.environ[CONNECTION_KEY].pause(fault.delay_ms / 1000)
    if fault.drop:
        exchange.dropped = True
        return Reply(b"", "text/plain")
    if not fault.error:
        return None
    headers = [] if fault.retry_after is None else [("Retry-After", str(fault.retry_after))]
    return _refusal(exchange, fault.error, *headers)


def _as_api_error(exchange: Exchange, error: Exception) -> ApiError:
    journal = exchange.workspace.journal
    match error:
        case NotServed():
            journal.report(str(error))
            return error
        case ApiError():
            return error
        case RequestEntityTooLarge():
            message = f"The request is larger than {bodies.MAX_BYTES // 2**20} MiB."
            return ApiError(message, code="REQUEST_TOO_LARGE", status=413)
        case HTTPException():
            return Malformed(str(error.description))
        case SetupError():
            return InvalidParameter(str(error))
    trace = "".join(traceback.format_exception(error))
    journal.report(f"fake-databricks has a bug in {exchange.method} {exchange.path}:\n{trace}")
    return ApiError(f"fake-databricks has a bug: {type(error).__name__}", code="INTERNAL_ERROR", status=500)


def _refusal(exchange: Exchange, error: ApiError, *headers: tuple[str, str]) -> Reply:
    exchange.error = str(error)
    if error.status == 401 and exchange.service == "pages":
        headers += (("WWW-Authenticate", 'Basic realm="Give a token as the password"'),)
    return Reply.of_json(error.body(), error.status, *headers)


def _finish(exchange: Exchange, reply: Reply) -> None:
    if exchange.service not in OWN_SERVICES and REPLAY_KEY not in exchange.environ:
        status, unknown = 0 if exchange.dropped else reply.status, tuple(exchange.unknown_fields)
        call = Call(exchange.method, exchange.path, exchange.query, exchange.body, status, exchange.error, unknown)
        exchange.workspace.journal.record(call, reply.content, exchange.request_bytes)
    if exchange.dropped:
        exchange.environ[CONNECTION_KEY].drop()
