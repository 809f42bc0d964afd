"""Values as tofu sends them, and as the official provider's plugin SDK stores them.

That SDK cannot tell null from zero inside a block, which shows in its plans and its state.
"""

from typing import Any

import msgpack

from fake_databricks.core.json_objects import Json
from tofu_harness.provider.builtin.schema import Node

UNKNOWN = msgpack.ExtType(0, b"\0")


def decode(packed: bytes) -> Any:
    """What tofu knows about an unknown value, such as its prefix, is dropped."""
    return msgpack.unpackb(packed, ext_hook=lambda code, data: UNKNOWN) if packed else None


def encode(value: object) -> bytes:
    return bytes(msgpack.packb(value))


def has_unknown(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(has_unknown, value.values() if isinstance(value, dict) else value))
    return value is UNKNOWN


def shaped(node: Node, values: Json) -> Json:
    """Exactly the schema's attributes, with a missing one null and a missing block list empty."""
    result = {}
    for name, child in node.children.items():
        value = values.get(name)
        if child.is_blocks and value is not UNKNOWN:
            value = [shaped(child, item) for item in value or ()]
        elif child.kind == "object" and isinstance(value, dict):
            value = shaped(child, value)
        result[name] = value
    return result


def stored(node: Node, values: Json, *, nested: bool = False) -> Json:
    """Unknowns are gone, and inside blocks every null is a zero."""
    result = {}
    for name, child in node.children.items():
        value = None if values.get(name) is UNKNOWN else values.get(name)
        if child.is_blocks:
            value = [stored(child, item, nested=True) for item in value or ()]
        result[name] = child.zero if value is None and nested else value
    return result


def like_planned(node: Node, values: Json, planned: Json) -> Json:
    """After an apply, sets are as planned, and so is whether an empty collection is null."""
    result = dict(values)
    for name, child in node.children.items():
        value, wanted = values[name], planned[name]
        if child.is_primitive or (has_unknown(wanted) and not isinstance(wanted, list)):
            continue
        if (not value and not wanted) or (child.kind in ("set", "block_set") and wanted and not has_unknown(wanted)):
            result[name] = wanted
        elif child.kind == "blocks" and len(value) == len(wanted):
            result[name] = [like_planned(child, *pair) for pair in zip(value, wanted, strict=True)]
    return result


def equivalent(first: object, second: object) -> bool:
    """Equal, if null is taken for zero."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(equivalent(first[key], second[key]) for key in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(equivalent, first, second))
    return first == second or not (first or second)


def to_api(node: Node, values: Json) -> Json:
    """Zeros are not sent, unless the API requires the field."""
    request = {}
    for name, child in node.children.items():
        value = values.get(name)
        if child.local or not (value or child.required or child.always_sent):
            continue
        if child.is_blocks:
            value = [to_api(child, item) for item in value or ()]
            value = value[0] if child.single else value
        request[child.api_name or name] = child.zero if value is None else value
    return request


def from_api(node: Node, reply: Any) -> Any:
    if not node.is_blocks:
        return node.zero if reply is None else reply
    items = [] if reply is None else [reply] if node.single else reply
    return [
        {name: from_api(child, item.get(child.api_name or name)) for name, child in node.children.items()}
        for item in items
    ]
