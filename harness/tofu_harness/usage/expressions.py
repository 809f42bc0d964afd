"""This module passes what is asked of an expression's result down to the names that the expression refers to."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from tofu_harness.module.expressions import (
    Attribute,
    Conditional,
    Expression,
    FunctionCall,
    Index,
    ListOf,
    Literal,
    Loop,
    Name,
    NotConstant,
    ObjectOf,
    Operation,
    Template,
    constant,
    constant_keys,
)
from tofu_harness.usage import functions
from tofu_harness.usage.model import ITEM, Sign, Usage, merged

_NOTHING: tuple[object, ...] = (None, "", 0, [], {})
_TRUTH = Sign.HOLDS | Sign.FAILS
_OF_A_WHOLE_PATH = Sign.HAS_FALLBACK | Sign.REQUIRED
"""What holds for `a.b.c` in these ways holds for `a.b` too."""
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_MAX_INDEX = 100


class Reader:
    """A reader gathers the usages of one module's names. Those of `var.x` end up in `names.at("var", "x")`."""

    def __init__(self, locals_: Mapping[str, Expression]) -> None:
        self.locals = locals_
        self.names = Usage()
        self.has_learnt = False
        self.lessons: Mapping[Expression, Usage] = {}
        """Tofu has said what the arguments with these expressions take."""
        self.absent_fields: set[str] = set()
        """These are read of an object that is written out, and does not have them."""
        self._bound: dict[str, Usage] = {}

    @contextmanager
    def binding(self, *names: str | None) -> Iterator[list[Usage]]:
        """Yields a usage for each name, which gathers its uses until the block ends."""
        outer = self._bound
        usages = [Usage() for _ in names]
        self._bound = outer | {name: usage for name, usage in zip(names, usages, strict=True) if name}
        yield usages
        self._bound = outer

    def note(self, name: str, usage: Usage) -> None:
        if name in self._bound:
            self._bound[name].add(usage)
        else:
            self.has_learnt |= self.names.add(Usage(fields={name: usage}))

    def read(self, expression: Expression, wanted: Usage) -> None:
        match expression:
            case Name(name):
                self.note(name, _as_asked_of_a_name(wanted))
            case Attribute(of, name) | Index(of, Literal(str() as name)):
                self.read(of, Usage(wanted.signs & _OF_A_WHOLE_PATH, fields={name: _as_a_field(wanted)}))
            case Index():
                self._read_index(expression, _as_asked_of_a_name(wanted))
            case Template(parts):
                for part in parts:
                    self.read(part, Usage(Sign.TEXT))
            case FunctionCall():
                self._read_call(expression, wanted)
            case Operation():
                self._read_operation(expression, wanted)
            case Conditional():
                self._read_conditional(expression, wanted)
            case ListOf(items):
                for item in items:
                    self.read(item, _of_a_part(wanted, None))
            case ObjectOf(entries):
                self._note_absent_fields(expression, wanted)
                for key, value in entries:
                    self.read(key, merged([Usage(Sign.TEXT), wanted.key]))
                    self.read(value, _of_a_part(wanted, str(key.value) if isinstance(key, Literal) else "*"))
            case Loop():
                with self._looping(expression, wanted):
                    self.read(expression.value, _of_a_part(wanted, "*" if expression.key else None))

    def _note_absent_fields(self, written: ObjectOf, wanted: Usage) -> None:
        """In a `merge`, another object may have them. An empty object is mostly the fallback for another."""
        if written.entries and not wanted.has(Sign.MAP):
            with suppress(NotConstant):
                self.absent_fields |= wanted.fields.keys() - constant_keys(written)

    def _read_index(self, index: Index, wanted: Usage) -> None:
        collection = Usage(element=wanted)
        match index.key:
            case Literal(int() as position):
                collection.signs = Sign.LIST
                collection.least_length = min(position, _MAX_INDEX) + 1
            case Attribute(Name("count"), "index"):
                collection.signs = Sign.LIST
        self.read(index.key, self._key_into(index.of))
        self.read(index.of, collection)

    def _key_into(self, collection: Expression) -> Usage:
        try:
            return Usage(choices=[tuple(constant_keys(collection, self.locals))])
        except NotConstant:
            return Usage()

    @contextmanager
    def _looping(self, loop: Loop, wanted: Usage) -> Iterator[None]:
        """The caller reads the loop's value."""
        with self.binding(loop.key_name, loop.value_name) as (key, value):
            yield
            if loop.key:
                self.read(loop.key, merged([Usage(Sign.TEXT), wanted.key]))
            if loop.condition:
                self.read(loop.condition, Usage(Sign.HOLDS))
        is_keyed = key.has(Sign.TEXT) or bool(key.arguments)
        signs = (wanted.signs & Sign.MAKES) | (Sign.MAP if is_keyed else Sign.NONE)
        self.read(loop.collection, Usage(signs, element=value, key=key, least_length=wanted.least_length))

    def _read_call(self, call: FunctionCall, wanted: Usage) -> None:
        if call.name.startswith("provider::"):
            self.note(call.name, wanted)
        if call.name == "flatten" and call.arguments:
            self._read_flattened(call.arguments[0], _of_a_part(wanted, None), 0)
            return
        if call.name == "lookup" and len(call.arguments) > 1:
            self.read(call.arguments[1], self._key_into(call.arguments[0]))
        constants = [self.constant_or_none(argument) for argument in call.arguments]
        for argument, usage in zip(
            call.arguments, functions.usages_of_arguments(call.name, constants, wanted), strict=False
        ):
            self.read(argument, usage)

    def _read_flattened(self, expression: Expression, element: Usage, depth: int) -> None:
        """Nobody flattens a flat list, so what stands in the outermost list is taken for a list too."""
        match expression:
            case Loop(key=None):
                with self._looping(expression, Usage()):
                    self._read_flattened(expression.value, element, depth + 1)
            case ListOf(items):
                for item in items:
                    self._read_flattened(item, element, max(depth, 1))
            case Conditional(condition, if_true, if_false):
                self.read(condition, Usage(Sign.BOOL))
                self._read_flattened(if_true, element, depth)
                self._read_flattened(if_false, element, depth)
            case ObjectOf() | Template():
                self.read(expression, element)
            case _:
                self.read(expression, Usage(Sign.LIST, element=element) if depth <= 1 else element)

    def _read_conditional(self, conditional: Conditional, wanted: Usage) -> None:
        sign = Sign.BOOL
        if wanted.has(Sign.MAKES) and self._is_nothing(conditional.if_false):
            sign = Sign.HOLDS
        elif wanted.has(Sign.MAKES) and self._is_nothing(conditional.if_true):
            sign = Sign.FAILS
        self.read(conditional.condition, Usage(sign))
        self.read(conditional.if_true, wanted)
        self.read(conditional.if_false, wanted)

    def _read_operation(self, operation: Operation, wanted: Usage) -> None:
        truth = wanted.signs & _TRUTH
        if operation.operator in _MIRRORED:
            left, right = operation.operands
            self.read(left, self._compared(operation.operator, right, truth))
            self.read(right, self._compared(_MIRRORED[operation.operator], left, truth))
            return
        sign = Sign.NUMBER
        if operation.operator in ("&&", "||"):
            sign = truth or Sign.BOOL
        elif operation.operator == "!":
            sign = truth ^ _TRUTH if truth else Sign.BOOL
        for operand in operation.operands:
            self.read(operand, Usage(sign))

    def _compared(self, operator: str, other: Expression, truth: Sign) -> Usage:
        """Returns the usage of the left side."""
        value = self.constant_or_none(other)
        usage = Usage(_sign_of(value) if operator in ("==", "!=") else Sign.NUMBER)
        if self._is_nothing(other):
            usage.signs |= Sign.TESTED
        if not truth or value in (None, ""):
            return usage
        if truth == Sign.FAILS:
            operator = _NEGATED[operator]
        if isinstance(value, bool) and operator in ("==", "!="):
            usage.signs |= Sign.HOLDS if value == (operator == "==") else Sign.FAILS
        elif isinstance(value, int | float):
            usage.least = {">": value + 1, ">=": value, "==": value}.get(operator)
            usage.most = {"<": value - 1, "<=": value, "==": value}.get(operator)
        elif isinstance(value, str) and operator == "==":
            usage.choices.append((value,))
        return usage

    def constant_or_none(self, expression: Expression) -> Any:
        try:
            return constant(expression, self.locals)
        except NotConstant:
            return None

    def _is_nothing(self, expression: Expression) -> bool:
        try:
            return constant(expression) in _NOTHING
        except NotConstant:
            return False


def names_read_by(expressions: Iterable[Expression]) -> Usage:
    """Each name that the expressions refer to is a field of the result."""
    reader = Reader({})
    for expression in expressions:
        reader.read(expression, Usage())
    return reader.names


def _sign_of(value: object) -> Sign:
    if isinstance(value, bool):
        return Sign.BOOL
    if isinstance(value, int | float):
        return Sign.NUMBER
    return Sign.TEXT if isinstance(value, str) else Sign.NONE


def _as_asked_of_a_name(wanted: Usage) -> Usage:
    """A name that is a condition has two values to choose from."""
    if not wanted.has(_TRUTH):
        return wanted
    signs = wanted.signs & ~_TRUTH | Sign.BOOL
    return replace(wanted, signs=signs, choices=[*wanted.choices, (wanted.has(Sign.HOLDS),)])


def _as_a_field(wanted: Usage) -> Usage:
    field = _as_asked_of_a_name(wanted)
    return field if field.has(Sign.HAS_FALLBACK) else replace(field, signs=field.signs | Sign.NEEDED)


def _of_a_part(whole: Usage, name: str | None) -> Usage:
    """`name` is None for an item of a list, and `*` for an entry whose key is computed."""
    is_any = name is None or name == "*"
    part = whole.of_any_element() if is_any else merged([whole.fields.get(str(name)), whole.element])
    paths = [path + (ITEM if name is None else f".{name}") for path in whole.arguments]
    part.add(Usage(whole.signs & Sign.ESCAPES, arguments=paths))
    return part
