"""This module makes the responses that our views and error handlers return."""

import json
from collections.abc import Callable
from http import HTTPStatus
from wsgiref.types import WSGIEnvironment

from flask import Response
from flask.json.provider import DefaultJSONProvider
from werkzeug.datastructures import Headers

# Werkzeug would write the phrase in capitals.
_STATUS_LINES = {status.value: f"{status.value} {status.phrase}" for status in HTTPStatus}
_ENCODER = json.JSONEncoder(separators=(",", ":"), default=DefaultJSONProvider.default)


class _Reply(Response):
    """This response skips two steps that are a tenth of a read's cost, unless a user's hook makes them necessary."""

    def get_wsgi_headers(self, environ: WSGIEnvironment) -> Headers:
        # Werkzeug copies the headers so as to correct those of redirects, and of replies that may have no body.
        if self.status_code == 200:
            return self.headers
        return super().get_wsgi_headers(environ)

    def call_on_close(self, func: Callable[[], object]) -> Callable[[], object]:
        # A body that is passed straight to the server has no wrapper that would call the function.
        self.direct_passthrough = False
        return super().call_on_close(func)


def compact_json(document: object) -> str:
    return _ENCODER.encode(document)


def reply(content: bytes, content_type: str, status: int = 200) -> Response:
    status_line = _STATUS_LINES.get(status) or f"{status} Unknown"
    return _Reply(content, status_line, content_type=content_type, direct_passthrough=True)


def json_reply(document: object, status: int = 200) -> Response:
    """Unlike `jsonify`, this keeps the order of keys, and does not depend on how a user configures the app."""
    return reply(f"{compact_json(document)}\n".encode(), "application/json", status)
