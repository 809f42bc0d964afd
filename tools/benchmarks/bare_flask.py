"""The floor: a Flask app that does nothing, on our HTTP server. It answers a GET with what was last PUT at its path."""

import importlib.machinery
import importlib.util
import signal
import sys

from flask import Flask, request

# Importing the server by name would load the whole package.
package = importlib.util.find_spec("fake_databricks")
assert package
spec = importlib.machinery.PathFinder.find_spec("http_server", package.submodule_search_locations)
assert spec and spec.loader
spec.loader.exec_module(http_server := importlib.util.module_from_spec(spec))

app = Flask("bare")
replies: dict[str, dict[str, object]] = {"health": {"status": "ok"}}


@app.put("/<path:path>")
def keep(path: str) -> str:
    replies[path] = request.get_json()
    return "{}"


@app.get("/<path:path>")
def answer(path: str) -> dict[str, object]:
    return replies[path]


http_server.HttpServer(app, int(sys.argv[1])).open()
signal.pause()
