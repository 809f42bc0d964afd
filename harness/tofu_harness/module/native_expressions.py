"""This module turns the parser's nodes into expressions and bodies."""

import json
import math
import re
import sys
import textwrap
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from tofu_harness.module.expressions import (
    Argument,
    Attribute,
    Body,
    Conditional,
    Expression,
    FunctionCall,
    Index,
    ListOf,
    Literal,
    Loop,
    Name,
    ObjectOf,
    Operation,
    Template,
)

_SPLAT_ITEM = "*"
_OPERATOR_NODES = ("unary_operation", "binary_operation")
_COMPUTED_TEMPLATE_PARTS = ("template_interpolation", "template_directive")
_WORD = re.compile(r"\w[\w-]*")
_ESCAPE = re.compile(r'\\(?:[nrt"\\]|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})')
_SHORT_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}


def text_of(node: Node) -> str:
    return (node.text or b"").decode()


def children(node: Node, *types: str) -> list[Node]:
    return [child for child in node.children if child.type in types]


def items_in(block: Node) -> list[Node]:
    """Returns the attributes and the blocks of a block or of a file."""
    return [item for body in children(block, "body") for item in children(body, "attribute", "block")]


def body_of(block: Node) -> Body:
    kind, *labels = [text_of(word).strip('"') for word in children(block, "identifier", "string_lit")] or [""]
    body = Body(kind, tuple(labels), line=block.start_point.row + 1)
    for item in items_in(block):
        if item.type == "block":
            body.blocks.append(body_of(item))
        else:
            value = _expression(children(item, "expression")[0])
            body.arguments[text_of(item.children[0])] = Argument(
                value, item.start_point.row + 1, item.end_point.row + 1
            )
    return body


def filters_in(node: Node) -> Iterator[tuple[Expression, Node]]:
    """Yields the collection of each `for` whose `if` tests the elements, with that condition."""
    unread = [node]
    while unread:
        node = unread.pop()
        unread += (child for child in node.named_children if b"if" in (child.text or b""))
        for condition in children(node, "for_cond"):
            loop = _loop(node)
            if not {loop.key_name, loop.value_name}.isdisjoint(_WORD.findall(text_of(condition))):
                yield loop.collection, children(condition, "expression")[0]


def _parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _expressions_in(node: Node) -> tuple[Expression, ...]:
    return tuple(map(_expression, children(node, "expression")))


def _expression(node: Node) -> Expression:
    match node.type:
        case "variable_expr":
            return Name(text_of(node))
        case "numeric_lit":
            return _number(text_of(node))
        case "bool_lit" | "null_lit":
            return Literal(json.loads(text_of(node)))
        case "string_lit":
            return Literal(_unescaped(text_of(node)[1:-1]))
        case "quoted_template" | "heredoc_template":
            return _template(node)
        case "function_call":
            arguments = [each for inner in children(node, "function_arguments") for each in _expressions_in(inner)]
            return FunctionCall(text_of(node.children[0]), tuple(arguments))
        case "conditional":
            return Conditional(*_expressions_in(node))
        case "tuple":
            return ListOf(_expressions_in(node))
        case "object":
            return ObjectOf(tuple(map(_entry, children(node, "object_elem"))))
        case "for_tuple_expr" | "for_object_expr":
            return _loop(node)
    if node.type in _OPERATOR_NODES:
        return _operation(node)
    return _with_its_steps(_parts(node))


def _number(text: str) -> Expression:
    """A number that is too large for a float, or hexadecimal, is left for tofu to work out or to refuse."""
    if "x" in text or math.isinf(float(text)):
        return FunctionCall("tonumber", (Literal(text),))
    return Literal(int(text) if text.isdecimal() else float(text))


def _with_its_steps(nodes: Sequence[Node]) -> Expression:
    """The grammar puts the `.b` and the `[0]` of `a.b[0]` beside the `a`."""
    first, *steps = nodes
    return _after(_expression(first), steps)


def _after(expression: Expression, steps: Sequence[Node]) -> Expression:
    for step in steps:
        inner = _parts(step)[0]
        if step.type == "get_attr":
            expression = Attribute(expression, text_of(inner))
        elif inner.type == "legacy_index":
            expression = Index(expression, _number(re.findall("[0-9]+", text_of(inner))[-1]))
        elif inner.type == "new_index":
            expression = Index(expression, _expressions_in(inner)[0])
        else:
            expression = _splat(expression, inner)
    return expression


def _splat(collection: Expression, splat: Node) -> Expression:
    """In the old form `a.*.b[0]`, the index is one into the result."""
    steps = _parts(splat)
    count = len(steps)
    if splat.type == "attr_splat":
        count = next((place for place, step in enumerate(steps) if text_of(step).startswith("[")), count)
    loop = Loop(None, _SPLAT_ITEM, collection, _after(Name(_SPLAT_ITEM), steps[:count]))
    return _after(loop, steps[count:])


def _operation(node: Node) -> Operation:
    operator = ""
    operands: list[list[Node]] = [[]]
    for child in node.children:
        if child.is_named and child.type != "comment":
            operands[-1].append(child)
        elif not child.is_named and child.type not in ("(", ")"):
            operator = child.type
            operands.append([])
    return Operation(operator, tuple(_with_its_steps(nodes) for nodes in operands if nodes))


def _entry(node: Node) -> tuple[Expression, Expression]:
    key, value = _expressions_in(node)
    if isinstance(key, Name) and not text_of(node).startswith("("):
        return Literal(key.name), value
    return key, value


def _loop(node: Node) -> Loop:
    (intro,) = children(node, "for_intro")
    *key, value = _expressions_in(node)
    conditions = [_expressions_in(each)[0] for each in children(node, "for_cond")]
    key_name, value_name = _names_in(intro)
    collection = _expressions_in(intro)[0]
    return Loop(key_name, value_name, collection, value, key[0] if key else None, conditions[0] if conditions else None)


def _names_in(intro: Node) -> tuple[str | None, str]:
    *key_name, value_name = map(text_of, children(intro, "identifier"))
    return (key_name[0] if key_name else None), value_name


def _template(node: Node) -> Expression:
    computed = children(node, *_COMPUTED_TEMPLATE_PARTS)
    if not computed:
        return Literal(_with_plain_signs(_heredoc_text(text_of(node))))
    parts = _template_parts(node)
    is_only_an_expression = len(parts) == 1 and computed[0].type == "template_interpolation"
    return parts[0] if is_only_an_expression else Template(parts)


def _heredoc_text(written: str) -> str:
    opening, *lines, _ = written.split("\n")
    text = "".join(f"{line}\n" for line in lines)
    return textwrap.dedent(text) if opening.startswith("<<-") else text


def _template_parts(node: Node) -> tuple[Expression, ...]:
    parts: list[Expression] = []
    for child in _parts(node):
        if child.type == "template_literal":
            parts.append(Literal(text_of(child)))
        elif child.type == "template_interpolation":
            parts += _expressions_in(child)
        elif child.type == "template_directive":
            parts.append(_directive(_parts(child)[0]))
    return tuple(parts)


def _directive(node: Node) -> Expression:
    intro = _parts(node)[0]
    inside = Template(_template_parts(node))
    if node.type == "template_if":
        return Conditional(_expressions_in(intro)[0], inside, Literal(""))
    key_name, value_name = _names_in(intro)
    return Loop(key_name, value_name, _expressions_in(intro)[0], inside)


def _with_plain_signs(written: str) -> str:
    """A doubled sign before a brace is text, and begins nothing computed."""
    return written.replace("$${", "${").replace("%%{", "%{")


def _unescaped(written: str) -> str:
    def character(escape: re.Match[str]) -> str:
        letter, digits = escape[0][1], escape[0][2:]
        return chr(min(int(digits, 16), sys.maxunicode)) if digits else _SHORT_ESCAPES[letter]

    return _ESCAPE.sub(character, _with_plain_signs(written))
