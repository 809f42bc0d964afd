"""This module makes the Flask app that serves an account and its workspaces."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, Request, Response
from werkzeug import exceptions
from werkzeug.routing import Map, MapAdapter, RequestRedirect, Rule, RuleFactory

from fake_databricks.account import Account
from fake_databricks.api.http.browsers import STRAY_PATH, is_stray
from fake_databricks.api.http.error_handlers import register_error_handlers, report_bug
from fake_databricks.api.http.exchange import (
    MAX_REQUEST_BYTES,
    ApiRequest,
    BodyFormat,
    RouteKind,
    current_exchange,
    exchange_of,
)
from fake_databricks.api.http.hooks import begin_request, finish_request
from fake_databricks.api.http.hosts import Host
from fake_databricks.api.http.server import CONNECTION_KEY
from fake_databricks.api.http.service import OperationView
from fake_databricks.api.routes import find_route
from fake_databricks.services.sql.warehouses import HOSTNAME_SUFFIX
from fake_databricks.workspace import Workspace

_FOLDER = str(Path(__file__).absolute().parent)
_CONNECTOR_PREFIXES = (f"{HOSTNAME_SUFFIX}/", f"{HOSTNAME_SUFFIX}:443/")
_OWN_HOOKS = (begin_request, finish_request)
_PAGES_THAT_GUARD_ADDED_ROUTES = ("/", "/jobs/<int:job_id>/runs/<int:run_id>", "/catalog", "/account", "/journal")
"""Never add to these. Somebody's route may be at the path of a newer page, and must not start to need a token."""


def create_app(workspace: Workspace | Account) -> "WorkspaceApp":
    """Makes a Flask app that serves the workspace. Each call gives a new app. Given an account, it serves that.

    Until its first request you can add routes, hooks and error handlers to it, and they apply to this app alone. An
    added route takes the place of ours for the same path and method. One under `/api/` is treated as part of the
    API: it needs a token, faults apply to it, and the journal lists its calls. Views and hooks find the workspace in
    `flask.g.workspace`, and a view calls its services as the request's caller.

    Faults that drop or delay a reply need the server of `FakeDatabricks`.
    """
    app = WorkspaceApp(workspace)
    app.config.update(MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES, MAX_FORM_MEMORY_SIZE=MAX_REQUEST_BYTES)
    app.before_request(begin_request)
    app.after_request(finish_request)
    register_error_handlers(app)
    return app


class _AddedRoutes(Map):
    """This is the class of an app's `url_map`, which holds only the routes that a user has added."""

    is_empty = True

    def add(self, rulefactory: RuleFactory) -> None:
        super().add(rulefactory)
        self.is_empty = False


class WorkspaceApp(Flask):
    """A workspace app is a Flask app that serves our services' routes besides those in its own `url_map`."""

    request_class = ApiRequest
    url_map_class = _AddedRoutes

    def __init__(self, host: Host) -> None:
        # Flask would search the disk for both paths, each time that an app is made.
        super().__init__(__name__, static_folder=None, root_path=_FOLDER, instance_path=_FOLDER)
        self.host = host
        """What a request is for, unless the server says that it came to another host's port."""

    @property
    def workspace(self) -> Workspace:
        return self.host if isinstance(self.host, Workspace) else self.host.first_workspace

    @workspace.setter
    def workspace(self, workspace: Workspace) -> None:
        self.host = workspace

    def create_url_adapter(self, request: Request | None) -> MapAdapter | None:
        if request is not None:
            return _ServiceAdapter(self, request)
        return super().create_url_adapter(request)

    def ensure_sync(self, func: Callable[..., Any]) -> Callable[..., Any]:
        # Flask inspects each view and hook anew for every request, to see if it is `async`. Ours never are.
        if func in _OWN_HOOKS or isinstance(func, OperationView):
            return func
        if func in self.view_functions.values():
            return partial(_call_as_caller, super().ensure_sync(func))
        return super().ensure_sync(func)

    def full_dispatch_request(self) -> Response:
        try:
            return super().full_dispatch_request()
        except Exception:
            raise
        except BaseException as error:
            # `pytest.fail` or `sys.exit` in a view would end the server's thread, and the test would never hear of it.
            if CONNECTION_KEY in current_exchange().environ:
                raise RuntimeError(f"{type(error).__name__}: {error}") from error
            raise

    def handle_exception(self, e: Exception) -> Response:
        # This comes first, so that the test fails even if a user's handler answers or Flask raises the error again.
        report_bug(e)
        return super().handle_exception(e)

    def log_exception(self, exc_info: object) -> None:
        """Does nothing. The journal has the traceback, with credentials masked."""

    def wsgi_app(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # The hostname that we give to the SQL connector ends in a path, which it puts before that of each call.
        path = environ.get("PATH_INFO", "")
        if path.startswith(_CONNECTOR_PREFIXES):
            environ["PATH_INFO"] = path.removeprefix(HOSTNAME_SUFFIX).removeprefix(":443")
        return super().wsgi_app(environ, start_response)


def _call_as_caller(view: Callable[..., Any], /, **path_values: object) -> Any:
    """A view that needs no credential has no caller. It is then the user's own code, like any in the test."""
    exchange = current_exchange()
    if exchange.caller is None:
        return view(**path_values)
    with exchange.host.identity.acting_as(exchange.caller):
        return view(**path_values)


class _ServiceAdapter(MapAdapter):
    """Flask asks this adapter for a request's rule. It tries the routes that a user has added, and then ours."""

    map: _AddedRoutes

    def __init__(self, app: WorkspaceApp, request: Request) -> None:
        super().__init__(
            app.url_map,
            server_name=request.environ.get("HTTP_HOST", "localhost"),
            script_name=request.root_path,
            subdomain="",
            url_scheme=request.scheme,
            path_info=request.path,
            default_method=request.method,
            query_args=request.query_string.decode(errors="replace"),
        )
        self._view_functions = app.view_functions
        self._exchange = exchange_of(request, app.host)

    def match(self, *args: Any, **options: Any) -> Any:
        if args or not options.get("return_rule") or options.get("path_info") or options.get("method"):
            # This is a question about another path or method, as when Flask answers OPTIONS for an added route.
            return super().match(*args, **options)
        return self._match_added_route() or self._match_service_route()

    def _match_added_route(self) -> tuple[Rule, dict[str, object]] | None:
        if self.map.is_empty:
            return None
        try:
            rule, path_values = super().match(return_rule=True)
        except exceptions.NotFound:
            return None
        except exceptions.MethodNotAllowed:
            if self._kind_of_added_route() is not RouteKind.PLAIN:
                return None  # One of our routes may take this method. If none does, it is a call that is not served.
            self._note_added_route()
            raise
        except RequestRedirect:
            self._note_added_route()
            raise
        self._note_added_route()
        return rule, dict(path_values)

    def _note_added_route(self) -> None:
        self._exchange.is_added_route = True
        self._exchange.route_kind = self._kind_of_added_route()
        self._exchange.body_format = BodyFormat.DECLARED

    def _kind_of_added_route(self) -> RouteKind:
        """A route that takes the place of one of ours is admitted and journalled as ours would be."""
        replaced = find_route(self.default_method, self.path_info)
        if replaced is None:
            return RouteKind.API if self.path_info.startswith("/api/") else RouteKind.PLAIN
        kind = replaced.route.blueprint.route_kind
        if kind is RouteKind.PAGE and replaced.route.rule.rule not in _PAGES_THAT_GUARD_ADDED_ROUTES:
            return RouteKind.PLAIN
        return kind

    def _match_service_route(self) -> tuple[Rule, dict[str, object]]:
        match = find_route(self.default_method, self.path_info)
        if match is None and is_stray(self._exchange):
            match = find_route("GET", STRAY_PATH)
        if match is None:
            raise exceptions.NotImplemented
        blueprint, rule, view = match.route
        self._view_functions.setdefault(rule.endpoint, view)
        self._exchange.route_kind = blueprint.route_kind
        self._exchange.body_format = blueprint.body_format
        return rule, dict(match.path_values)
