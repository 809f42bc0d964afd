"""Cheroot with a thread for each connection: a slow client blocks no other, and a stop takes no polling."""

import logging
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple
from wsgiref.types import WSGIApplication

from cheroot import wsgi
from cheroot.server import HTTPConnection, HTTPRequest

HOST = "127.0.0.1"
CONNECTION_KEY = "fake_databricks.connection"
_TLS_HANDSHAKE = b"\x16"


class Connection(NamedTuple):
    """What a fault can do to a client."""

    client: socket.socket
    stopping: threading.Event

    def pause(self, seconds: float) -> None:
        self.stopping.wait(seconds)

    def drop(self) -> None:
        with suppress(OSError):
            self.client.shutdown(socket.SHUT_RDWR)


class _Gateway(wsgi.Gateway_10):
    def get_environ(self) -> dict[str, Any]:
        environ: dict[str, Any] = super().get_environ()
        environ[CONNECTION_KEY] = Connection(self.req.conn.socket, self.req.server.stopping)
        environ["wsgi.url_scheme"] = "https" if hasattr(self.req.conn.socket, "cipher") else "http"
        return environ


class _Request(HTTPRequest):
    def read_request_headers(self) -> bool:
        accepted: bool = super().read_request_headers()
        self.conn.wfile.flush()  # A client may be waiting for "100 Continue".
        return accepted


class _Conversation(HTTPConnection):
    """Each system call hands the interpreter to another thread, so a request takes one read and one write.

    A time limit would add a poll to each. On loopback none is needed: a client that dies closes its end.
    """

    RequestHandlerClass = _Request

    def __init__(self, server: "HttpServer", client: socket.socket, makefile: object = None) -> None:
        client.settimeout(None)
        super().__init__(server, client, lambda _, mode, size: client.makefile(mode, 2**16))

    def communicate(self) -> bool:
        goes_on: bool = super().communicate()
        self.wfile.flush()
        return goes_on

    def close(self) -> None:
        with suppress(OSError):
            self.wfile.close()
        super().close()


class HttpServer(wsgi.Server):
    ConnectionClass = _Conversation
    max_request_header_size = 2**20

    def __init__(self, app: WSGIApplication, port: int) -> None:
        super().__init__((HOST, port), app, numthreads=1, request_queue_size=512, timeout=600)
        # Cheroot lists every server here, which would keep its workspace in memory for good.
        vars(logging)["statistics"].pop(f"Cheroot HTTPServer {id(self)}", None)
        self.gateway = _Gateway
        self.stopping = threading.Event()
        self._helpers: list[threading.Thread] = []
        self._clients: dict[threading.Thread, HTTPConnection] = {}
        # The clients' threads inherit the daemon flag, so a fake that nobody stops cannot hang the process.
        self._acceptor = threading.Thread(target=self._accept, name="fake-databricks", daemon=True)

    def open(self) -> int:
        """Binds before any thread starts, so that a busy port is the caller's error. Returns the port."""
        self.requests.min = 0
        self.prepare()
        self._acceptor.start()
        return int(self.bind_addr[1])

    def every(self, seconds: float, action: Callable[[], None]) -> None:
        def repeat() -> None:
            while not self.stopping.wait(seconds):
                action()

        self._helpers.append(threading.Thread(target=repeat, name="fake-databricks-clock", daemon=True))
        self._helpers[-1].start()

    def _accept(self) -> None:
        with suppress(SystemExit):
            self.serve()

    def _serve_unservicable(self) -> None:
        """No connection is ever turned away, so cheroot's thread for that may end at once."""

    def process_conn(self, conn: HTTPConnection) -> None:
        if self.stopping.is_set():
            conn.close()
            raise SystemExit  # The one way out of cheroot's accept loop that does not wait for its next poll.
        thread = threading.Thread(target=self._converse, args=(conn,), name="fake-databricks-client")
        self._clients[thread] = conn
        thread.start()

    def _converse(self, conn: HTTPConnection) -> None:
        with suppress(OSError), ExitStack() as cleanup:
            cleanup.callback(conn.close)
            if conn.socket.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE:
                conn = self._secured(conn)
                cleanup.callback(conn.close)
            while conn.communicate():
                pass
        del self._clients[threading.current_thread()]

    def _secured(self, plain: HTTPConnection) -> HTTPConnection:
        """One port serves both schemes. The plain socket stays open, as the handle by which a connection is dropped."""
        from fake_databricks.host import tls

        if not tls.is_available():
            raise ConnectionError("TLS needs the thrift extra")
        secured = self.ConnectionClass(self, tls.server_context().wrap_socket(plain.socket.dup(), server_side=True))
        secured.remote_addr, secured.remote_port = plain.remote_addr, plain.remote_port
        return secured

    def close(self) -> None:
        self.stopping.set()
        socket.create_connection((HOST, int(self.bind_addr[1]))).close()
        for thread in (self._acceptor, *self._helpers):
            thread.join()
        for thread, conn in list(self._clients.items()):
            Connection(conn.socket, self.stopping).drop()
            thread.join()
        self.stop()
