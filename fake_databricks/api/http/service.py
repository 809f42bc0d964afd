"""This module has the blueprint class that every service's routes are declared on."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from flask import Blueprint, Response

from fake_databricks.api.http.exchange import BodyFormat, Exchange, RouteKind, current_exchange
from fake_databricks.api.http.replies import json_reply
from fake_databricks.core.json_objects import Json
from fake_databricks.core.shapes import conform

Operation = Callable[..., object]
"""An operation takes the workspace, the request's arguments and the values in its path.

It returns a JSON document, None for an empty one, or a `Response`.
"""
AnyOperation = TypeVar("AnyOperation", bound=Operation)


class ServiceBlueprint(Blueprint):
    """A service blueprint holds the routes of one service. Every app shares them, so it must have no hooks of its own.

    Its name gets the prefix `fake_`, which keeps its endpoints apart from those of a user's blueprints.
    """

    def __init__(
        self,
        name: str,
        url_prefix: str,
        *,
        route_kind: RouteKind = RouteKind.API,
        body_format: BodyFormat = BodyFormat.JSON,
    ) -> None:
        super().__init__(f"fake_{name}", __name__, url_prefix=url_prefix)
        self.route_kind = route_kind
        self.body_format = body_format

    def serves(
        self, route: str, shape: str | None = None, *, endpoint: str | None = None
    ) -> Callable[[AnyOperation], AnyOperation]:
        """Like `route`, but for an operation, which is called under the workspace's lock and as the request's caller.

        `route` is such as `"GET,PUT things/<name>"`. `shape` names the SDK method or model whose field types the query
        and the body must have. What the operation changes is stored before it is answered.
        """
        methods, _, path = route.partition(" ")

        def register(operation: AnyOperation) -> AnyOperation:
            name = endpoint or operation.__name__
            view = OperationView(operation, shape)
            self.add_url_rule(f"/{path}", name, view, methods=methods.split(","), provide_automatic_options=False)
            return operation

        return register


class OperationView:
    """An operation view is the Flask view that calls one operation and makes its result a response."""

    def __init__(self, operation: Operation, shape: str | None) -> None:
        self._operation = operation
        self.shape = shape

    def perform(self, exchange: Exchange, path_values: Mapping[str, object]) -> object:
        """Calls the operation as the exchange's caller, and gives its result. The workspace's lock must be held."""
        workspace = exchange.workspace
        with workspace.identity.acting_as(exchange.caller):
            return self._operation(workspace, _arguments(exchange, self.shape), **path_values)

    def __call__(self, **path_values: object) -> Response:
        exchange = current_exchange()
        workspace = exchange.workspace
        with workspace.lock:
            workspace.settle()
            try:
                result = self.perform(exchange, path_values)
            finally:
                workspace.state.commit()  # Even a refused request may have drawn an id.
            workspace.settle()
            if isinstance(result, Response):
                return result
            # The result may share its parts with what is stored, so it is written out under the lock.
            return json_reply({} if result is None else result)


def _arguments(exchange: Exchange, shape: str | None) -> Json:
    """The API takes its arguments from the query and the body alike."""
    arguments: Json = {name: value for name, value in exchange.query.items() if value}
    if exchange.body:
        arguments.update(exchange.body)
    if shape:
        return conform(arguments, shape, exchange.unknown_fields)
    return arguments
