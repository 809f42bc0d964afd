"""This module lets a gRPC server on a Unix socket tell its connections apart.

Tofu opens one connection for each provider block, and nothing in a call says which block it is for. A server knows a
caller by its socket's name, and tofu's sockets have none. So each connection is passed on through a socket with a name.
A TCP port would do without this, but every user of the machine could call it.
"""

import itertools
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_CHUNK_BYTES = 2**18


@contextmanager
def naming_callers(server_path: str) -> Iterator[str]:
    """Yields the path of a socket that leads to the one at `server_path`. The new sockets are made beside that."""
    front_path = f"{server_path}-front"
    with socket.create_server(front_path, family=socket.AF_UNIX) as listener:
        is_closing = threading.Event()
        acceptor = threading.Thread(target=_accept_all, args=(listener, server_path, is_closing), daemon=True)
        acceptor.start()
        try:
            yield front_path
        finally:
            is_closing.set()
            with socket.socket(socket.AF_UNIX) as last_caller:  # This ends the wait in `accept`.
                last_caller.connect(front_path)
            acceptor.join()


def _accept_all(listener: socket.socket, server_path: str, is_closing: threading.Event) -> None:
    for number in itertools.count():
        caller, _ = listener.accept()
        if is_closing.is_set():
            caller.close()
            return
        threading.Thread(target=_pass_on, args=(caller, server_path, number), daemon=True).start()


def _pass_on(caller: socket.socket, server_path: str, number: int) -> None:
    with caller, socket.socket(socket.AF_UNIX) as server, suppress(OSError):
        server.bind(f"{server_path}-{number}")
        server.connect(server_path)
        replies = threading.Thread(target=_copy, args=(server, caller), daemon=True)
        replies.start()
        _copy(caller, server)
        replies.join()


def _copy(source: socket.socket, destination: socket.socket) -> None:
    """When either end has gone, the copy in the other direction ends too."""
    with suppress(OSError):
        while chunk := source.recv(_CHUNK_BYTES):
            destination.sendall(chunk)
    with suppress(OSError):
        destination.shutdown(socket.SHUT_RDWR)
