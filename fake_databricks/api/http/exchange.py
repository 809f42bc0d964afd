"""One request and its reply. It stands in for Flask's request context, which costs more than most views do."""

import json
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import parse_qsl
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Request
from flask.json.provider import DefaultJSONProvider

from fake_databricks.api.http import bodies
from fake_databricks.control.faults import Fault
from fake_databricks.core.json_objects import Json
from fake_databricks.iam.identity import ADMIN, WORKSPACE_ID
from fake_databricks.workspace import Workspace

_STATUS_LINES = {status.value: f"{status.value} {status.phrase}" for status in HTTPStatus}
_WORKSPACE_HEADER = ("X-Databricks-Org-Id", str(WORKSPACE_ID))
_encode = json.JSONEncoder(separators=(",", ":"), default=DefaultJSONProvider.default).encode


@dataclass(slots=True)
class Reply:
    content: bytes
    content_type: str
    status: int = 200
    headers: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of_json(cls, document: object, status: int = 200, *headers: tuple[str, str]) -> "Reply":
        return cls(f"{_encode(document)}\n".encode(), "application/json", status, headers)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        headers = [("Content-Type", self.content_type), ("Content-Length", str(len(self.content))), _WORKSPACE_HEADER]
        start_response(_STATUS_LINES.get(self.status) or f"{self.status} Unknown", [*headers, *self.headers])
        return [] if environ["REQUEST_METHOD"] == "HEAD" else [self.content]


class _Request(Request):
    max_content_length = max_form_memory_size = bodies.MAX_BYTES


class Exchange:
    service: str | None = None
    """The name of the blueprint that has its route."""
    caller = ADMIN
    body: Json | None = None
    fault: Fault | None = None
    """One that waits for the work to be done."""
    error: str | None = None
    dropped = False
    _request: Request | None = None

    def __init__(self, workspace: Workspace, environ: WSGIEnvironment) -> None:
        self.workspace = workspace
        self.environ = environ
        self.method: str = environ["REQUEST_METHOD"].upper()
        self.path = "/" + _text(environ["PATH_INFO"]).lstrip("/")
        self.query: dict[str, str] = {}
        """A name that is repeated has its first value."""
        for name, value in parse_qsl(_text(environ.get("QUERY_STRING", "")), keep_blank_values=True):
            self.query.setdefault(name, value)
        self.unknown_fields: list[str] = []

    @property
    def request(self) -> Request:
        """For bodies and Basic credentials. A plain read does without."""
        self._request = self._request or _Request(self.environ, populate_request=False)
        return self._request

    @property
    def request_bytes(self) -> int:
        """Of what the journal keeps: the address, and a body that was read as a document."""
        address = len(self.path) + len(self.environ.get("QUERY_STRING", ""))
        if not self.body:
            return address
        return address + (self.request.content_length or len(_encode(self.body)))

    @property
    def base_url(self) -> str:
        host = self.environ.get("HTTP_HOST") or f"127.0.0.1:{self.environ['SERVER_PORT']}"
        return f"{self.environ['wsgi.url_scheme']}://{host.lower()}"

    @property
    def is_faulted(self) -> bool:
        """Whether the client will never see the reply."""
        return bool(self.fault and (self.fault.error or self.fault.drop))


def _text(wsgi_text: str) -> str:
    return wsgi_text.encode("latin-1").decode(errors="replace")


CURRENT: ContextVar[Exchange] = ContextVar("exchange")
exchange = CURRENT.get
