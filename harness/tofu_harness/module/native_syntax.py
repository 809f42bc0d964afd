"""This module reads and edits configuration files in HCL's native syntax."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import tree_sitter_hcl
from tree_sitter import Language, Node, Parser

from fake_databricks.core.errors import SetupError
from fake_databricks.core.masking import MASK, Masker
from tofu_harness.module.block import AttributeValue, Block, Written
from tofu_harness.module.expressions import Body, Expression
from tofu_harness.module.hcl_text import to_hcl
from tofu_harness.module.native_expressions import body_of, filters_in, items_in, text_of
from tofu_harness.module.nested_blocks import replacements_in

_HCL = Language(tree_sitter_hcl.language())
_WRAPPER_NODES = ("expression", "literal_value", "collection_value")
_NAMED_NODES = ("attribute", "block", "object_elem")
_LITERAL_NODES = ("string_lit", "numeric_lit", "bool_lit")
_STRAY_BYTE = re.compile("[\0\udc80-\udcff]")
"""This finds a NUL, and a byte that is not UTF-8 as `surrogateescape` decodes it."""
_EXPONENT = re.compile(rb"(?<=[0-9])[eE][+-]?(?=[0-9])")
_SHOWN_LINE_LENGTH = 120
_SUFFIXES_OF_CODE = (".tf", ".tofu", ".hcl")
_BLANK = ord(" ")


def parse_native(content: bytes, shown: Path) -> Block:
    content = content.removeprefix(codecs.BOM_UTF8)
    # The parser gets a question mark for each stray byte, so that every offset stays true.
    readable = _STRAY_BYTE.sub("?", content.decode(errors="surrogateescape")).encode()
    root = Parser(_HCL).parse(readable + b"\n").root_node
    if readable != content:
        _refuse_stray_bytes(root, content, readable, shown)
    if root.has_error:
        source = bytearray(_without_exponents(root, readable) + b"\n")
        root = Parser(_HCL).parse(source).root_node
        source[:-1] = readable  # The nodes take their text from here, so each number is again as it was written.
    if root.has_error:
        row = _innermost_error(root, len(readable.rstrip())).start_point.row
        line = (readable + b"\n\n").split(b"\n")[row].decode().strip()
        # Any line of a variables file may hold a secret.
        line = Masker().mask(line) if shown.suffix in _SUFFIXES_OF_CODE else MASK
        raise SetupError(f"{shown}:{row + 1}: broken HCL at or after: {line[:_SHOWN_LINE_LENGTH]}")
    return _NativeBlock(root, _Edits(bytearray(content), {}, []))


def parse_expression(text: str) -> Expression | None:
    """Returns None if the text is not one expression."""
    try:
        return parse_native(f"value = {text}\n".encode(errors="replace"), Path()).body().value("value")
    except SetupError:
        return None


def _refuse_stray_bytes(root: Node, content: bytes, readable: bytes, shown: Path) -> None:
    """Tofu accepts any byte in a comment, and only UTF-8 elsewhere."""
    for offset, byte in enumerate(content):
        if byte == readable[offset]:
            continue
        node = root.descendant_for_byte_range(offset, offset + 1)
        if not node or node.type != "comment":
            line_number = content.count(b"\n", 0, offset) + 1
            raise SetupError(f"{shown}:{line_number}: not UTF-8 text, which tofu needs")


def _without_exponents(root: Node, readable: bytes) -> bytes:
    """The grammar cannot read `1e3`, so it is given `103`, which is as long."""

    def as_digits(exponent: re.Match[bytes]) -> bytes:
        before = root.descendant_for_byte_range(exponent.start() - 1, exponent.start())
        is_in_a_number = before is not None and before.type == "numeric_lit"
        return b"0" * len(exponent[0]) if is_in_a_number else exponent[0]

    return _EXPONENT.sub(as_digits, readable)


def _innermost_error(node: Node, text_length: int) -> Node:
    """A closing quote or brace that is missing is missed only at the end, so the node that it belongs to is given."""
    while broken := next((child for child in node.children if child.has_error), None):
        if broken.start_byte >= text_length:
            break
        node = broken
    return node


def _value_of(node: Node) -> AttributeValue:
    while node.type in _WRAPPER_NODES and node.named_child_count == 1:
        node = node.named_children[0]
    if node.type == "object":
        entries = [child for child in node.named_children if child.type == "object_elem"]
        return {_key(entry): _value_of(entry.named_children[-1]) for entry in entries}
    if node.type == "identifier":
        return text_of(node)
    if node.type == "string_lit":
        try:
            return str(json.loads(text_of(node), strict=False))
        except ValueError:
            pass
    return "${" + text_of(node) + "}"


def _key(entry: Node) -> str:
    return text_of(entry.named_children[0]).strip('"')


def _entry_and_its_comma(node: Node, key: str) -> Iterator[Node]:
    for child in node.named_children:
        if child.type != "object_elem":
            yield from _entry_and_its_comma(child, key)
        elif _key(child) == key:
            yield child
            after = child.next_sibling
            while after and after.type == "comment":
                after = after.next_sibling
            if after and after.type == ",":
                yield after


def _written(node: Node, name: str) -> Written:
    literal = None
    if node.type in ("attribute", "object_elem"):
        literal = _literal(node.named_children[-1])
    return Written(name, node.start_point.row + 1, node.end_point.row + 1, literal, _written_parts(node))


def _literal(node: Node) -> str | None:
    while node.type in _WRAPPER_NODES and node.named_child_count == 1:
        node = node.named_children[0]
    return text_of(node).strip('"') if node.type in _LITERAL_NODES else None


def _written_parts(node: Node) -> list[Written]:
    """This needs no recursion for an expression, which may be nested very deeply."""
    parts = []
    unread = node.named_children[::-1]
    while unread:
        child = unread.pop()
        if child.type not in _NAMED_NODES:
            unread += child.named_children[::-1]
        elif child.type == "block" and _key(child) == "content":
            parts += _written_parts(child)
        elif child.type == "block" and _key(child) == "dynamic":
            parts.append(_written(child, text_of(child.named_children[1]).strip('"')))
        else:
            parts.append(_written(child, _key(child)))
    return parts


class _Edits(NamedTuple):
    """All the blocks of a file share these. No edit moves a byte, so that the nodes' offsets stay true."""

    content: bytearray
    replacements: dict[tuple[int, int], str]
    """These texts go by the spans that they replace."""
    blanked: list[range]


class _NativeBlock(Block):
    def __init__(self, node: Node, edits: _Edits) -> None:
        self._node = node
        self._edits = edits
        self._content, self._replacements, self._blanked = edits
        self._all_items = items_in(node)
        after_the_kind = node.children[1:]
        self.labels = tuple(
            str(_value_of(part)) for part in after_the_kind if part.type in ("identifier", "string_lit")
        )

    @property
    def _items(self) -> list[Node]:
        """What has been taken out is no longer there."""
        return [item for item in self._all_items if self._content[item.start_byte] != _BLANK]

    def _named(self, name: str) -> list[Node]:
        return [item for item in self._items if _key(item) == name]

    def blocks(self, kind: str, labels: int = 0) -> list[Block]:
        found = (_NativeBlock(item, self._edits) for item in self._named(kind) if item.type == "block")
        return [block for block in found if len(block.labels) == labels]

    def names(self) -> list[str]:
        return list(dict.fromkeys(_key(item) for item in self._items))

    def value(self, name: str) -> AttributeValue | None:
        for item in self._named(name):
            if item.type == "attribute":
                return _value_of(item.named_children[-1])
        return None

    def text(self) -> str:
        return text_of(self._node)

    def written(self) -> Written:
        return _written(self._node, ".".join(self.labels))

    def body(self) -> Body:
        return body_of(self._node)

    def nested_blocks_to_arguments(self) -> None:
        for start, end, text in replacements_in(self._node):
            self._replacements[start, end] = text

    def let_filters_pass(self, is_invented: Callable[[Expression], bool]) -> None:
        for collection, condition in filters_in(self._node):
            if is_invented(collection):
                # With `|| true`, tofu would drop an error in the condition.
                self._insert(condition.start_byte, "[(")
                self._insert(condition.end_byte, "), true][1]")

    def remove(self, name: str, key: str | None = None) -> None:
        for item in self._named(name):
            if key is None:
                self._blank(item)
                continue
            for node in _entry_and_its_comma(item, key):
                self._blank(node)

    def rename_and_tag(self, name: str, prefix: str, tag: str) -> None:
        for item in self._named(name):
            if item.type != "attribute":
                self._blank(item)
                continue
            value = item.named_children[-1]
            is_heredoc = text_of(value).startswith("<<")
            self._insert(item.start_byte, prefix)
            self._insert(value.start_byte, f'["{tag}", ')
            self._insert(value.end_byte, "\n]" if is_heredoc else "]")

    def _insert(self, offset: int, text: str) -> None:
        self._replacements[offset, offset] = text

    def erase(self) -> None:
        self._blank(self._node)

    def _blank(self, node: Node) -> None:
        """Every other line stays where it was, so tofu's messages still point at the user's file."""
        self._blanked.append(range(node.start_byte, node.end_byte + 1))
        span = slice(node.start_byte, node.end_byte)
        self._content[span] = re.sub(rb"[^\r\n]", b" ", self._content[span])

    def add_local_backend(self, state_path: Path) -> None:
        quoted = to_hcl(str(state_path))
        self._content += f'\nterraform {{\n  backend "local" {{\n    path = {quoted}\n  }}\n}}\n'.encode()

    def file_content(self) -> bytes:
        pieces: list[bytes | bytearray] = []
        done = 0
        for (start, end), text in sorted(self._replacements.items()):
            is_in_what_was_taken_out = any(start in span for span in self._blanked)
            if start >= done and not is_in_what_was_taken_out:
                pieces += [self._content[done:start], text.encode()]
                done = end
        return b"".join([*pieces, self._content[done:]])
