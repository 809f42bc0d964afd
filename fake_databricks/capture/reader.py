"""This module reads a workspace's API. It sends nothing but GET, follows pages, and backs off when it is throttled.

It takes only the sign-in from the SDK. An older SDK lacks services and fields, and none lengthens its waits.
"""

import logging
from collections.abc import Callable, Iterator, Mapping
from http import HTTPStatus
from urllib.parse import quote

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from fake_databricks.core.json_objects import Json
from fake_databricks.core.masking import escape_unprintable
from fake_databricks.core.operations import PLACEHOLDER, find_operation

logger = logging.getLogger(__name__)

_SCIM = "/api/2.0/preview/scim/v2"
_SCIM_PAGE_SIZE = 100
_TIMEOUT_SECONDS = 60
SIGN_IN_TIMEOUT_SECONDS = 10
"""A listing may be slow, but a host that never answers should be found out soon."""
_RETRY = Retry(
    total=9,
    connect=3,
    read=3,
    other=0,
    status_forcelist=(HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE),
    backoff_factor=0.25,
)
"""A reply's `Retry-After` says how long to wait. Without one the waits double, and add up to about two minutes."""


class CallRefused(Exception):
    """The workspace has answered one call with an error. The capture goes on without that part."""

    def __init__(self, status: int, problem: str = "") -> None:
        super().__init__(f"HTTP {status} {problem}".strip())
        self.is_forbidden = status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)


class ApiReader:
    """`sign_in` gives fresh headers for each call. A workspace that stays out of reach raises `OSError`."""

    def __init__(self, session: requests.Session, host: str, sign_in: Callable[[], Mapping[str, str]]) -> None:
        self._session = session
        self._host = host
        self._sign_in = sign_in
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=_RETRY))

    def get(self, method: str, **arguments: object) -> Json:
        """Calls one of the SDK's methods, such as `pipelines.get`."""
        operation = find_operation(method)
        assert operation.method == "GET", method
        # Some arguments are paths themselves, so a slash stays.
        path = PLACEHOLDER.sub(lambda match: quote(str(arguments[match[1]])), operation.path)
        query = {name: value for name, value in arguments.items() if name not in operation.path_arguments}
        return self._fetch(path, query)

    def listing(self, method: str, list_key: str = "", **arguments: object) -> Iterator[Json]:
        """Gives the items of every page. An empty page is not the last if it has a token."""
        operation = find_operation(method)
        seen_tokens = set()
        while True:
            page = self.get(method, **arguments)
            yield from page.get(list_key or operation.list_key or "") or ()
            token = page.get("next_page_token")
            if not token:
                return
            if token in seen_tokens:
                raise CallRefused(HTTPStatus.OK, "with pages that never end")
            seen_tokens.add(token)
            arguments[operation.token_argument or "page_token"] = token

    def caller(self) -> Json:
        return self._fetch(f"{_SCIM}/Me", {}, SIGN_IN_TIMEOUT_SECONDS)

    def principals(self, kind: str) -> Iterator[Json]:
        """SCIM has pages by position, and not by token."""
        count = 0
        while True:
            page = self._fetch(f"{_SCIM}/{kind}", {"startIndex": count + 1, "count": _SCIM_PAGE_SIZE})
            principals = page.get("Resources")
            if not principals:
                return
            yield from principals
            count += len(principals)

    def _fetch(self, path: str, query: Json, timeout_seconds: int = _TIMEOUT_SECONDS) -> Json:
        logger.info("GET %s", escape_unprintable(path))
        reply = self._session.get(
            self._host + path, params=query, auth=self._signed, timeout=timeout_seconds, allow_redirects=False
        )
        try:
            document = reply.json()
        except ValueError:
            document = None
        if not isinstance(document, dict):
            raise CallRefused(reply.status_code, "without JSON")
        if reply.status_code != HTTPStatus.OK:
            # An error's message may quote anything, so only its code is passed on.
            raise CallRefused(reply.status_code, str(document.get("error_code", "")))
        return document

    def _signed(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers.update(self._sign_in())
        return request
