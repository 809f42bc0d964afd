"""This program is the benchmarks' floor: a Flask app that does nothing, on our HTTP server.

It answers a GET with what was last PUT at the same path. Its one argument is the port.
"""

import importlib.util
import signal
import sys
from pathlib import Path
from types import ModuleType

from flask import Flask, request

_SERVER_FILE = Path(__file__).parents[2] / "fake_databricks/api/http/server.py"

app = Flask("bare")
replies_by_path: dict[str, dict[str, object]] = {"health": {"status": "ok"}}


@app.put("/<path:path>")
def store_reply(path: str) -> str:
    replies_by_path[path] = request.get_json()
    return "{}"


@app.get("/<path:path>")
def answer(path: str) -> dict[str, object]:
    return replies_by_path[path]


def _load_server_module() -> ModuleType:
    """Importing the module by its name would load the whole package."""
    spec = importlib.util.spec_from_file_location("http_server", _SERVER_FILE)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if __name__ == "__main__":
    _load_server_module().HttpServer(app, int(sys.argv[1])).open()
    signal.pause()
