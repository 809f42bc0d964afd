"""These rows measure reads of one job and one run, from clients that keep their connections."""

import re
import selectors
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

from benchmarks.measuring import Row, faster, medians
from benchmarks.servers import BARE_FLASK, MINILAKE, OURS, TOKEN, Server, running

CLIENTS = 8
_ROUND_SECONDS = 1
_LENGTH = re.compile(rb"(?i)content-length: *([0-9]+)")


def _seconds_per_reply(server: Server, path: str) -> float:
    """One thread drives plain sockets, so that the clients take little of the machine from the server."""
    request = f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1:{server.port}\r\nAuthorization: Bearer {TOKEN}\r\n\r\n".encode()
    with ExitStack() as cleanup, selectors.DefaultSelector() as selector:
        for _ in range(CLIENTS):
            client = cleanup.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            selector.register(client, selectors.EVENT_READ, (client, bytearray()))
            client.sendall(request)
        replies = 0
        waiting_clients = CLIENTS
        started = time.perf_counter()
        while waiting_clients:
            for key, _ in selector.select():
                client, received = key.data
                chunk = client.recv(2**16)
                if not chunk:
                    raise RuntimeError(f"{path}: the connection was closed")
                received += chunk
                if _is_whole(received):
                    replies += 1
                    received.clear()
                    if time.perf_counter() - started < _ROUND_SECONDS:
                        client.sendall(request)
                    else:
                        waiting_clients -= 1
        return (time.perf_counter() - started) / replies


def _is_whole(received: bytearray) -> bool:
    head, blank_line, body = received.partition(b"\r\n\r\n")
    if not blank_line:
        return False
    length = _LENGTH.search(head)
    if not length or not head.startswith(b"HTTP/1.1 200"):
        raise RuntimeError(f"unexpected reply: {bytes(received)!r}")
    return len(body) == int(length[1])


def _paths(server: Server) -> dict[str, str]:
    """Makes a job of one task and runs it to its end. Returns the paths that read the job and the run."""
    tasks = [{"task_key": "only", "notebook_task": {"notebook_path": "/nightly"}}]
    job_id = server.call("POST /api/2.2/jobs/create", name="nightly", tasks=tasks)["job_id"]
    run_id = server.call("POST /api/2.2/jobs/run-now", job_id=job_id)["run_id"]
    run = f"/api/2.2/jobs/runs/get?run_id={run_id}"
    while server.call(f"GET {run}")["state"]["life_cycle_state"] in ("QUEUED", "PENDING", "RUNNING"):
        time.sleep(0.05)
    return {"jobs/get": f"/api/2.2/jobs/get?job_id={job_id}", "runs/get": run}


def _rate(seconds: float) -> str:
    return f"{1 / seconds:,.0f}/s"


def rows() -> Iterator[Row]:
    with running(OURS) as fake, running(BARE_FLASK) as flask, running(MINILAKE) as minilake:
        minilake_paths = _paths(minilake)
        for name, path in _paths(fake).items():
            flask.call(f"PUT {path}", **fake.call(f"GET {path}"))
            ours, bare, peer = medians(
                7,
                partial(_seconds_per_reply, fake, path),
                partial(_seconds_per_reply, flask, path),
                partial(_seconds_per_reply, minilake, minilake_paths[name]),
            )
            yield faster(f"`{name}` from {CLIENTS} keep-alive clients, against minilake", ours, peer, 1, _rate)
            yield faster("The same, against bare Flask with the same reply", ours, bare, 0.75, _rate)
