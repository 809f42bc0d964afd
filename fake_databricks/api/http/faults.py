"""This module applies the workspace's rate limits and faults to a request."""

from functools import partial

from flask import Response, after_this_request

from fake_databricks.api.http.error_handlers import error_reply
from fake_databricks.api.http.exchange import Exchange
from fake_databricks.api.http.replies import reply
from fake_databricks.api.http.server import CONNECTION_KEY
from fake_databricks.control.faults import Fault, route_of
from fake_databricks.core.errors import NotServed


def apply_faults(exchange: Exchange) -> Response | None:
    """Returns the response that takes the place of the view's, if a fault fires before the view."""
    fault = _take_fault(exchange)
    if fault is None:
        return None
    if (fault.drop or fault.delay_ms) and CONNECTION_KEY not in exchange.environ:
        raise NotServed("a fault that drops or delays a reply, outside the server of FakeDatabricks")
    if fault.after:
        exchange.late_fault = fault
        after_this_request(partial(_fire_late, fault, exchange))
        return None
    return _fire(fault, exchange)


def _take_fault(exchange: Exchange) -> Fault | None:
    workspace = exchange.workspace
    if not workspace.rate_limits and not workspace.faults.has_any:
        return None
    route = route_of(exchange.method, exchange.path)
    with workspace.lock:
        if workspace.rate_limits:
            workspace.rate_limits.count(route)
        fault = workspace.faults.take(route)
        workspace.state.commit()
        return fault


def _fire_late(fault: Fault, exchange: Exchange, response: Response) -> Response:
    return _fire(fault, exchange) or response


def _fire(fault: Fault, exchange: Exchange) -> Response | None:
    """A fault that only delays gives no response of its own."""
    if fault.delay_ms:
        exchange.environ[CONNECTION_KEY].pause(fault.delay_ms / 1000)
    if fault.drop:
        exchange.is_dropped = True
        return reply(b"", "text/plain")
    if fault.error is None:
        return None
    response = error_reply(fault.error)
    if fault.retry_after is not None:
        response.headers["Retry-After"] = str(fault.retry_after)
    return response
