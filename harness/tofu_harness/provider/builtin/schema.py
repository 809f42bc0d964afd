"""This module describes a type's attributes: it joins their recorded schema with the rules that it does not show."""

import fnmatch
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, Protocol, TypedDict, Unpack

from fake_databricks.core.json_objects import Json

SCHEMAS_FILE = Path(__file__).with_name("schemas.json")

NodeKind = Literal["string", "number", "bool", "list", "set", "map", "object", "block_list", "block_set"]
"""An `object` is a nested attribute, a block that cannot be repeated, or the resource itself."""

_PRIMITIVE_ZEROS: Mapping[NodeKind, object] = {"string": "", "number": 0, "bool": False}
_KINDS_BY_NESTING_MODE: Mapping[str, NodeKind] = {"list": "block_list", "set": "block_set", "single": "object"}


class Comparison(Protocol):
    """A comparison says whether the state's value may stand for the configured one, which is None if it is unset."""

    def __call__(self, old: Any, new: Any, /) -> bool: ...


class ValueCheck(Protocol):
    """A value check returns what is wrong with a configured value, or None if nothing is."""

    def __call__(self, value: Any, /) -> str | None: ...


@dataclass
class SchemaNode:
    """A schema node describes one attribute or block, and how the official provider treats it."""

    # These come from the recorded schema.
    name: str
    kind: NodeKind
    children: dict[str, "SchemaNode"] = field(default_factory=dict)
    required: bool = False
    optional: bool = True
    computed: bool = False
    """The service chooses a value if the configuration has none. A rule says so for a block."""
    is_single_block: bool = False
    """It is a list of at most one block, which the API has as an object."""
    deprecated: bool = False

    # These come from rules.
    default: object = None
    forces_replacement: bool = False
    is_same: Comparison | None = None
    kept_when_unset: bool = False
    """Leaving it out of the configuration keeps what the state has."""
    api_name: str | None = None
    """The API's name for it, if that differs from the schema's."""
    always_sent: bool = False
    """A request has it even when its value is zero."""
    local_only: bool = False
    """The API knows nothing of it."""
    choices: tuple[str, ...] = ()
    conflicts_with: tuple[str, ...] = ()
    """These attributes of the same block cannot be set together with it. Its own name may be among them."""
    check: ValueCheck | None = None
    unsupported: bool = False
    """The official provider does something with it that we do not."""

    @property
    def is_primitive(self) -> bool:
        return self.kind in _PRIMITIVE_ZEROS

    @property
    def holds_blocks(self) -> bool:
        return self.kind in ("block_list", "block_set")

    @property
    def name_in_api(self) -> str:
        return self.api_name or self.name

    @property
    def zero(self) -> Any:
        """Go's zero value for its kind, which the official provider uses in place of null."""
        if self.kind in _PRIMITIVE_ZEROS:
            return _PRIMITIVE_ZEROS[self.kind]
        if self.kind == "map":
            return {}
        if self.kind == "object":
            return None
        return []


class NodeSettings(TypedDict, total=False):
    """These are the fields of `SchemaNode` that a rule can set."""

    computed: bool
    default: object
    forces_replacement: bool
    is_same: Comparison
    kept_when_unset: bool
    api_name: str
    always_sent: bool
    local_only: bool
    choices: tuple[str, ...]
    conflicts_with: tuple[str, ...]
    check: ValueCheck
    unsupported: bool


class SchemaRule:
    """A schema rule sets fields on each node whose dotted path, such as `task.run_if`, matches one of its patterns.

    In a pattern, `*` matches any text, dots included. Where two rules set the same field, the later one wins.
    """

    def __init__(self, *patterns: str, **settings: Unpack[NodeSettings]) -> None:
        self.settings = settings
        self._exact_paths = {pattern for pattern in patterns if "*" not in pattern}
        self._wildcards = [pattern for pattern in patterns if "*" in pattern]

    def paths_among(self, paths: Collection[str]) -> set[str]:
        wildcard_matches = (path for pattern in self._wildcards for path in fnmatch.filter(paths, pattern))
        return self._exact_paths.intersection(paths).union(wildcard_matches)


SchemaRules = Sequence[SchemaRule]


@cache
def recorded_schemas() -> Json:
    """Return the official provider's schemas, in the form that `tofu providers schema -json` prints."""
    schemas: Json = json.loads(SCHEMAS_FILE.read_bytes())
    return schemas


def build_tree(block: Json, rules: SchemaRules) -> SchemaNode:
    """Return the root node of a type, given the `block` of its recorded schema."""
    root = SchemaNode("", "object", _read_children(block))
    parents = dict(_parents_by_path(root, prefix=""))
    for rule in rules:
        for path in rule.paths_among(parents):
            siblings = parents[path].children
            name = path.rpartition(".")[2]
            siblings[name] = replace(siblings[name], **rule.settings)
    return root


def _read_children(block: Json) -> dict[str, SchemaNode]:
    children = {}
    for name, attribute in block.get("attributes", {}).items():
        children[name] = SchemaNode(
            name,
            _attribute_kind(attribute),
            _read_children(attribute.get("nested_type", {})),
            required=attribute.get("required", False),
            optional=attribute.get("optional", False),
            computed=attribute.get("computed", False),
            deprecated=attribute.get("deprecated", False),
        )
    for name, block_type in block.get("block_types", {}).items():
        children[name] = SchemaNode(
            name,
            _KINDS_BY_NESTING_MODE[block_type["nesting_mode"]],
            _read_children(block_type["block"]),
            is_single_block=block_type.get("max_items") == 1,
            deprecated=block_type["block"].get("deprecated", False),
        )
    return children


def _attribute_kind(attribute: Json) -> NodeKind:
    """A type is recorded as `"string"` or as `["list", "string"]`. A nested attribute has none."""
    recorded_type = attribute.get("type", "object")
    kind: NodeKind = recorded_type[0] if isinstance(recorded_type, list) else recorded_type
    return kind


def _parents_by_path(parent: SchemaNode, prefix: str) -> Iterator[tuple[str, SchemaNode]]:
    for name, child in parent.children.items():
        yield prefix + name, parent
        yield from _parents_by_path(child, prefix=f"{prefix}{name}.")
