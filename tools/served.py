"""This module finds out which of our routes answers each of the SDK's operations."""

import re
from functools import cache

from werkzeug.routing import Rule

from fake_databricks.api.declared import DeclaredHandler
from fake_databricks.api.http.service import OperationView
from fake_databricks.api.routes import Route, all_routes, find_route
from fake_databricks.core.operations import PLACEHOLDER, Operation
from fake_databricks.resources.binding import Binding
from operation_tables import sdk_operations

# A path may take only certain words where the SDK has a placeholder.
_SAMPLE_VALUES = ("1", "catalog", "catalogs", "jobs", "/Volumes/a/b/c/d")
_WHOLE_RESOURCE_NAME = re.compile(r"/api/[^/]+/[^/]+/\{(name|parent)\}")


@cache
def served_operations() -> list[tuple[Operation, Route]]:
    declared: dict[tuple[str, str], Route] = {}
    for route in all_routes():
        if binding := binding_of(route):
            declared.setdefault((binding.operation.service, binding.operation.name), route)
    served = []
    for operation in sdk_operations():
        if found := declared.get((operation.service, operation.name)) or _route_at(operation):
            served.append((operation, found))
    return served


def binding_of(route: Route) -> Binding | None:
    """A route that is written by hand has none."""
    if isinstance(route.view, OperationView) and isinstance(route.view.handler, DeclaredHandler):
        return route.view.handler.binding
    return None


def route_of(method: str, path: str) -> str | None:
    """Names the route that answers a request, such as `GET /api/2.0/apps/{name}`."""
    match = find_route(method, path)
    return f"{method} {readable_path(match.route.rule)}" if match else None


def readable_path(rule: Rule) -> str:
    """Writes `<any(a, b):name>` as `(a,b)`, and any other placeholder as `{name}`."""

    def choices(placeholder: re.Match[str]) -> str:
        return "(" + re.sub(r"['\" ]", "", placeholder[1]) + ")"

    path = re.sub(r"<any\((.*?)\):\w+>", choices, rule.rule)
    return re.sub(r"<(?:[^>]*:)?(\w+?)(?:_[0-9]+)?>", r"{\1}", path)


def _route_at(operation: Operation) -> Route | None:
    """A path whose `{name}` or `{parent}` follows the service at once spans several segments, so no sample fits it."""
    if _WHOLE_RESOURCE_NAME.match(operation.path):
        return None
    for sample in _SAMPLE_VALUES:
        if match := find_route(operation.method, PLACEHOLDER.sub(sample, operation.path)):
            return match.route
    return None
