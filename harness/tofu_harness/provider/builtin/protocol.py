"""This module turns the built-in provider's recorded schemas into the messages of plugin protocol 6."""

import json
from functools import lru_cache

from fake_databricks.core.json_objects import Json
from tofu_harness.module.configuration import TypeName
from tofu_harness.provider.builtin.schema import recorded_schemas
from tofu_harness.provider.plugin import messages

_CACHED_REPLIES = 16


@lru_cache(_CACHED_REPLIES)
def schema_reply(types: frozenset[TypeName] | None) -> bytes:
    """Returns the serialized reply to GetProviderSchema. It offers `types`, or every type if that is None."""
    recorded = recorded_schemas()
    reply = messages.GetProviderSchema.Response(
        provider=_schema(recorded["provider"]),
        server_capabilities=messages.ServerCapabilities(get_provider_schema_optional=True),
    )
    for name, schema in recorded["resource_schemas"].items():
        if types is None or TypeName("resource", name) in types:
            reply.resource_schemas[name].CopyFrom(_schema(schema))
    for name, schema in recorded["data_source_schemas"].items():
        if types is None or TypeName("data", name) in types:
            reply.data_source_schemas[name].CopyFrom(_schema(schema))
    return bytes(reply.SerializeToString())


def _schema(recorded: Json) -> messages.Schema:
    return messages.Schema(version=recorded["version"], block=_block(recorded["block"]))


def _block(recorded: Json) -> messages.Schema.Block:
    nested_blocks = [_nested_block(name, nested) for name, nested in recorded.get("block_types", {}).items()]
    return messages.Schema.Block(attributes=_attributes(recorded), block_types=nested_blocks)


def _nested_block(name: str, recorded: Json) -> messages.Schema.NestedBlock:
    return messages.Schema.NestedBlock(
        type_name=name,
        block=_block(recorded["block"]),
        nesting=recorded["nesting_mode"].upper(),
        min_items=recorded.get("min_items", 0),
        max_items=recorded.get("max_items", 0),
    )


def _attributes(parent: Json) -> list[messages.Schema.Attribute]:
    return [_attribute(name, recorded) for name, recorded in parent.get("attributes", {}).items()]


def _attribute(name: str, recorded: Json) -> messages.Schema.Attribute:
    # The flags, such as `required`, have the same names in both forms. One that the `.proto` lacks is an error.
    flags = {key: value for key, value in recorded.items() if key not in ("type", "nested_type")}
    if "nested_type" not in recorded:
        return messages.Schema.Attribute(name=name, type=json.dumps(recorded["type"]).encode(), **flags)
    nested = recorded["nested_type"]
    nested_type = messages.Schema.Object(attributes=_attributes(nested), nesting=nested["nesting_mode"].upper())
    return messages.Schema.Attribute(name=name, nested_type=nested_type, **flags)
