"""Our schemas, in the form of plugin protocol 6."""

import json
from functools import lru_cache
from typing import Any

from fake_databricks.core.json_objects import Json
from tofu_harness.module.configuration import TypeName
from tofu_harness.provider.builtin.schema import recorded_schemas
from tofu_harness.provider.plugin import SECTIONS, messages


def _attributes(holder: Json) -> list[Json]:
    attributes = []
    for name, attribute in holder.get("attributes", {}).items():
        if nested := attribute.get("nested_type"):
            typed: Json = {
                "nested_type": {"attributes": _attributes(nested), "nesting": nested["nesting_mode"].upper()}
            }
        else:
            typed = {"type": json.dumps(attribute["type"]).encode()}
        attributes.append(attribute | typed | {"name": name})
    return attributes


def _block(block: Json) -> Json:
    nested_blocks = [
        {"type_name": name, "block": _block(nested["block"]), "nesting": nested["nesting_mode"].upper()}
        | {limit: nested.get(limit, 0) for limit in ("min_items", "max_items")}
        for name, nested in block.get("block_types", {}).items()
    ]
    return {"attributes": _attributes(block), "block_types": nested_blocks}


def _schema(recorded: Json) -> Any:
    return messages.Schema(version=recorded["version"], block=_block(recorded["block"]))


@lru_cache(16)
def schema_reply(types: frozenset[TypeName] | None) -> bytes:
    """Of `types`, or of all."""
    recorded = recorded_schemas()
    sections = {
        section: {
            name: _schema(each) for name, each in recorded[section].items() if types is None or (mode, name) in types
        }
        for mode, section in SECTIONS.items()
    }
    capabilities = {"get_provider_schema_optional": True}
    reply = messages.GetProviderSchema.Response(
        provider=_schema(recorded["provider"]), server_capabilities=capabilities, **sections
    )
    return bytes(reply.SerializeToString())
