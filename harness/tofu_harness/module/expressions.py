"""This module holds HCL's expressions and block bodies as plain values, whichever syntax they were written in."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Literal:
    value: str | int | float | bool | None


@dataclass(frozen=True)
class Template:
    """A template is a text with something computed in it."""

    parts: tuple["Expression", ...]


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Attribute:
    of: "Expression"
    name: str


@dataclass(frozen=True)
class Index:
    of: "Expression"
    key: "Expression"


@dataclass(frozen=True)
class FunctionCall:
    name: str
    arguments: tuple["Expression", ...]


@dataclass(frozen=True)
class Operation:
    operator: str
    operands: tuple["Expression", ...]


@dataclass(frozen=True)
class Conditional:
    condition: "Expression"
    if_true: "Expression"
    if_false: "Expression"


@dataclass(frozen=True)
class ListOf:
    items: tuple["Expression", ...]


@dataclass(frozen=True)
class ObjectOf:
    entries: tuple[tuple["Expression", "Expression"], ...]


@dataclass(frozen=True)
class Loop:
    """A loop is a `for` expression, a template's `for`, or a splat."""

    key_name: str | None
    value_name: str
    collection: "Expression"
    value: "Expression"
    key: "Expression | None" = None
    """Only a loop that makes an object has this."""
    condition: "Expression | None" = None


Expression = (
    Literal | Template | Name | Attribute | Index | FunctionCall | Operation | Conditional | ListOf | ObjectOf | Loop
)


@dataclass(frozen=True)
class Argument:
    value: Expression
    line: int = 0
    """The lines are 0 in a JSON file."""
    last_line: int = 0


@dataclass(frozen=True)
class Body:
    """A body is all that a block says. In JSON, a nested block cannot be told from an argument, and counts as one."""

    kind: str
    labels: tuple[str, ...]
    arguments: dict[str, Argument] = field(default_factory=dict)
    blocks: list["Body"] = field(default_factory=list)
    line: int = 0

    def value(self, name: str) -> Expression | None:
        return self.arguments[name].value if name in self.arguments else None

    def nested(self, kind: str) -> list["Body"]:
        """Returns the blocks of one kind, also if they are written in JSON."""
        written = self.value(kind)
        objects = written.items if isinstance(written, ListOf) else (written,)
        from_json = [_as_body(kind, each) for each in objects if isinstance(each, ObjectOf)]
        return [block for block in self.blocks if block.kind == kind] + from_json

    def all_arguments(self) -> Iterator[Argument]:
        yield from self.arguments.values()
        for block in self.blocks:
            yield from block.all_arguments()


def _as_body(kind: str, written: ObjectOf) -> Body:
    arguments = {str(key.value): Argument(value) for key, value in written.entries if isinstance(key, Literal)}
    return Body(kind, (), arguments)


class NotConstant(Exception):
    """Only tofu can work the expression out."""


def constant(expression: Expression, locals_: Mapping[str, Expression] | None = None) -> Any:
    """Returns the value of an expression that is written out, or that a local in `locals_` has written out."""
    match expression:
        case Literal(value):
            return value
        case Operation("-", (Literal(int() | float() as number),)):
            return -number
        case ListOf(items):
            return [constant(item, locals_) for item in items]
        case ObjectOf(entries):
            return {str(constant(key, locals_)): constant(value, locals_) for key, value in entries}
        case FunctionCall("toset" | "tolist" | "tomap", (inner,)):
            return constant(inner, locals_)
        case FunctionCall("keys", (inner,)):
            return constant_keys(inner, locals_)
        case Attribute(Name("local"), name) if locals_ and name in locals_:
            return constant(locals_[name], _without(locals_, name))
    raise NotConstant


def constant_keys(expression: Expression, locals_: Mapping[str, Expression] | None = None) -> list[str]:
    """Returns the keys of an object whose keys are written out, whatever its values are."""
    match expression:
        case ObjectOf(entries):
            return [str(constant(key, locals_)) for key, _ in entries]
        case Attribute(Name("local"), name) if locals_ and name in locals_:
            return constant_keys(locals_[name], _without(locals_, name))
    raise NotConstant


def _without(locals_: Mapping[str, Expression], name: str) -> dict[str, Expression]:
    """A local that refers to itself is then simply not constant."""
    return {other: value for other, value in locals_.items() if other != name}


def dotted(expression: Expression | None) -> str:
    """Returns a reference such as `databricks.prod` as text, without its indexes. Anything else gives ''."""
    match expression:
        case Name(name) | Literal(str() as name):
            return name
        case Attribute(of, name):
            return f"{outer}.{name}" if (outer := dotted(of)) else ""
        case Index(of, _):
            return dotted(of)
    return ""
