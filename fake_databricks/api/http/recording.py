"""This module tells the workspace's store of each request that may have changed something."""

import base64

from flask import request

from fake_databricks.api.http.exchange import BodyFormat, Exchange

_READING_METHODS = ("GET", "HEAD")
_CLOCK_PATHS = ("/_fake/clock", "/_fake/reset")
"""The store learns of an advance and of a reset from the workspace itself."""


def record_request(exchange: Exchange, *, succeeded: bool) -> None:
    """A refused request is recorded too, since it may have drawn an id."""
    if exchange.method in _READING_METHODS or exchange.path in _CLOCK_PATHS:
        return
    raw_body = None
    if exchange.body_format is BodyFormat.BYTES:
        raw_body = base64.b64encode(request.get_data()).decode()
    # The request for a token is the only one whose view reads the credential.
    credential = None
    if exchange.body_format is BodyFormat.OAUTH_FORM:
        credential = request.headers.get("Authorization")
    exchange.workspace.record_change(
        "request",
        method=exchange.method,
        path=exchange.path,
        query=exchange.query,
        body=exchange.body,
        raw=raw_body,
        credential=credential,
        caller=exchange.workspace.identity.caller,
        succeeded=succeeded,
    )
