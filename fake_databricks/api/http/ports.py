"""This module serves the account and its later workspaces, each on a loopback port that is opened on first use."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from fake_databricks.account import ACCOUNT_HOST, UNSERVED_URL, Account
from fake_databricks.api.http.hosts import HOST_KEY
from fake_databricks.api.http.server import HOST, HttpServer
from fake_databricks.core.errors import ApiError


class Ports:
    """This is the `Hosting` of one account. All its ports lead to one app, which is told whose port was called.

    The port of a removed workspace stays open, so that its clients get an answer, and never reach another host.
    """

    def __init__(self, app: WSGIApplication, account: Account) -> None:
        self._app = app
        self._account = account
        self._servers: dict[int, tuple[HttpServer, int]] = {}
        self._is_closed = False

    def url_of(self, host_id: int) -> str:
        with self._account.lock:
            if self._is_closed:
                return UNSERVED_URL
            if host_id not in self._servers:
                self._servers[host_id] = self._open(host_id)
            _, port = self._servers[host_id]
            is_present = host_id == ACCOUNT_HOST or host_id in self._account.workspaces
            if is_present and self._account.ports.get(host_id) != port:
                self._account.ports[host_id] = port  # The next commit stores it.
            return f"http://{HOST}:{port}"

    def close(self) -> None:
        """Closes every port. The caller must not hold the lock, which the last requests may be waiting for."""
        with self._account.lock:
            self._is_closed = True
        for server, _ in self._servers.values():
            server.close()

    def _open(self, host_id: int) -> tuple[HttpServer, int]:
        app = partial(self._call_app, host_id)
        if last_port := self._account.ports.get(host_id):
            with suppress(OSError):
                server = HttpServer(app, last_port)
                return server, server.open()
        try:
            server = HttpServer(app, 0)
            return server, server.open()
        except OSError as error:
            raise ApiError(f"fake-databricks cannot open another port: {error}", code="RESOURCE_EXHAUSTED") from None

    def _call_app(self, host_id: int, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ[HOST_KEY] = host_id
        return self._app(environ, start_response)
