"""A blueprint whose views are plain functions of the workspace and the request's checked arguments."""

import base64
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from flask import Blueprint

from fake_databricks.api.http.exchange import Exchange, Reply, exchange
from fake_databricks.core.json_objects import Json
from fake_databricks.core.paging import Item, page
from fake_databricks.core.shapes import conform

View = TypeVar("View", bound=Callable[..., Any])

_AFTER_EMPTY = "~"


def paged(
    ordered: Sequence[Item], key: Callable[[Item], Any], arguments: Json, size: int, **options: Any
) -> tuple[list[Item], str | None]:
    """With `empty_pages`, one that has only a token comes before each real one, as the service may send."""
    settings, token = exchange().workspace.settings, str(arguments.get("page_token", ""))
    if settings.empty_pages and not token.startswith(_AFTER_EMPTY) and "/2.0/jobs/" not in exchange().path:
        return [], _AFTER_EMPTY + token
    return page(ordered, key, token.removeprefix(_AFTER_EMPTY), min(size, settings.page_size), **options)


class Service(Blueprint):
    def __init__(self, name: str, prefix: str) -> None:
        super().__init__(name, __name__, url_prefix=prefix)
        self.shapes: dict[str, str] = {}
        """By endpoint."""

    def serves(self, route: str, shape: str | None = None, *, runs_sql: bool = False) -> Callable[[View], View]:
        """`shape` names the SDK method or model whose field types the query and the body must have.

        A store keeps each request that writes, but for one that `runs_sql`: the engine tells it what came of that.
        """
        methods, _, path = route.partition(" ")

        def register(view: View) -> View:
            def call(**path_values: object) -> Reply:
                current = exchange()
                workspace, succeeded = current.workspace, False
                arguments = {key: value for key, value in current.query.items() if value} | (current.body or {})
                with workspace.lock:
                    workspace.clock.settle()
                    with workspace.identity.acting_as(current.caller):
                        try:
                            arguments = conform(arguments, shape, current.unknown_fields) if shape else arguments
                            reply, succeeded = view(workspace, arguments, **path_values), True
                        finally:
                            if workspace.store and current.method not in ("GET", "HEAD") and not runs_sql:
                                _keep(current, succeeded=succeeded)
                    workspace.clock.settle()
                    workspace.record_change("clock")
                    # Written out under the lock: a reply may share its parts with what is stored.
                    return reply if isinstance(reply, Reply) else Reply.of_json({} if reply is None else reply)

            endpoint = f"{view.__name__}_{len(self.deferred_functions)}"
            self.shapes |= {f"{self.name}.{endpoint}": shape} if shape else {}
            self.add_url_rule(f"/{path}", endpoint, call, methods=methods.split(","), provide_automatic_options=False)
            return view

        return register


def _keep(current: Exchange, *, succeeded: bool) -> None:
    """A refusal is kept too, since it may have drawn an id. An advance and a reset show in the clock alone."""
    if current.path not in ("/_fake/clock", "/_fake/reset"):
        current.workspace.record_change(
            "request",
            method=current.method,
            path=current.path,
            query=current.query,
            body=current.body,
            raw=base64.b64encode(current.request.get_data()).decode() if current.service == "volumes" else None,
            credential=current.environ.get("HTTP_AUTHORIZATION") if current.service == "oauth" else None,
            caller=current.workspace.identity.caller,
            succeeded=succeeded,
        )
