"""This module stands in front of the Databricks provider, and shows the surroundings each call before it is made."""

from typing import Any

import msgpack

from fake_databricks.core.json_objects import Json
from tofu_harness.assume.surroundings import Host, Surroundings
from tofu_harness.provider.plugin import grpc, messages
from tofu_harness.tofu.state import workspace_id_in


class Watcher:
    """A watcher changes no call. It comes after the routing, so each provider block has one of the fake's hosts."""

    def __init__(self, provider: grpc.GenericRpcHandler, surroundings: Surroundings) -> None:
        self._provider = provider
        self._surroundings = surroundings
        self._blocks_by_caller: dict[str, Json] = {}
        self._watches = {
            "ConfigureProvider": self._configure,
            "ReadDataSource": self._read_data,
            "ImportResourceState": self._import,
            "PlanResourceChange": self._plan,
            "ApplyResourceChange": self._apply,
        }

    def service(self, details: grpc.HandlerCallDetails) -> grpc.RpcMethodHandler | None:
        """Gives gRPC the handler of one call."""
        inner = self._provider.service(details)
        method = details.method.rpartition("/")[2]
        if not inner or method not in self._watches:
            return inner

        def handle(request: bytes, context: grpc.ServicerContext) -> bytes:
            call = getattr(messages, method).Request.FromString(request)
            self._watches[method](call, context.peer())
            reply = bytes(inner.unary_unary(request, context))
            if method == "ApplyResourceChange":
                made = _values(messages.ApplyResourceChange.Response.FromString(reply).new_state)
                self._surroundings.note_made(call.type_name, made)
                self._surroundings.note_reply(_values(call.config), made)
            elif method == "ReadDataSource":
                found = _values(messages.ReadDataSource.Response.FromString(reply).state)
                self._surroundings.note_found(_values(call.config), found)
            return reply

        return grpc.unary_unary_rpc_method_handler(handle)

    def _host(self, caller: str, values: Json) -> Host:
        block = self._blocks_by_caller.get(caller, {})
        return Host(block.get("host") or "", workspace_id_in(values) or block.get("workspace_id") or "")

    def _configure(self, request: Any, caller: str) -> None:
        self._blocks_by_caller[caller] = _values(request.config)

    def _read_data(self, request: Any, caller: str) -> None:
        values = _values(request.config)
        self._surroundings.supply("data", request.type_name, values, self._host(caller, values))

    def _import(self, request: Any, caller: str) -> None:
        self._surroundings.supply("import", request.type_name, {"id": request.id}, self._host(caller, {}))

    def _plan(self, request: Any, caller: str) -> None:
        values = _values(request.config)
        self._surroundings.note_planned(request.type_name, values, self._host(caller, values))
        prior = _values(request.prior_state)
        self._surroundings.note_made(request.type_name, prior, is_in_the_state=True)
        self._surroundings.note_reply(values, prior)

    def _apply(self, request: Any, caller: str) -> None:
        if _values(request.planned_state):  # It is empty for a destroy.
            values = _values(request.config)
            self._surroundings.supply("resource", request.type_name, values, self._host(caller, values))


def _values(packed: messages.DynamicValue) -> Json:
    """What is not known yet counts as not set."""
    return (packed.msgpack and msgpack.unpackb(packed.msgpack, ext_hook=lambda code, data: None)) or {}
