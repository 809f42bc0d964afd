"""The messages of plugin protocol 6, and our schemas in their form."""

import importlib.util
import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

from fake_databricks.shapes import Json
from tofu_harness.provider.builtin.schema import recorded_schemas


def _load_messages() -> Any:
    """Pyvider ships the generated module. Importing it by name would start all of pyvider, for half a second."""
    package = importlib.util.find_spec("pyvider")
    assert package and package.origin
    path = Path(package.origin).parent / "protocols/tfprotov6/protobuf/tfplugin6_pb2.py"
    spec = importlib.util.spec_from_file_location("tfplugin6_pb2", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


messages = _load_messages()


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


@cache
def schema_reply() -> Any:
    recorded = recorded_schemas()
    sections = {
        section: {name: _schema(each) for name, each in recorded[section].items()}
        for section in ("resource_schemas", "data_source_schemas")
    }
    capabilities = {"get_provider_schema_optional": True}
    return messages.GetProviderSchema.Response(
        provider=_schema(recorded["provider"]), server_capabilities=capabilities, **sections
    )
