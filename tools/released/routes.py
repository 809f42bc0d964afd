"""Lists one call of each route that the fake answers, and the keys of the control routes' replies."""

import itertools
import re
from collections.abc import Iterator

from werkzeug.test import Client

from fake_databricks import Workspace, create_app
from fake_databricks.api.routes import flask_app
from released.commands import key_paths

_PLACEHOLDER = re.compile(r"(<[^>]*>)")
_ADMIN = {"Authorization": "Bearer any-token"}
_CONTROL_CALLS = {
    "GET /_fake/health": None,
    "GET /_fake/notifications": None,
    "POST /_fake/scripts": {"result": "FAILED"},
    "POST /_fake/faults": {"route": "GET jobs/list", "status": 500},
    "POST /_fake/clock": {"advance": "90s"},
    "GET /_fake/journal": None,
    "POST /_fake/reset": None,
}


def facts() -> Iterator[str]:
    client = Client(create_app(Workspace()))
    for rule in flask_app().url_map.iter_rules():
        for method, path in itertools.product(rule.methods or (), _sample_paths(rule.rule)):
            reply = client.open(path, method=method, headers=_ADMIN)
            if method not in ("HEAD", "OPTIONS") and f"does not serve {method} {path}" not in reply.text:
                yield f"{method} {path} is served"

    client = Client(create_app(Workspace()))
    client.get("/api/2.2/jobs/get?job_id=1&misspelt=1", headers=_ADMIN)
    for call, body in _CONTROL_CALLS.items():
        method, path = call.split()
        reply = client.open(path, method=method, json=body, headers=_ADMIN)
        yield f"{call} answers {reply.status_code}"
        yield from (f"{call} gives {key}" for key in key_paths(reply.json))


def _sample_paths(pattern: str) -> Iterator[str]:
    """A placeholder with choices gives each of them, and any other gives `1`."""
    parts = []
    for part in _PLACEHOLDER.split(pattern):
        if choices := re.match(r"<any\((.*)\)", part):
            parts.append([choice.strip(" '") for choice in choices[1].split(",")])
        else:
            parts.append(["1" if part.startswith("<") else part])
    return map("".join, itertools.product(*parts))
