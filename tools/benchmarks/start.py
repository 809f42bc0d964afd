"""What it costs to have a workspace."""

import compileall
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

import fake_databricks
from benchmarks.measuring import Row, medians, ratio_row, seconds
from fake_databricks import FakeDatabricks

_BARE_FLASK = """
import sys, flask, cheroot.wsgi
app = flask.Flask("bare")
app.get("/_fake/health")(lambda: {"status": "ok"})
cheroot.wsgi.Server(("127.0.0.1", int(sys.argv[1])), app, numthreads=1).start()
"""
_OURS = ["-m", "fake_databricks", "serve", "--port"]


def _first_reply(arguments: list[str]) -> tuple[float, float]:
    """Seconds until a new process answers, and its resident megabytes then."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    started = time.perf_counter()
    command = [sys.executable, *arguments, str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)) as client:
                    client.sendall(b"GET /_fake/health HTTP/1.0\r\n\r\n")
                    if reply := client.recv(100):
                        if b" 200 " not in reply:
                            raise RuntimeError(f"{command} answered {reply!r}")
                        elapsed = time.perf_counter() - started
                        return elapsed, int(subprocess.check_output(["ps", "-o", "rss=", str(server.pid)])) / 1024
                time.sleep(0.002)
        finally:
            server.kill()
    raise RuntimeError(f"{command} ended without a reply")


def rows() -> Iterator[Row]:
    compileall.compile_dir(fake_databricks.__path__[0], quiet=1)  # As an install does, and as Flask has it.
    ours, bare = medians(15, lambda: _first_reply(_OURS)[0], lambda: _first_reply(["-c", _BARE_FLASK])[0])
    yield ratio_row("Process start to first reply, against bare Flask on the same server", ours, bare, 1.5)
    [cycle] = medians(200, lambda: seconds(lambda: FakeDatabricks().start().stop()))
    yield Row("Start and stop of a workspace in the process", f"{cycle * 1000:.1f} ms", "under 10 ms", cycle < 0.01)
    resident = _first_reply(_OURS)[1]
    yield Row("Resident memory before any SQL", f"{resident:.0f} MB", "under 50 MB", resident < 50)
