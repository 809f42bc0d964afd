"""This module lists one call of each route that the fake answers, and the keys of the control routes' replies."""

import itertools
import re
from collections.abc import Iterator

from fake_databricks import Workspace, create_app
from fake_databricks.api.http.hosts import is_account_path
from fake_databricks.api.routes import all_routes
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
    yield from _served_routes()
    yield from _control_replies()


def _served_routes() -> Iterator[str]:
    workspace = Workspace()
    workspace_client = create_app(workspace).test_client()
    account_client = create_app(workspace.account).test_client()
    for route in all_routes():
        for method, path in itertools.product(route.rule.methods or (), sample_paths(route.rule.rule)):
            client = account_client if is_account_path(path) else workspace_client
            reply = client.open(path, method=method, headers=_ADMIN)
            if method not in ("HEAD", "OPTIONS") and f"does not serve {method} {path}" not in reply.text:
                yield f"{method} {path} is served"


def _control_replies() -> Iterator[str]:
    client = create_app(Workspace()).test_client()
    client.get("/api/2.2/jobs/get?job_id=1&misspelt=1", headers=_ADMIN)
    for call, body in _CONTROL_CALLS.items():
        method, path = call.split()
        reply = client.open(path, method=method, json=body, headers=_ADMIN)
        yield f"{call} answers {reply.status_code}"
        yield from (f"{call} gives {key}" for key in key_paths(reply.json))


def sample_paths(pattern: str) -> Iterator[str]:
    """A placeholder with choices gives each of them, and any other gives `1`."""
    parts = []
    for part in _PLACEHOLDER.split(pattern):
        if choices := re.match(r"<any\((.*)\)", part):
            parts.append([choice.strip(" '") for choice in choices[1].split(",")])
        else:
            parts.append(["1" if part.startswith("<") else part])
    return map("".join, itertools.product(*parts))
