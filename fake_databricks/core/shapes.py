"""Checks a request against the API's own field types, so that models can trust what they are given.

`shapes.json` is written by `tools/api_shapes.py`. A type there is a scalar's name, a shape's name,
`[type]` for a list, or `{"*": type}` for a map.
"""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any

from fake_databricks.core.errors import Malformed
from fake_databricks.core.json_objects import Json

_JSON_KINDS = {str: "STRING", bool: "BOOLEAN", int: "NUMBER", float: "NUMBER", list: "ARRAY", dict: "OBJECT"}
_INTEGER = re.compile(r"-?[0-9]{1,19}")
_SURROGATE = re.compile("[\ud800-\udfff]")


@cache
def _shapes() -> dict[str, Json]:
    shapes: dict[str, Json] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return shapes


def conform(document: Json, shape: str, unknown: list[str] | None = None) -> Json:
    """Drops nulls, and reads numeric strings as numbers. Unknown fields are kept, and named in `unknown`."""
    fields = _shapes()[shape]
    if unknown is not None:
        unknown += [name for name in document if name not in fields and name not in unknown]
    return {
        name: _conform_value(value, fields.get(name, "any"), name, unknown)
        for name, value in document.items()
        if value is not None
    }


def _conform_value(value: Any, wanted: Any, field: str, unknown: list[str] | None = None) -> Any:
    match wanted, value:
        case ("any", _) | ("boolean", bool()):
            return value
        case "string", str() if value.isascii() or not _SURROGATE.search(value):
            return value
        case "boolean", str() if value.lower() in ("true", "false"):
            return value.lower() == "true"
        case (("integer" | "number"), (int() | str())) if _INTEGER.fullmatch(str(value)) and abs(int(value)) < 2**63:
            return int(value)
        case "number", float():
            return value
        case [item], list():
            return [_conform_value(entry, item, field, unknown) for entry in value]
        case {"*": item}, dict():
            return {_conform_value(k, "string", field): _conform_value(v, item, field) for k, v in value.items()}
        case str(), dict() if wanted in _shapes():
            return conform(value, wanted, unknown)
    expected = (
        "array" if isinstance(wanted, list) else "object" if isinstance(wanted, dict) or "." in wanted else wanted
    )
    raise Malformed(f"Expected {expected} for field {field}, found {_JSON_KINDS.get(type(value), 'NULL')}")
