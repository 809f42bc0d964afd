"""YAML in which every scalar but null is text, a repeated key is an error, and aliases cannot explode."""

from collections.abc import Hashable
from typing import Any

import yaml

from fake_databricks.core.documents import unique_keys

MAX_DEPTH = 64
MAX_VALUES = 200_000
_TAG = "tag:yaml.org,2002:"
_KEPT_TAGS = (f"{_TAG}null", f"{_TAG}merge")


class _TextLoader(yaml.CSafeLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag in _KEPT_TAGS]
        for first, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }

    # JSON has no date, bytes or set.
    yaml_constructors = yaml.CSafeLoader.yaml_constructors | {
        f"{_TAG}{tag}": yaml.CSafeLoader.yaml_constructors[f"{_TAG}{plain}"]
        for tag, plain in (("timestamp", "str"), ("binary", "str"), ("set", "map"))
    }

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
    try:
        _check_size(raw)
        return yaml.load(raw, _TextLoader)
    except yaml.MarkedYAMLError as error:
        raise ValueError(f"line {error.problem_mark.line + 1 if error.problem_mark else 1}: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        raise ValueError(f"byte {error.position}: {error.reason}; save the file as UTF-8") from None


def _check_size(raw: bytes) -> None:
    """Counts values as if aliases were written out, before anything is built."""
    values = 0
    anchored: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(raw, _TextLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            anchored[anchor] = values - before
        values += anchored.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > MAX_DEPTH:
            raise ValueError(f"nested more than {MAX_DEPTH} levels deep")
        if values > MAX_VALUES:
            raise ValueError(f"holds more than {MAX_VALUES} values")
