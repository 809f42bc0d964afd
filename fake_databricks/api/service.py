"""A blueprint whose views are plain functions of the workspace and the request's checked arguments."""

import base64
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar

from flask import Blueprint, g, make_response, request

from fake_databricks.identity import ADMIN
from fake_databricks.paging import Item, page
from fake_databricks.shapes import Json, conform
from fake_databricks.workspace import Workspace

View = TypeVar("View", bound=Callable[..., Any])

WORKSPACE_KEY = "fake_databricks.workspace"
REPLAY_KEY = "fake_databricks.replay"
"""Holds the caller of a request that a store makes again."""
_AFTER_EMPTY = "~"


def current_workspace() -> Workspace:
    workspace: Workspace = request.environ[WORKSPACE_KEY]
    return workspace


def base_url() -> str:
    return request.host_url.rstrip("/")


def is_faulted() -> bool:
    """Whether the client will never see this request's reply."""
    fault = g.get("fault")
    return bool(fault and (fault.error or fault.drop))


def paged(
    ordered: Sequence[Item], key: Callable[[Item], Any], arguments: Json, size: int, **options: Any
) -> tuple[list[Item], str | None]:
    """With `empty_pages`, one that has only a token comes before each real one, as the service may send."""
    settings, token = current_workspace().settings, str(arguments.get("page_token", ""))
    if settings.empty_pages and not token.startswith(_AFTER_EMPTY) and "/2.0/jobs/" not in request.path:
        return [], _AFTER_EMPTY + token
    return page(ordered, key, token.removeprefix(_AFTER_EMPTY), min(size, settings.page_size), **options)


class Service(Blueprint):
    def __init__(self, name: str, prefix: str) -> None:
        super().__init__(name, __name__, url_prefix=prefix)
        self.shapes: set[str] = set()

    def serves(self, route: str, shape: str | None = None, *, runs_sql: bool = False) -> Callable[[View], View]:
        """`shape` names the SDK method or model whose field types the query and the body must have.

        A store keeps each request that writes, but for one that `runs_sql`: the engine tells it what came of that.
        """
        methods, _, path = route.partition(" ")
        self.shapes |= {shape} if shape else set()

        def register(view: View) -> View:
            def call(**path_values: object) -> Any:
                arguments = {key: value for key, value in request.args.items() if value} | (g.body or {})
                workspace = current_workspace()
                g.unknown = []
                with workspace.lock:
                    workspace.clock.settle()
                    is_kept = workspace.store and request.method not in ("GET", "HEAD") and not runs_sql
                    with (
                        workspace.identity.acting_as(g.get("caller", ADMIN)),
                        _kept(workspace) if is_kept else nullcontext(),
                    ):
                        reply = view(
                            workspace, conform(arguments, shape, g.unknown) if shape else arguments, **path_values
                        )
                    workspace.clock.settle()
                    workspace.keep("clock")
                    # Written out under the lock: a reply may share its parts with what is stored.
                    return make_response({} if reply is None else reply)

            endpoint = f"{view.__name__}_{len(self.deferred_functions)}"
            self.add_url_rule(f"/{path}", endpoint, call, methods=methods.split(","), provide_automatic_options=False)
            return view

        return register


@contextmanager
def _kept(workspace: Workspace) -> Iterator[None]:
    """A refusal is kept too, since it may have drawn an id. An advance and a reset show in the clock alone."""
    succeeded = False
    try:
        yield
        succeeded = True
    finally:
        if request.path not in ("/_fake/clock", "/_fake/reset"):
            raw = base64.b64encode(request.get_data()).decode() if request.blueprint == "volumes" else None
            sent = {
                "method": request.method,
                "path": request.path,
                "query": request.args.to_dict(),
                "body": g.body,
                "raw": raw,
            }
            credential = request.headers.get("Authorization") if request.blueprint == "oauth" else None
            workspace.keep(
                "request", **sent, credential=credential, caller=workspace.identity.caller, succeeded=succeeded
            )
