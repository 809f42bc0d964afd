"""This module parses YAML more strictly than PyYAML does.

Every scalar but null stays text, a repeated key is an error, and aliases cannot blow a small file up to a huge value.
"""

import re
from collections.abc import Hashable
from typing import Any

import yaml

from fake_databricks.core.documents import unique_keys

MAX_DEPTH = 64
MAX_VALUES = 200_000
_TAG = "tag:yaml.org,2002:"
_IMPLIED_TAGS = (f"{_TAG}null", f"{_TAG}merge")
# JSON has no date, bytes or set, so each is built as the nearest type that it has.
_STAND_IN_TYPES = {"timestamp": "str", "binary": "str", "set": "map"}


def _implicit_resolvers() -> dict[str, list[tuple[str, re.Pattern[str]]]]:
    """Gives PyYAML's rules for guessing a scalar's type, by first character, but for numbers, booleans and dates."""
    resolvers = {}
    for first_character, rules in yaml.CSafeLoader.yaml_implicit_resolvers.items():
        resolvers[first_character] = [(tag, pattern) for tag, pattern in rules if tag in _IMPLIED_TAGS]
    return resolvers


def _constructors() -> dict[Any, Any]:
    constructors = dict(yaml.CSafeLoader.yaml_constructors)
    for name, stand_in in _STAND_IN_TYPES.items():
        constructors[_TAG + name] = constructors[_TAG + stand_in]
    return constructors


class _TextLoader(yaml.CSafeLoader):
    yaml_implicit_resolvers = _implicit_resolvers()
    yaml_constructors = _constructors()

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (LookupError, AttributeError):  # PyYAML trusts a tag that is written out, such as !!bool.
            raise ValueError(f"line {node.start_mark.line + 1}: the value does not fit its tag, {node.tag}") from None

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        pairs = node.value if isinstance(node, yaml.MappingNode) else ()
        try:
            unique_keys([(key.value, None) for key, _ in pairs if isinstance(key, yaml.ScalarNode)])
        except ValueError as error:
            raise ValueError(f"line {node.start_mark.line + 1}: {error}") from None
        mapping = super().construct_mapping(node, deep)
        return {"null" if key is None else str(key): value for key, value in mapping.items()}


def parse(raw: bytes) -> object:
    """Gives the value of one YAML document. A ValueError says where a bad one is wrong."""
    try:
        _check_size(raw)
        return yaml.load(raw, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ValueError(f"line {line}: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        raise ValueError(f"byte {error.position}: {error.reason}; save the file as UTF-8") from None


def _check_size(raw: bytes) -> None:
    """Counts values as if aliases were written out, before anything is built."""
    count = 0
    size_by_anchor: dict[str | None, int] = {}
    open_collections: list[tuple[str | None, int]] = []  # Each has its anchor, and the count at its start.
    for event in yaml.parse(raw, _TextLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, count_at_start = open_collections.pop()
            size_by_anchor[anchor] = count - count_at_start

        if isinstance(event, yaml.AliasEvent):
            count += size_by_anchor.get(event.anchor, 1)
        else:
            count += 1

        if len(open_collections) > MAX_DEPTH:
            raise ValueError(f"nested more than {MAX_DEPTH} levels deep")
        if count > MAX_VALUES:
            raise ValueError(f"holds more than {MAX_VALUES} values")
