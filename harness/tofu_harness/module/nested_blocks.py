"""This module rewrites a resource's nested blocks as arguments, and keeps every line where it was.

The stand-in knows no schema, so it takes each argument as being of any type. Tofu crashes on a list of blocks that hold
such arguments. So the second `rule {` of a resource becomes `rule__1 = [{`, and a `dynamic` block becomes a `for`.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from tofu_harness.module.native_expressions import children, items_in, text_of

META_BLOCKS = ("lifecycle", "provisioner", "connection")
"""These are tofu's own."""
_NUMBERED = re.compile(r"(?P<kind>.+)__(?P<number>[0-9]+)")


class Replacement(NamedTuple):
    """A replacement is a text for a span of a file's bytes."""

    start: int
    end: int
    text: str


def argument_name(kind: str, number: int) -> str:
    return f"{kind}__{number}"


def block_behind(name: str) -> tuple[str, int] | None:
    """Returns the kind and the number of the block that an argument stands for, if it stands for one."""
    match = _NUMBERED.fullmatch(name)
    return (match["kind"], int(match["number"])) if match else None


def replacements_in(block: Node, *, is_resource: bool = True) -> Iterator[Replacement]:
    numbers: Counter[str] = Counter()
    for item in items_in(block):
        if item.type != "block":
            if not is_resource and text_of(item.children[0]) == "for":  # It would begin a loop.
                yield Replacement(item.start_byte, item.children[0].end_byte, '"for"')
            continue
        kind, *labels = (text_of(word).strip('"') for word in children(item, "identifier", "string_lit"))
        if is_resource and kind in META_BLOCKS:
            continue
        is_dynamic = kind == "dynamic" and len(labels) == 1
        kind = labels[0] if is_dynamic else kind
        name = argument_name(kind, numbers[kind])
        numbers[kind] += 1
        yield from _dynamic(item, kind, name) if is_dynamic else _plain(item, name)


def _plain(block: Node, name: str) -> Iterator[Replacement]:
    yield Replacement(block.start_byte, _opening(block).start_byte, f"{name} = [")
    yield from replacements_in(block, is_resource=False)
    yield Replacement(block.end_byte, block.end_byte, "]")


def _dynamic(block: Node, kind: str, name: str) -> Iterator[Replacement]:
    """A block that lacks one of its parts is left for tofu to refuse."""
    items = {text_of(item.children[0]): item for item in items_in(block)}
    content = items.get("content")
    if not content or content.type != "block" or "for_each" not in items or items["for_each"].type != "attribute":
        return
    iterator = text_of(items["iterator"].children[-1]) if "iterator" in items else kind
    collection = children(items["for_each"], "expression")[0]
    opening = _opening(content)

    comes_first = collection.start_byte < opening.start_byte
    head = f"{name} = [for {iterator} in [for key, value in ("
    head += "\n" * (collection.start_point.row - block.start_point.row) * comes_first
    head += text_of(collection)
    head += "\n" * (opening.start_point.row - block.start_point.row - head.count("\n"))
    head += ") : { key = key, value = value }] : "
    lines_left = block.end_point.row - block.start_point.row - head.count("\n") - text_of(content).count("\n")
    yield Replacement(block.start_byte, opening.start_byte, head)
    yield from replacements_in(content, is_resource=False)
    yield Replacement(content.end_byte, block.end_byte, "\n" * lines_left + "]")


def _opening(block: Node) -> Node:
    return children(block, "block_start")[0]
