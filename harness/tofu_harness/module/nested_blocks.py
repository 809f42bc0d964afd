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
_DYNAMIC_ARGUMENTS = frozenset({"for_each", "iterator", "labels"})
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


def replacements_in(resource: Node) -> Iterator[Replacement]:
    """A block with a mistake in its form is left as it is, for tofu to refuse."""
    blocks = [item for item in items_in(resource) if item.type == "block" and _name_of(item) not in META_BLOCKS]
    return _as_arguments([block for block in blocks if _is_well_formed(block)])


def _name_of(item: Node) -> str:
    return text_of(item.children[0])


def _labels_of(block: Node) -> list[str]:
    return [text_of(word).strip('"') for word in children(block, "identifier", "string_lit")[1:]]


def _is_well_formed(block: Node) -> bool:
    arguments = [_name_of(item) for item in items_in(block) if item.type == "attribute"]
    blocks = [item for item in items_in(block) if item.type == "block"]
    if len(set(arguments)) < len(arguments):
        return False
    if _name_of(block) == "dynamic":
        has_its_arguments = "for_each" in arguments and _DYNAMIC_ARGUMENTS.issuperset(arguments)
        has_one_content = [_name_of(inner) for inner in blocks] == ["content"]
        if len(_labels_of(block)) != 1 or not has_its_arguments or not has_one_content:
            return False
    return all(map(_is_well_formed, blocks))


def _as_arguments(blocks: list[Node]) -> Iterator[Replacement]:
    numbers: Counter[str] = Counter()
    for block in blocks:
        is_dynamic = _name_of(block) == "dynamic"
        kind = _labels_of(block)[0] if is_dynamic else _name_of(block)
        name = argument_name(kind, numbers[kind])
        numbers[kind] += 1
        yield from _dynamic(block, kind, name) if is_dynamic else _plain(block, name)


def _as_an_object(block: Node) -> Iterator[Replacement]:
    for item in items_in(block):
        if item.type == "attribute" and _name_of(item) == "for":  # It would begin a loop.
            yield Replacement(item.start_byte, item.children[0].end_byte, '"for"')
    yield from _as_arguments([item for item in items_in(block) if item.type == "block"])


def _plain(block: Node, name: str) -> Iterator[Replacement]:
    yield Replacement(block.start_byte, _opening(block).start_byte, f"{name} = [")
    yield from _as_an_object(block)
    yield Replacement(block.end_byte, block.end_byte, "]")


def _dynamic(block: Node, kind: str, name: str) -> Iterator[Replacement]:
    """A `for_each` that comes after the content moves up, to the block's first line."""
    items = {_name_of(item): item for item in items_in(block)}
    content = items["content"]
    iterator = text_of(items["iterator"].children[-1]) if "iterator" in items else kind
    collection = children(items["for_each"], "expression")[0]
    opening = _opening(content)

    head = f"{name} = [for {iterator} in [for key, value in ("
    if collection.start_byte < opening.start_byte:
        head += "\n" * (collection.start_point.row - block.start_point.row)
    head += text_of(collection)
    head += "\n" * (opening.start_point.row - block.start_point.row - head.count("\n"))
    head += ") : { key = key, value = value }] : "
    lines_left = block.end_point.row - block.start_point.row - head.count("\n") - text_of(content).count("\n")
    yield Replacement(block.start_byte, opening.start_byte, head)
    yield from _as_an_object(content)
    yield Replacement(content.end_byte, block.end_byte, "\n" * lines_left + "]")


def _opening(block: Node) -> Node:
    return children(block, "block_start")[0]
