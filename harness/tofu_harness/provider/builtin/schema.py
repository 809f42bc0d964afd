"""A resource's structure, from the recorded schemas, joined with the rules that a schema does not show."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from fake_databricks.core.json_objects import Json

SCHEMAS_FILE = Path(__file__).with_name("schemas.json")
_ZEROS = {"string": "", "number": 0, "bool": False}

Rules = Mapping[str, Mapping[str, Any]]
"""Fields of `Node`, by a pattern of dotted paths. Patterns may be joined by spaces."""


@cache
def recorded_schemas() -> Json:
    schemas: Json = json.loads(SCHEMAS_FILE.read_bytes())
    return schemas


@dataclass
class Node:
    name: str
    kind: str
    """A primitive's type; `list`, `set` or `map`; or for blocks `blocks`, `block_set` or `object`."""
    children: dict[str, "Node"] = field(default_factory=dict)
    required: bool = False
    optional: bool = True
    single: bool = False
    """A list of at most one block, which the API has as an object."""

    computed: bool = False
    default: Any = None
    replaces: bool = False
    same: Callable[[Any, Any], bool] | None = None
    """Whether the state's value may stand for the configured one, which is None if there is none."""
    keeps: bool = False
    """Leaving it out of the configuration keeps what the state has."""
    api_name: str | None = None
    always_sent: bool = False
    local: bool = False
    """The API knows nothing of it."""
    choices: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    check: Callable[[Any], str | None] | None = None
    refused: bool = False
    """The official provider does something with it that we do not."""

    @property
    def is_primitive(self) -> bool:
        return self.kind in _ZEROS

    @property
    def is_blocks(self) -> bool:
        return self.kind in ("blocks", "block_set")

    @property
    def zero(self) -> Any:
        return _ZEROS.get(self.kind, {} if self.kind == "map" else None if self.kind == "object" else [])


def build(block: Json, rules: Rules) -> Node:
    patterns = [(pattern, rule) for joined, rule in rules.items() for pattern in joined.split()]
    root = Node("", "object", _children(block))
    nodes = list(root.children.items())
    for path, node in nodes:
        for pattern, rule in patterns:
            if path == pattern or ("*" in pattern and fnmatchcase(path, pattern)):
                vars(node).update(rule)
        nodes.extend((f"{path}.{name}", child) for name, child in node.children.items())
    return root


def _children(block: Json) -> dict[str, Node]:
    children = {}
    for name, attribute in block.get("attributes", {}).items():
        kind = attribute.get("type", "object")
        flags = {flag: attribute.get(flag, False) for flag in ("required", "optional", "computed")}
        children[name] = Node(
            name, kind if isinstance(kind, str) else kind[0], _children(attribute.get("nested_type", {})), **flags
        )
    for name, nested in block.get("block_types", {}).items():
        kind = {"list": "blocks", "set": "block_set", "single": "object"}[nested["nesting_mode"]]
        children[name] = Node(name, kind, _children(nested["block"]), single=nested.get("max_items") == 1)
    return children
