"""A blueprint whose views are plain functions of the workspace and the request's checked arguments."""

from collections.abc import Callable
from typing import Any, TypeVar

from flask import Blueprint, g, request

from fake_databricks.identity import ADMIN
from fake_databricks.shapes import conform
from fake_databricks.workspace import Workspace

View = TypeVar("View", bound=Callable[..., Any])

WORKSPACE_KEY = "fake_databricks.workspace"


def current_workspace() -> Workspace:
    workspace: Workspace = request.environ[WORKSPACE_KEY]
    return workspace


def base_url() -> str:
    return request.host_url.rstrip("/")


def is_faulted() -> bool:
    """Whether the client will never see this request's reply."""
    fault = g.get("fault")
    return bool(fault and (fault.error or fault.drop))


class Service(Blueprint):
    def __init__(self, name: str, prefix: str) -> None:
        super().__init__(name, __name__, url_prefix=prefix)
        self.shapes: set[str] = set()

    def serves(self, route: str, shape: str | None = None) -> Callable[[View], View]:
        """`shape` names the SDK method or model whose field types the query and the body must have."""
        methods, _, path = route.partition(" ")
        self.shapes |= {shape} if shape else set()

        def register(view: View) -> View:
            def call(**path_values: object) -> Any:
                arguments = {key: value for key, value in request.args.items() if value} | (g.body or {})
                workspace = current_workspace()
                with workspace.lock:
                    workspace.clock.settle()
                    with workspace.identity.acting_as(g.get("caller", ADMIN)):
                        reply = view(workspace, conform(arguments, shape) if shape else arguments, **path_values)
                    workspace.clock.settle()
                    return {} if reply is None else reply

            self.add_url_rule(
                f"/{path}", view.__name__, call, methods=methods.split(","), provide_automatic_options=False
            )
            return view

        return register
