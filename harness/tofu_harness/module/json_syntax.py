"""This module reads and edits configuration files in tofu's JSON syntax."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fake_databricks.core.documents import unique_keys
from fake_databricks.core.errors import SetupError
from fake_databricks.core.json_objects import Json
from tofu_harness.module.block import AttributeValue, Block, Written
from tofu_harness.module.expressions import Argument, Body, Expression, ListOf, Literal, ObjectOf
from tofu_harness.module.json_lines import JsonLines
from tofu_harness.module.native_syntax import parse_expression

_COMMENT_KEY = "//"
_END_OF_TEXT = "END_OF_A_JSON_STRING"
_COMPUTED_PART = re.compile(r"(?<!\$)\$\{|(?<!%)%\{")


def parse_json(content: bytes, shown: Path) -> Block:
    text = content.decode(json.detect_encoding(content), errors="replace")  # Tofu replaces stray bytes too.
    try:
        document = json.loads(text, object_pairs_hook=_object_without_repeats)
    except (ValueError, RecursionError) as error:
        raise SetupError(f"{shown}: broken JSON: {error}") from None
    if not isinstance(document, dict):
        raise SetupError(f"{shown}: must hold one JSON object")
    return _JsonBlock(document, (), document, JsonLines(text), ())


def _object_without_repeats(pairs: list[tuple[str, Any]]) -> Json:
    unique_keys([(key, value) for key, value in pairs if key != _COMMENT_KEY])
    return dict(pairs)


def _objects_in(value: object) -> list[Json]:
    """Wherever the syntax takes an object, it also takes a list of them."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, dict)]


def _expression(value: Any) -> Expression:
    if isinstance(value, dict):
        return ObjectOf(tuple((_expression(key), _expression(inner)) for key, inner in value.items()))
    if isinstance(value, list):
        return ListOf(tuple(map(_expression, value)))
    if isinstance(value, str) and _COMPUTED_PART.search(value):
        return parse_expression(f"<<{_END_OF_TEXT}\n{value}\n{_END_OF_TEXT}") or Literal(value)
    return Literal(value)


def _remove_dynamic_blocks(body: Json) -> None:
    repeated = (block for labelled in _objects_in(body.get("dynamic")) for block in labelled.values())
    if any("for_each" in each for block in repeated for each in _objects_in(block)):
        del body["dynamic"]
    for value in body.values():
        for inner in _objects_in(value):
            _remove_dynamic_blocks(inner)


class _JsonBlock(Block):
    def __init__(
        self, body: Json, labels: tuple[str, ...], document: Json, lines: JsonLines, keys: tuple[str, ...]
    ) -> None:
        """`keys` lead from the top of the document to `body`."""
        self._lines = lines
        self._keys = keys
        self._body = body
        self._document = document
        self.labels = labels

    def blocks(self, kind: str, labels: int = 0) -> list[Block]:
        found = [self._inner(body, kind, ()) for body in _objects_in(self._body.get(kind))]
        for _ in range(labels):
            found = [inner for block in found for inner in block._one_label_deeper()]
        return list(found)

    def _one_label_deeper(self) -> list["_JsonBlock"]:
        return [
            self._inner(body, label, (*self.labels, label))
            for label, value in self._body.items()
            for body in _objects_in(value)
        ]

    def _inner(self, body: Json, key: str, labels: tuple[str, ...]) -> "_JsonBlock":
        return _JsonBlock(body, labels, self._document, self._lines, (*self._keys, key))

    def names(self) -> list[str]:
        return [name for name in self._body if name != _COMMENT_KEY]

    def value(self, name: str) -> AttributeValue | None:
        value = self._body.get(name)
        if isinstance(value, str | dict | None):
            return value
        return "${" + json.dumps(value) + "}"

    def text(self) -> str:
        return json.dumps(self._body)

    def written(self) -> Written | None:
        return self._lines.at(self._keys)

    def line_as_written(self, line: int) -> int | None:
        return self._lines.line_of(JsonLines(self.file_content().decode()).way_to(line))

    def templates_on(self, line: int) -> list[Expression]:
        return [_expression(text) for text in self._lines.templates_on(line)]

    def body(self) -> Body:
        kind = self._keys[-1 - len(self.labels)] if self._keys else ""
        return Body(kind, self.labels, {name: Argument(_expression(self._body[name])) for name in self.names()})

    def nested_blocks_to_arguments(self) -> None:
        """In JSON they look like arguments already, and only the repeated ones cannot be kept."""
        _remove_dynamic_blocks(self._body)

    def let_filters_pass(self, is_invented: Callable[[Expression], bool]) -> None:
        return

    def remove(self, name: str, key: str | None = None) -> None:
        if key is None:
            self._body.pop(name, None)
            return
        for attribute in _objects_in(self._body.get(name)):
            attribute.pop(key, None)

    def rename_and_tag(self, name: str, prefix: str, tag: str) -> None:
        self._body[prefix + name] = [tag, self._body.pop(name)]

    def erase(self) -> None:
        self._body.clear()

    def add_local_backend(self, state_path: Path) -> None:
        settings = _objects_in(self._document.get("terraform"))
        self._document["terraform"] = [*settings, {"backend": {"local": {"path": str(state_path)}}}]

    def file_content(self) -> bytes:
        return json.dumps(self._document, indent=2).encode()
