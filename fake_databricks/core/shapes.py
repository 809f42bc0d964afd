"""This module checks a request against the API's own field types, so that models can trust what they are given.

`shapes.json` is written by `tools/api_shapes.py`. A type there is a scalar's name, a shape's name,
`[type]` for a list, or `{"*": type}` for a map.
"""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from fake_databricks.core.errors import Malformed
from fake_databricks.core.json_objects import Json

_FieldType: TypeAlias = "str | list[_FieldType] | dict[str, _FieldType]"

_MAX_INTEGER = 2**63 - 1
_JSON_KINDS = {str: "STRING", bool: "BOOLEAN", int: "NUMBER", float: "NUMBER", list: "ARRAY", dict: "OBJECT"}
_INTEGER = re.compile(r"-?[0-9]{1,19}")
_SURROGATE = re.compile("[\ud800-\udfff]")


@cache
def _shapes() -> dict[str, dict[str, _FieldType]]:
    shapes: dict[str, dict[str, _FieldType]] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return shapes


def conform(document: Json, shape: str, unknown: list[str] | None = None) -> Json:
    """Gives the document without its nulls, and with numbers and booleans that came as text converted.

    A field that the shape does not have is kept, and its name is added to `unknown`.
    """
    field_types = _shapes()[shape]
    if unknown is not None:
        for name in document:
            if name not in field_types and name not in unknown:
                unknown.append(name)
    return {
        name: _conform_value(value, field_types.get(name, "any"), name, unknown)
        for name, value in document.items()
        if value is not None
    }


def _conform_value(value: object, wanted: _FieldType, field: str, unknown: list[str] | None = None) -> Any:
    if wanted == "any":
        return value
    if isinstance(value, dict):
        if isinstance(wanted, dict):
            return _conform_map(value, wanted["*"], field)
        if isinstance(wanted, str) and wanted in _shapes():
            return conform(value, wanted, unknown)
    elif isinstance(value, list):
        if isinstance(wanted, list):
            return [_conform_value(item, wanted[0], field, unknown) for item in value]
    else:
        scalar = _as_scalar(value, wanted)
        if scalar is not None:
            return scalar
    found = _JSON_KINDS.get(type(value), "NULL")
    raise Malformed(f"Expected {_type_name(wanted)} for field {field}, found {found}")


def _conform_map(entries: Json, value_type: _FieldType, field: str) -> Json:
    return {
        _conform_value(key, "string", field): _conform_value(value, value_type, field) for key, value in entries.items()
    }


def _as_scalar(value: object, wanted: _FieldType) -> str | bool | int | float | None:
    """Gives the value as the wanted type, or None if it cannot be read as one."""
    if wanted == "string":
        if isinstance(value, str) and (value.isascii() or not _SURROGATE.search(value)):
            return value
    elif wanted == "boolean":
        if isinstance(value, bool):
            return value
        if isinstance(value, str) and value.lower() in ("true", "false"):
            return value.lower() == "true"
    elif wanted == "number" and isinstance(value, float):
        return value
    elif wanted in ("integer", "number"):
        return _as_integer(value)
    return None


def _as_integer(value: object) -> int | None:
    # The pattern also turns a boolean away, which Python counts as an int.
    if isinstance(value, int | str) and _INTEGER.fullmatch(str(value)) and abs(int(value)) <= _MAX_INTEGER:
        return int(value)
    return None


def _type_name(wanted: _FieldType) -> str:
    if isinstance(wanted, list):
        return "array"
    if isinstance(wanted, dict) or "." in wanted:  # A shape's name has a dot, and a scalar's has none.
        return "object"
    return wanted
