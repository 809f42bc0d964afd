"""Every blueprint, in one Flask app."""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from flask import Flask
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Rule

from fake_databricks.api import control, pages
from fake_databricks.api.endpoints import (
    access,
    blobs,
    catalog,
    compute,
    files,
    identity,
    jobs,
    resources,
    runs,
    scim,
    sql,
    tags,
)

SERVICES = (
    *(identity.oauth, identity.api, scim.api, access.api, jobs.api, runs.api, runs.downloads, catalog.api, tags.api),
    *(sql.api, sql.thrift, files.api, blobs.dbfs, blobs.volumes, compute.api, resources.api, control.api),
)


class Route(NamedTuple):
    service: str
    view: Callable[..., Any]
    path_values: Mapping[str, Any]


class _Rule(Rule):
    def _compile_builder(self, append_unknown: bool = True) -> Any:
        """We build no URL from a rule, and preparing to would be a quarter of the time that a start takes."""
        return _Rule.__repr__


@cache
def flask_app() -> Flask:
    """It holds no state, and compiling its routes is most of the cost of a start, so workspaces share it."""
    app = Flask(__name__, static_folder=None)
    app.url_map.merge_slashes = app.url_map.strict_slashes = False
    app.url_rule_class = _Rule
    for service in (*SERVICES, pages.pages):
        app.register_blueprint(service)
    return app


@lru_cache(256)
def find_route(method: str, path: str) -> Route | None:
    try:
        endpoint, path_values = flask_app().url_map.bind("localhost").match(path, method)
    except HTTPException:
        return None
    return Route(endpoint.partition(".")[0], flask_app().view_functions[endpoint], path_values)
