"""This module adapts cheroot to serve each connection from a thread of its own.

So a slow client blocks no other, and stopping the server needs no polling. It imports nothing else of ours at its top,
which lets the benchmarks put a bare Flask app on it.
"""

import io
import logging
import re
import socket
import ssl
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from email.utils import formatdate
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple
from wsgiref.types import WSGIApplication, WSGIEnvironment

from cheroot import wsgi
from cheroot.server import HTTPConnection, HTTPRequest

HOST = "127.0.0.1"
CONNECTION_KEY = "fake_databricks.connection"
"""This key of the WSGI environment holds the request's `ClientConnection`."""
_TLS_HANDSHAKE = b"\x16"
_BUFFER_BYTES = 2**16
_MAX_HEADER_BYTES = 2**20
_BACKLOG = 512
_KEEP_ALIVE_SECONDS = 600
_CACHED_HEADER_NAMES = 256
_PLAIN_READ = re.compile(
    rb"GET (?P<path>/\w[\w./-]*)(?:\?(?P<query>[^\0- #\x7f-\xff]*))? HTTP/1\.1\r\n"
    rb"(?P<headers>(?:[\w-]+:[ -~]*\r\n)*)\r\n"
)
_BODY_HEADERS = (b"Content-Length", b"Transfer-Encoding", b"Expect")


class ClientConnection(NamedTuple):
    """A client connection is what a fault acts on, to delay a reply or to drop it."""

    client: socket.socket
    stopping: threading.Event

    def pause(self, seconds: float) -> None:
        self.stopping.wait(seconds)

    def drop(self) -> None:
        with suppress(OSError):
            self.client.shutdown(socket.SHUT_RDWR)


class _Gateway(wsgi.Gateway):
    """This gateway does what cheroot's does between HTTP and WSGI, in about half the time."""

    def start_response(
        self, status: str, headers: list[tuple[str, str]], exc_info: object = None
    ) -> Callable[[bytes], object]:
        if not self.started_response:
            # Cheroot would check the type of each name and value, which Werkzeug has done already.
            self.req.outheaders += [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
            headers = []
        write: Callable[[bytes], object] = super().start_response(status, headers, exc_info)
        return write

    def get_environ(self) -> WSGIEnvironment:
        request = self.req
        environ: WSGIEnvironment = request.conn.fixed_environ.copy()
        environ["REQUEST_METHOD"] = request.method.decode("latin-1")
        environ["PATH_INFO"] = request.path.decode("latin-1")
        environ["QUERY_STRING"] = request.qs.decode("latin-1")
        environ["SERVER_PROTOCOL"] = request.request_protocol.decode("latin-1")
        environ["wsgi.input"] = request.rfile
        environ["wsgi.input_terminated"] = request.chunked_read
        for name, value in request.inheaders.items():
            environ[_environ_key(name)] = value.decode("latin-1")
        return environ


@lru_cache(_CACHED_HEADER_NAMES)
def _environ_key(header_name: bytes) -> str:
    key = header_name.decode("latin-1").upper().replace("-", "_")
    return key if key in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{key}"


@lru_cache(1)
def _http_date(second: int) -> bytes:
    return formatdate(second, usegmt=True).encode()


class _Request(HTTPRequest):
    """This request takes a short way through a plain read, which is most of what clients send.

    A plain read is a GET that has no body, needs no decoding and keeps its connection. Cheroot's general code, which
    handles every other request, would be a tenth of its cost.
    """

    _is_plain_read = False

    def parse_request(self) -> None:
        head = _PLAIN_READ.match(self.conn.rfile.peek())
        headers = _plain_headers(head["headers"]) if head else None
        if head is None or headers is None:
            super().parse_request()
            return
        self.conn.rfile.read(head.end())
        self._is_plain_read = True
        self.method = b"GET"
        self.path = head["path"]
        self.qs = head["query"] or b""
        self.request_protocol = b"HTTP/1.1"
        self.response_protocol = "HTTP/1.1"
        self.inheaders = headers
        self.ready = True

    def read_request_headers(self) -> bool:
        is_valid: bool = super().read_request_headers()
        self.conn.wfile.flush()  # A client may be waiting for "100 Continue".
        return is_valid

    def send_headers(self) -> None:
        values_by_name = dict(self.outheaders)
        if b"Date" not in values_by_name:
            self.outheaders.append((b"Date", _http_date(int(time.time()))))
        is_plain_reply = self.status == b"200 OK" and b"Content-Length" in values_by_name
        if not (self._is_plain_read and is_plain_reply):
            super().send_headers()
            return
        if b"Server" not in values_by_name:
            self.outheaders.append((b"Server", self.server.server_name.encode()))
        lines = b"\r\n".join(map(b": ".join, self.outheaders))
        self.conn.wfile.write(b"HTTP/1.1 200 OK\r\n%b\r\n\r\n" % lines)


def _plain_headers(lines: bytes) -> dict[bytes, bytes] | None:
    """Returns None if a header is repeated, or if one says that the request is no plain read."""
    headers = {}
    for line in lines.splitlines():
        name, _, value = line.partition(b":")
        name = name.title()
        if name in headers or name in _BODY_HEADERS:
            return None
        headers[name] = value.strip()
    if headers.get(b"Connection") == b"close":
        return None
    return headers


class _Connection(HTTPConnection):
    """This connection takes one read and one write for a request, since each system call lets another thread run.

    A time limit would add a poll to each call. On loopback none is needed: a client that dies closes its end.
    """

    RequestHandlerClass = _Request

    def __init__(self, server: "HttpServer", client: socket.socket, makefile: object = None) -> None:
        client.settimeout(None)
        super().__init__(server, client, _buffered_file)

    @cached_property
    def fixed_environ(self) -> WSGIEnvironment:
        """The part of the WSGI environment that is the same for all of this connection's requests."""
        return {
            "SCRIPT_NAME": "",
            "SERVER_NAME": HOST,
            "SERVER_PORT": str(self.server.bind_addr[1]),
            "REMOTE_ADDR": self.remote_addr or "",
            "REMOTE_PORT": str(self.remote_port or ""),
            "wsgi.version": (1, 0),
            "wsgi.url_scheme": "https" if isinstance(self.socket, ssl.SSLSocket) else "http",
            "wsgi.errors": sys.stderr,
            "wsgi.multithread": True,
            "wsgi.multiprocess": False,
            "wsgi.run_once": False,
            CONNECTION_KEY: ClientConnection(self.socket, self.server.stopping),
        }

    def communicate(self) -> bool:
        stays_open: bool = super().communicate()
        self.wfile.flush()
        return stays_open

    def close(self) -> None:
        with suppress(OSError):
            self.wfile.close()
        super().close()


def _buffered_file(client: socket.socket, mode: Literal["rb", "wb"], size: int) -> io.IOBase:
    return client.makefile(mode, _BUFFER_BYTES)


class HttpServer(wsgi.Server):
    """An HTTP server serves one WSGI app on loopback, over both HTTP and HTTPS on one port."""

    ConnectionClass = _Connection
    max_request_header_size = _MAX_HEADER_BYTES
    keep_alive_conn_limit = None

    def __init__(self, app: WSGIApplication, port: int) -> None:
        super().__init__((HOST, port), app, numthreads=1, request_queue_size=_BACKLOG, timeout=_KEEP_ALIVE_SECONDS)
        # Cheroot lists every server here, which would keep its workspace in memory for good.
        logging.statistics.pop(f"Cheroot HTTPServer {id(self)}", None)  # type: ignore[attr-defined]
        self.gateway = _Gateway
        self.stopping = threading.Event()
        self._timer_threads: list[threading.Thread] = []
        self._connections_by_thread: dict[threading.Thread, HTTPConnection] = {}
        # The clients' threads inherit the daemon flag, so a fake that nobody stops cannot hang the process.
        self._accepting_thread = threading.Thread(target=self._accept, name="fake-databricks", daemon=True)

    def open(self) -> int:
        """Starts to serve, and returns the port. It binds before any thread starts, so a busy port raises here."""
        self.requests.min = 0  # Cheroot's pool of threads is not used.
        self.prepare()
        # Cheroot sets this only for a port that was asked for. Without it, the closed connections of a server that took
        # a free port would keep the next server from that port for a minute.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._accepting_thread.start()
        return int(self.bind_addr[1])

    def every(self, seconds: float, action: Callable[[], None]) -> None:
        """Calls `action` at this interval, until the server is closed."""

        def repeat() -> None:
            while not self.stopping.wait(seconds):
                action()

        thread = threading.Thread(target=repeat, name="fake-databricks-clock", daemon=True)
        self._timer_threads.append(thread)
        thread.start()

    def _accept(self) -> None:
        with suppress(SystemExit):
            self.serve()

    def _serve_unservicable(self) -> None:
        """No connection is ever turned away, so cheroot's thread for that may end at once."""

    def process_conn(self, conn: HTTPConnection) -> None:
        if self.stopping.is_set():
            conn.close()
            raise SystemExit  # This is the one way out of cheroot's accept loop that does not wait for its next poll.
        thread = threading.Thread(target=self._serve_connection, args=(conn,), name="fake-databricks-client")
        self._connections_by_thread[thread] = conn
        thread.start()

    def _serve_connection(self, connection: HTTPConnection) -> None:
        with suppress(OSError), ExitStack() as cleanup:
            cleanup.callback(connection.close)
            if connection.socket.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE:
                connection = self._start_tls(connection)
                cleanup.callback(connection.close)
            while connection.communicate():
                pass
        del self._connections_by_thread[threading.current_thread()]

    def _start_tls(self, plain: HTTPConnection) -> HTTPConnection:
        """The plain socket stays open, because `close` drops the connection through it."""
        from fake_databricks.host import tls

        if not tls.is_available():
            raise ConnectionError("TLS needs the thrift extra")
        secure_socket = tls.server_context().wrap_socket(plain.socket.dup(), server_side=True)
        secure = self.ConnectionClass(self, secure_socket)
        secure.remote_addr = plain.remote_addr
        secure.remote_port = plain.remote_port
        return secure

    def close(self) -> None:
        """Drops every connection, and waits until all of the server's threads have ended."""
        self.stopping.set()
        socket.create_connection((HOST, int(self.bind_addr[1]))).close()  # This wakes the accepting thread.
        for thread in (self._accepting_thread, *self._timer_threads):
            thread.join()
        for thread, connection in list(self._connections_by_thread.items()):
            ClientConnection(connection.socket, self.stopping).drop()
            thread.join()
        self.stop()
