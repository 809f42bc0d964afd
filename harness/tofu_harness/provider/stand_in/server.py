"""This module answers tofu's calls for every provider that is stood in for."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import msgpack

from fake_databricks.core.json_objects import Json
from tofu_harness.module.configuration import TypeName
from tofu_harness.provider.plugin import SERVICE, grpc, messages
from tofu_harness.provider.stand_in.catalog import Catalog, StoodInType
from tofu_harness.provider.stand_in.objects import Objects
from tofu_harness.provider.stand_in.wire import ANY_TYPE, from_plain, from_state, has_unknown, to_plain

_NOTHING_TO_SAY = (
    "ValidateProviderConfig",
    "ValidateResourceConfig",
    "ValidateDataResourceConfig",
    "ValidateEphemeralResourceConfig",
    "ConfigureProvider",
    "CloseEphemeralResource",
    "StopProvider",
)
_WRITE_ONLY_SUFFIX = "_wo"


class Idle:
    """This gRPC handler has only a schema. That is enough for a provider which a module declares and never uses."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        schema = self._schema().SerializeToString()
        functions = messages.GetFunctions.Response(functions=self._functions()).SerializeToString()
        self._methods: dict[str, Callable[[bytes], bytes]] = {
            **dict.fromkeys(_NOTHING_TO_SAY, lambda request: b""),
            "GetProviderSchema": lambda request: schema,
            "GetFunctions": lambda request: functions,
        }

    def service(self, details: grpc.HandlerCallDetails) -> grpc.RpcMethodHandler | None:
        """Gives gRPC the handler of one call."""
        method = self._methods.get(details.method.removeprefix(f"/{SERVICE}/"))
        return method and grpc.unary_unary_rpc_method_handler(lambda request, context: method(request))

    def _schema(self) -> messages.GetProviderSchema.Response:
        reply = messages.GetProviderSchema.Response(
            provider=messages.Schema(block=messages.Schema.Block()),
            server_capabilities=messages.ServerCapabilities(get_provider_schema_optional=True),
            functions=self._functions(),
        )
        by_mode = {
            "resource": reply.resource_schemas,
            "data": reply.data_source_schemas,
            "ephemeral": reply.ephemeral_resource_schemas,
        }
        for type_name, stood_in in self._catalog.types.items():
            by_mode[type_name.mode][type_name.name].block.attributes.extend(_attributes(type_name, stood_in))
        return reply

    def _functions(self) -> dict[str, messages.Function]:
        anything = messages.Function.Parameter(name="arguments", type=ANY_TYPE, allow_null_value=True)
        function = messages.Function(variadic_parameter=anything, result=messages.Function.Return(type=ANY_TYPE))
        return dict.fromkeys(self._catalog.functions, function)


class StandIn(Idle):
    """What a block sets goes back exactly as it came, so that tofu sees no change in it."""

    def __init__(self, objects: Objects) -> None:
        super().__init__(objects.catalog)
        self._objects = objects
        for name, method in (
            ("UpgradeResourceState", self._upgrade),
            ("ReadResource", self._read),
            ("PlanResourceChange", self._plan),
            ("ApplyResourceChange", self._apply),
            ("ImportResourceState", self._import),
            ("ReadDataSource", self._read_data),
            ("OpenEphemeralResource", self._open_ephemeral),
            ("CallFunction", self._call_function),
        ):
            self._methods[name] = partial(_serialized, getattr(messages, name).Request, method)

    def _upgrade(self, request: messages.UpgradeResourceState.Request) -> messages.UpgradeResourceState.Response:
        stored = json.loads(request.raw_state.json)
        names = self._catalog.types[TypeName("resource", request.type_name)].attributes
        state = {name: from_state(stored.get(name)) for name in names}
        return messages.UpgradeResourceState.Response(upgraded_state=_packed(state))

    def _read(self, request: messages.ReadResource.Request) -> messages.ReadResource.Response:
        return messages.ReadResource.Response(new_state=request.current_state)

    def _plan(self, request: messages.PlanResourceChange.Request) -> messages.PlanResourceChange.Response:
        config = _unpacked(request.config)
        prior = _unpacked(request.prior_state)
        planned = None
        if config is not None:
            type_name = TypeName("resource", request.type_name)
            open_attributes = self._objects.planned(type_name, _plain(config), prior and _plain(prior))
            planned = _without_write_only(config) | _wired(open_attributes)
        return messages.PlanResourceChange.Response(planned_state=_packed(planned), legacy_type_system=True)

    def _apply(self, request: messages.ApplyResourceChange.Request) -> messages.ApplyResourceChange.Response:
        state = _unpacked(request.planned_state)
        if state and has_unknown(state):
            made = self._objects.made(TypeName("resource", request.type_name), _plain(_unpacked(request.config) or {}))
            state |= {name: from_plain(made.get(name)) for name, value in state.items() if has_unknown(value)}
        prior = _unpacked(request.prior_state)
        if prior and (not state or to_plain(state["id"]) != to_plain(prior["id"])):
            self._objects.gone(TypeName("resource", request.type_name), to_plain(prior["id"]))
        return messages.ApplyResourceChange.Response(new_state=_packed(state), legacy_type_system=True)

    def _import(self, request: messages.ImportResourceState.Request) -> messages.ImportResourceState.Response:
        names = self._catalog.types[TypeName("resource", request.type_name)].attributes
        state = _packed(dict.fromkeys(names) | _wired({"id": request.id}))
        imported = messages.ImportResourceState.ImportedResource(type_name=request.type_name, state=state)
        return messages.ImportResourceState.Response(imported_resources=[imported])

    def _found(self, type_name: TypeName, packed_config: messages.DynamicValue) -> messages.DynamicValue:
        config = _unpacked(packed_config) or {}
        return _packed(config | _wired(self._objects.found(type_name, _plain(config))))

    def _read_data(self, request: messages.ReadDataSource.Request) -> messages.ReadDataSource.Response:
        return messages.ReadDataSource.Response(state=self._found(TypeName("data", request.type_name), request.config))

    def _open_ephemeral(
        self, request: messages.OpenEphemeralResource.Request
    ) -> messages.OpenEphemeralResource.Response:
        result = self._found(TypeName("ephemeral", request.type_name), request.config)
        return messages.OpenEphemeralResource.Response(result=result)

    def _call_function(self, request: messages.CallFunction.Request) -> messages.CallFunction.Response:
        return messages.CallFunction.Response(result=_packed(from_plain(self._objects.result_of(request.name))))


def _serialized(request_type: Any, method: Callable[[Any], Any], request: bytes) -> bytes:
    return bytes(method(request_type.FromString(request)).SerializeToString())


def _attributes(type_name: TypeName, stood_in: StoodInType) -> list[messages.Schema.Attribute]:
    computed = set(stood_in.computed)
    return [
        messages.Schema.Attribute(
            name=name,
            type=ANY_TYPE,
            optional=True,
            computed=name in computed and not name.endswith(_WRITE_ONLY_SUFFIX),
            write_only=type_name.mode == "resource" and name.endswith(_WRITE_ONLY_SUFFIX),
        )
        for name in stood_in.attributes
    ]


def _without_write_only(config: Json) -> Json:
    return {name: None if name.endswith(_WRITE_ONLY_SUFFIX) else value for name, value in config.items()}


def _unpacked(value: messages.DynamicValue) -> Json | None:
    return msgpack.unpackb(value.msgpack) if value.msgpack else None


def _packed(value: object) -> messages.DynamicValue:
    return messages.DynamicValue(msgpack=msgpack.packb(value))


def _plain(wired: Json) -> Json:
    return {name: to_plain(value) for name, value in wired.items()}


def _wired(plain: Json) -> Json:
    return {name: from_plain(value) for name, value in plain.items()}
