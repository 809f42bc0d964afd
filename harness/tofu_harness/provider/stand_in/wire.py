"""This module converts values of no fixed type. In the protocol, each is a pair of its type and itself."""

import json
from typing import Any

import msgpack

from tofu_harness.invent.values import StringSet

UNKNOWN = msgpack.ExtType(0, b"\0")
ANY_TYPE = b'"dynamic"'

Wired = Any
"""This is None, an unknown, or a pair."""


def has_unknown(value: object) -> bool:
    if isinstance(value, msgpack.ExtType):
        return True
    if isinstance(value, dict):
        return any(map(has_unknown, value.values()))
    return isinstance(value, list) and any(map(has_unknown, value))


def to_plain(wired: Wired) -> Any:
    return _plain("dynamic", wired)


def _plain(kind: Any, value: Any) -> Any:
    if value is None or isinstance(value, msgpack.ExtType):
        return value and UNKNOWN
    match kind:
        case "dynamic":
            return _plain(json.loads(value[0]), value[1])
        case ["list" | "set", element]:
            return [_plain(element, item) for item in value]
        case ["tuple", elements]:
            return [_plain(element, item) for element, item in zip(elements, value, strict=True)]
        case ["map", element]:
            return {key: _plain(element, item) for key, item in value.items()}
        case ["object", fields]:
            return {key: _plain(fields[key], item) for key, item in value.items()}
    return value


def from_plain(value: Any) -> Wired:
    if value is None or value is UNKNOWN:
        return value
    return [json.dumps(_type_of(value)).encode(), _packable(value)]


def _packable(value: Any) -> Any:
    """The protocol has a very large number as text. A text must be UTF-8."""
    if isinstance(value, dict):
        return {key: _packable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_packable, value))
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    return str(value) if isinstance(value, int) and abs(value) >= 2**63 else value


def _type_of(value: Any) -> Any:
    if isinstance(value, bool):
        return "bool"
    if isinstance(value, int | float):
        return "number"
    if isinstance(value, str):
        return "string"
    if isinstance(value, dict):
        return ["object", {key: _type_of(item) for key, item in value.items()}]
    if isinstance(value, StringSet):
        return ["set", "string"]
    if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        return ["list", "string"]
    if isinstance(value, list):
        return ["tuple", [_type_of(item) for item in value]]
    return "dynamic"


def from_state(stored: Any) -> Wired:
    """A state file has the same pair as an object."""
    return _wired("dynamic", stored)


def _wired(kind: Any, value: Any) -> Any:
    if value is None:
        return None
    match kind:
        case "dynamic":
            return [json.dumps(value["type"]).encode(), _wired(value["type"], value["value"])]
        case "number":
            return _packable(value)
        case ["list" | "set", element]:
            return [_wired(element, item) for item in value]
        case ["tuple", elements]:
            return [_wired(element, item) for element, item in zip(elements, value, strict=True)]
        case ["map", element]:
            return {key: _wired(element, item) for key, item in value.items()}
        case ["object", fields]:
            return {key: _wired(fields[key], item) for key, item in value.items()}
    return value
