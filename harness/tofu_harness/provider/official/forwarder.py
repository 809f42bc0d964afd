"""This module lets the official provider reach a fake under a name of Azure's, through a proxy on loopback.

The provider takes a host for Azure's only if its whole text ends in Azure's domain, which leaves no room for a port.
"""

import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3
from urllib3.exceptions import HTTPError
from urllib3.util import parse_url

_LOOPBACK = "127.0.0.1"
_AZURE_URL = "http://fake-{port}..azuredatabricks.net"
"""DNS cannot carry the empty label between the two dots. So no real host has this name, and nothing can look it up."""
_HEADERS_OF_ONE_HOP = ("host", "connection", "content-length", "transfer-encoding")
_STOP_POLL_SECONDS = 0.05


class Forwarder(ThreadingHTTPServer):
    """A forwarder passes on requests for the names that it has given out, and refuses all others."""

    def __init__(self) -> None:
        super().__init__((_LOOPBACK, 0), _ForwardedRequest)
        self.ports_by_url: dict[str, int] = {}
        own_url = f"http://{_LOOPBACK}:{self.server_port}"
        self.environment = {"HTTP_PROXY": own_url, "HTTPS_PROXY": own_url, "NO_PROXY": "", "no_proxy": ""}
        """This sends all that a Go program asks of a host that is not loopback to the forwarder."""
        threading.Thread(target=self.serve_forever, args=[_STOP_POLL_SECONDS], daemon=True).start()

    def azure_url_for(self, fake_url: str) -> str:
        """Gives out a name for one of the fake's workspaces."""
        port = parse_url(fake_url).port
        assert port, "A fake always has a port."
        url = _AZURE_URL.format(port=port)
        self.ports_by_url[url] = port
        return url

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _ForwardedRequest(BaseHTTPRequestHandler):
    """A mount needs only GET and POST. The base class refuses every other method, and so any tunnel."""

    server: Forwarder

    def do_GET(self) -> None:
        self._forward()

    def do_POST(self) -> None:
        self._forward()

    def _forward(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        authority, _, path = self.path.removeprefix("http://").partition("/")
        port = self.server.ports_by_url.get(f"http://{authority}")
        if not port:
            self.send_error(HTTPStatus.FORBIDDEN, "This proxy serves only the fake")
            return
        headers = {name: value for name, value in self.headers.items() if name.lower() not in _HEADERS_OF_ONE_HOP}
        try:
            with urllib3.HTTPConnectionPool(_LOOPBACK, port, retries=False, timeout=None) as pool:
                reply = pool.urlopen(self.command, f"/{path}", body, headers, redirect=False, decode_content=False)
        except HTTPError:
            return  # The provider sees the connection drop, as it would without us.
        self.send_response_only(reply.status)
        for name, value in reply.headers.items():
            if name.lower() not in _HEADERS_OF_ONE_HOP:
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(reply.data)))
        self.end_headers()
        self.wfile.write(reply.data)

    def log_message(self, format: str, *args: object) -> None:
        """The fake's journal has the requests."""
