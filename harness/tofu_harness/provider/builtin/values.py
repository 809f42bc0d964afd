"""This module converts values between tofu's form, the official provider's stored form, and the API's form.

The official provider is written on Terraform's plugin SDK. That SDK cannot tell null from zero inside a block, which
shows in its plans and its state, so we imitate it.
"""

from typing import Any

import msgpack

from fake_databricks.core.json_objects import Json
from tofu_harness.provider.builtin.schema import SchemaNode

UNKNOWN = msgpack.ExtType(0, b"\0")
"""This stands for a value that is known only after the apply."""


def decode(packed: bytes) -> Any:
    """Unpack a value from tofu. What tofu knows about an unknown value, such as its prefix, is dropped."""
    if not packed:
        return None
    return msgpack.unpackb(packed, ext_hook=lambda code, data: UNKNOWN)


def encode(value: object) -> bytes:
    return bytes(msgpack.packb(value))


def has_unknown(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(has_unknown, value.values()))
    if isinstance(value, list):
        return any(map(has_unknown, value))
    return value is UNKNOWN


def shaped(node: SchemaNode, values: Json) -> Json:
    """Return exactly the schema's attributes. A missing attribute is null, and a missing list of blocks is empty."""
    result = {}
    for name, child in node.children.items():
        value = values.get(name)
        if child.holds_blocks and value is not UNKNOWN:
            value = [shaped(child, block) for block in value or ()]
        elif child.kind == "object" and isinstance(value, dict):
            value = shaped(child, value)
        result[name] = value
    return result


def as_stored(node: SchemaNode, values: Json, *, inside_block: bool = False) -> Json:
    """Return the values as the plugin SDK stores them: an unknown is null, and inside a block a null is a zero."""
    result = {}
    for name, child in node.children.items():
        value = values.get(name)
        if value is UNKNOWN:
            value = None
        if child.holds_blocks:
            value = [as_stored(child, block, inside_block=True) for block in value or ()]
        elif value is None and inside_block:
            value = child.zero
        result[name] = value
    return result


def align_with_plan(node: SchemaNode, applied: Json, planned: Json) -> Json:
    """Return the state after an apply, with what the plugin SDK copies into it from the plan.

    It copies each set, and whether an empty collection is null.
    """
    result = dict(applied)
    for name, child in node.children.items():
        if not child.is_primitive:
            result[name] = _align_collection(child, applied[name], planned[name])
    return result


def _align_collection(node: SchemaNode, applied: Any, planned: Any) -> Any:
    if has_unknown(planned) and not isinstance(planned, list):
        return applied
    if not applied and not planned:
        return planned
    if node.kind in ("set", "block_set") and planned and not has_unknown(planned):
        return planned
    if node.kind == "block_list" and len(applied) == len(planned):
        return [
            align_with_plan(node, applied_block, planned_block)
            for applied_block, planned_block in zip(applied, planned, strict=True)
        ]
    return applied


def equivalent(first: object, second: object) -> bool:
    """Say whether two values are equal when null counts as zero."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(equivalent(first[key], second[key]) for key in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(equivalent, first, second))
    if not first and not second:
        return True
    return first == second


def to_api(node: SchemaNode, values: Json) -> Json:
    """Return a block's values as a request. A zero is left out, unless its field is required or always sent."""
    request = {}
    for name, child in node.children.items():
        if child.local_only:
            continue
        value = values.get(name)
        if value or child.required or child.always_sent:
            request[child.name_in_api] = _value_to_api(child, value)
    return request


def _value_to_api(node: SchemaNode, value: Any) -> Any:
    if node.holds_blocks:
        documents = [to_api(node, block) for block in value or ()]
        return documents[0] if node.is_single_block else documents
    return node.zero if value is None else value


def from_api(node: SchemaNode, reply: Json) -> Json:
    """Return a block's values as a reply gives them. A field that the reply lacks is a zero."""
    return {name: _value_from_api(child, reply.get(child.name_in_api)) for name, child in node.children.items()}


def _value_from_api(node: SchemaNode, value: Any) -> Any:
    if value is None:
        return node.zero
    if not node.holds_blocks:
        return value
    documents = [value] if node.is_single_block else value
    return [from_api(node, document) for document in documents]
