"""This module has the schema of each kind of value that a `Field` reads.

The loader reads every scalar as text, so `"5"` is a number and `5` is a name. It takes null for a key that is left out.
"""

import re
from collections.abc import Collection, Iterable

from fake_databricks.core.json_objects import Json


def in_any_case(words: Iterable[str]) -> str:
    """Gives a pattern for any of the words. A schema's patterns have no flag for letter case."""
    patterns = ("".join(map(_in_either_case, word)) for word in words)
    return f"({'|'.join(patterns)})"


def _in_either_case(character: str) -> str:
    return f"[{character.upper()}{character.lower()}]" if character.isalpha() else re.escape(character)


def reference(name: str) -> Json:
    return {"$ref": f"#/definitions/{name}"}


_SCALAR_TYPES = ["string", "number", "boolean"]
TEXT = reference("text")
TEXT_MAP = reference("text_map")
FLAG = reference("flag")
DURATION = reference("duration")
TEXTS = reference("texts")
ANY_MAPPING: Json = {"type": ["object", "null"]}
DEFINITIONS: Json = {
    "text": {"type": [*_SCALAR_TYPES, "null"]},
    "id": {"description": "Its id.", "type": [*_SCALAR_TYPES, "null"]},
    "name": {"description": "Its name.", "type": [*_SCALAR_TYPES, "null"]},
    "texts": {"type": ["array", "null"], "items": {"type": _SCALAR_TYPES}},
    "text_map": ANY_MAPPING | {"additionalProperties": TEXT},
    "flag": {"type": ["boolean", "string", "null"], "pattern": f"^{in_any_case(['true', 'false'])}$"},
    "duration": {"type": ["string", "null"], "pattern": "^ *([0-9][0-9. ]*(ms|s|m|h|d) *)+$"},
}


def described(value: Json, description: str) -> Json:
    return {"description": description} | value


def integer(*, least: int = 0, most: int | None = None) -> Json:
    schema: Json = {"type": ["integer", "string", "null"], "pattern": "^[0-9]+$", "minimum": least}
    if most is not None:
        schema["maximum"] = most
    return schema


def choice(choices: Iterable[str]) -> Json:
    return {"enum": [*choices, None]}


def list_of(item: Json) -> Json:
    return {"type": ["array", "null"], "items": item}


def mapping_of(value: Json) -> Json:
    return ANY_MAPPING | {"additionalProperties": value}


def closed_mapping(loaders_keys: Collection[str], properties: Json) -> Json:
    """Gives the schema of a mapping that has no keys but the loader's."""
    if differing := set(loaders_keys) ^ set(properties):
        raise ValueError(f"The loader and tools/workspace_schema differ in these keys: {', '.join(sorted(differing))}")
    return ANY_MAPPING | {"properties": properties, "additionalProperties": False}


def needing(*alternatives: Collection[str]) -> Json:
    """Says that a mapping must have all the keys of at least one alternative."""
    demands = [{"required": list(keys)} for keys in alternatives]
    return {"type": "object"} | (demands[0] if len(demands) == 1 else {"anyOf": demands})
