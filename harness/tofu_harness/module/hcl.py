"""Just enough of a configuration file, native or JSON, to inspect it and take things out of it."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tree_sitter_hcl
from tree_sitter import Language, Node, Parser

from fake_databricks.core.documents import unique_keys
from fake_databricks.core.errors import SetupError

_HCL = Language(tree_sitter_hcl.language())


class Block(ABC):
    labels: tuple[str, ...]

    @abstractmethod
    def blocks(self, kind: str, labels: int = 0) -> list["Block"]:
        """The nested blocks of one kind. JSON does not show how many labels a kind has, so the caller says."""

    @abstractmethod
    def names(self) -> list[str]:
        """The names of its attributes, and the kinds of its blocks."""

    @abstractmethod
    def value(self, name: str) -> str | dict[str, Any] | None:
        """An attribute as text, or an object of such. An expression that is not a plain string is given as `${...}`."""

    @abstractmethod
    def remove(self, name: str, key: str | None = None) -> None:
        """Takes out an attribute or all blocks of a kind; with `key`, one entry of an object attribute."""

    @abstractmethod
    def erase(self) -> None:
        """Takes this block out of its file."""

    @abstractmethod
    def file_content(self) -> bytes:
        """The whole file, as edited so far."""


def parse(path: Path, shown: Path) -> Block:
    """`shown` is the user's own path to the file."""
    content = path.read_bytes()
    if path.suffix == ".json":
        try:
            document = json.loads(content, object_pairs_hook=_json_object)
        except (ValueError, RecursionError) as error:
            raise SetupError(f"{shown}: broken JSON: {error}") from None
        if not isinstance(document, dict):
            raise SetupError(f"{shown}: must hold one JSON object")
        return _JsonBlock(document, (), document)
    try:
        content = content.decode("utf-8-sig").encode()
    except UnicodeDecodeError:
        raise SetupError(f"{shown}: not UTF-8 text, which tofu needs") from None
    node = Parser(_HCL).parse(content + b"\n").root_node
    if node.has_error:
        while broken := next((child for child in node.children if child.has_error), None):
            node = broken
        line = (content + b"\n\n").split(b"\n")[node.start_point.row].decode().strip()
        raise SetupError(f"{shown}:{node.start_point.row + 1}: broken HCL at or after: {line[:120]}")
    return _NativeBlock(node, bytearray(content))


def _text(node: Node) -> str:
    return (node.text or b"").decode()


def _literal(node: Node) -> str | dict[str, Any]:
    while node.type in ("expression", "literal_value", "collection_value") and node.named_child_count == 1:
        node = node.named_children[0]
    if node.type == "object":
        return {
            _key(entry): _literal(entry.named_children[-1])
            for entry in node.named_children
            if entry.type == "object_elem"
        }
    if node.type == "string_lit":
        try:
            return str(json.loads(_text(node), strict=False))
        except ValueError:
            pass
    return _text(node) if node.type == "identifier" else "${" + _text(node) + "}"


def _key(entry: Node) -> str:
    return _text(entry.named_children[0]).strip('"')


class _NativeBlock(Block):
    def __init__(self, node: Node, content: bytearray) -> None:
        self._node = node
        self._content = content
        self._items = [
            item
            for body in node.children
            if body.type == "body"
            for item in body.children
            if item.type in ("attribute", "block")
        ]
        self.labels = tuple(
            str(_literal(part)) for part in node.children[1:] if part.type in ("identifier", "string_lit")
        )

    def _named(self, name: str) -> list[Node]:
        return [item for item in self._items if _key(item) == name]

    def blocks(self, kind: str, labels: int = 0) -> list[Block]:
        found = (_NativeBlock(item, self._content) for item in self._named(kind) if item.type == "block")
        return [block for block in found if len(block.labels) == labels]

    def names(self) -> list[str]:
        return list(dict.fromkeys(map(_key, self._items)))

    def value(self, name: str) -> str | dict[str, Any] | None:
        return next((_literal(item.named_children[-1]) for item in self._named(name) if item.type == "attribute"), None)

    def remove(self, name: str, key: str | None = None) -> None:
        for item in self._named(name):
            for node in [item] if key is None else _entry_and_comma(item, key):
                self._blank(node)

    def erase(self) -> None:
        self._blank(self._node)

    def _blank(self, node: Node) -> None:
        """Every other line stays where it was, so tofu's messages still point at the user's file."""
        span = slice(node.start_byte, node.end_byte)
        self._content[span] = bytes(byte if byte in b"\r\n" else 32 for byte in self._content[span])

    def file_content(self) -> bytes:
        return bytes(self._content)


def _entry_and_comma(node: Node, key: str) -> Iterator[Node]:
    for child in node.named_children:
        if child.type != "object_elem":
            yield from _entry_and_comma(child, key)
        elif _key(child) == key:
            yield child
            after = child.next_sibling
            while after and after.type == "comment":
                after = after.next_sibling
            if after and after.type == ",":
                yield after


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    unique_keys([pair for pair in pairs if pair[0] != "//"])
    return dict(pairs)


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


class _JsonBlock(Block):
    def __init__(self, body: dict[str, Any], labels: tuple[str, ...], document: object) -> None:
        self._body = body
        self._document = document
        self.labels = labels

    def blocks(self, kind: str, labels: int = 0) -> list[Block]:
        found: list[tuple[tuple[str, ...], dict[str, Any]]] = [((), body) for body in _objects(self._body.get(kind))]
        for _ in range(labels):
            found = [((*path, key), body) for path, level in found for key in level for body in _objects(level[key])]
        return [_JsonBlock(body, path, self._document) for path, body in found]

    def names(self) -> list[str]:
        return [name for name in self._body if name != "//"]

    def value(self, name: str) -> str | dict[str, Any] | None:
        value = self._body.get(name)
        return value if isinstance(value, str | dict | None) else "${" + json.dumps(value) + "}"

    def remove(self, name: str, key: str | None = None) -> None:
        for holder in [self._body] if key is None else _objects(self._body.get(name)):
            holder.pop(key or name, None)

    def erase(self) -> None:
        self._body.clear()

    def file_content(self) -> bytes:
        return json.dumps(self._document, indent=2).encode()
