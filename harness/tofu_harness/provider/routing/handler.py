"""This module stands in front of either provider, and swaps each block's own host for one of the fake's."""

import json
from collections.abc import Callable

import msgpack

from fake_databricks.core.errors import SetupError
from fake_databricks.core.json_objects import Json
from tofu_harness.module.provider_blocks import NAMING_ARGUMENTS, PREFIX
from tofu_harness.provider.plugin import grpc, messages
from tofu_harness.provider.routing.router import BlockArguments, Settings

Route = Callable[[BlockArguments], Settings]

_TAGGED_VALUE = json.dumps(["list", "string"]).encode()


class RoutingHandler:
    """A routing handler changes the three calls that are about a provider block, and passes all others on."""

    def __init__(self, provider: grpc.GenericRpcHandler, route: Route) -> None:
        self._provider = provider
        self._route = route

    def service(self, details: grpc.HandlerCallDetails) -> grpc.RpcMethodHandler | None:
        """Gives gRPC the handler of one call."""
        inner = self._provider.service(details)
        if not inner:
            return None

        def get_schema(request: bytes, context: grpc.ServicerContext) -> bytes:
            return _with_renamed_arguments(inner.unary_unary(request, context))

        def configure(request: bytes, context: grpc.ServicerContext) -> bytes:
            try:
                routed_request = self._routed(request)
            except (SetupError, OSError) as error:
                diagnostic = messages.Diagnostic(severity=messages.Diagnostic.ERROR, summary=str(error))
                return bytes(messages.ConfigureProvider.Response(diagnostics=[diagnostic]).SerializeToString())
            return bytes(inner.unary_unary(routed_request, context))

        def accept(request: bytes, context: grpc.ServicerContext) -> bytes:
            return b""  # The block has none of the provider's own arguments left to validate.

        own = {"GetProviderSchema": get_schema, "ConfigureProvider": configure, "ValidateProviderConfig": accept}
        method = own.get(details.method.rpartition("/")[2])
        return grpc.unary_unary_rpc_method_handler(method) if method else inner

    def _routed(self, serialized: bytes) -> bytes:
        """Nothing of the block is passed on as it is: each of the provider's arguments is ours, or null."""
        request = messages.ConfigureProvider.Request.FromString(serialized)
        config = msgpack.unpackb(request.config.msgpack)
        settings = self._route(_arguments_in(config))
        own_names = [name for name in config if not name.startswith(PREFIX)]
        request.config.msgpack = msgpack.packb({name: settings.get(name) for name in own_names})
        return bytes(request.SerializeToString())


def _with_renamed_arguments(serialized: bytes) -> bytes:
    reply = messages.GetProviderSchema.Response.FromString(serialized)
    for name in NAMING_ARGUMENTS:
        reply.provider.block.attributes.add(name=PREFIX + name, type=_TAGGED_VALUE, optional=True)
    return bytes(reply.SerializeToString())


def _arguments_in(config: Json) -> BlockArguments:
    number = None
    values: dict[str, str | None] = {}
    for name in NAMING_ARGUMENTS:
        if tagged := config[PREFIX + name]:
            tag, value = tagged
            number = int(tag)
            if isinstance(value, msgpack.ExtType):  # This is how tofu writes an unknown value.
                values[name] = None
            elif value:
                values[name] = value
    return BlockArguments(number, values)
