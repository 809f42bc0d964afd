"""This module reads a variable's `type` as a usage."""

from collections.abc import Iterator

from tofu_harness.module.expressions import Expression, FunctionCall, ListOf, Literal, Name, ObjectOf
from tofu_harness.module.native_syntax import parse_expression
from tofu_harness.usage.model import Sign, Usage

_BY_KEYWORD = {"string": Sign.TEXT, "number": Sign.NUMBER, "bool": Sign.BOOL, "list": Sign.LIST, "map": Sign.MAP}


def usage_of_type(written: Expression | None) -> Usage:
    match written:
        case Literal(str() as text):  # JSON has a type as text.
            inner = parse_expression(text)
            return Usage() if isinstance(inner, Literal) else usage_of_type(inner)
        case Name(keyword):
            return Usage(declared=_BY_KEYWORD.get(keyword, Sign.NONE))
        case FunctionCall("list" | "set", (element,)):
            return Usage(declared=Sign.LIST, element=usage_of_type(element))
        case FunctionCall("map", (element,)):
            return Usage(declared=Sign.MAP, element=usage_of_type(element))
        case FunctionCall("tuple", (ListOf(items),)):
            fields = {str(position): usage_of_type(item) for position, item in enumerate(items)}
            return Usage(declared=Sign.LIST, fields=fields, least_length=len(items), most_length=len(items))
        case FunctionCall("object", (ObjectOf(entries),)):
            fields = {str(key.value): usage_of_type(value) for key, value in entries if isinstance(key, Literal)}
            return Usage(declared=Sign.OBJECT, fields=fields)
        case FunctionCall("optional", (inner, *_)):
            usage = usage_of_type(inner)
            usage.is_optional = True
            return usage
    return Usage()


def undeclared_fields(read: Usage, declared: Usage) -> Iterator[str]:
    """Yields the fields that are read of an object whose type does not have them."""
    for name, inner in read.fields.items():
        if declared.declared == Sign.OBJECT and name not in declared.fields:
            yield name
        else:
            yield from undeclared_fields(inner, declared.element or declared.at(name))
    if read.element and declared.element:
        yield from undeclared_fields(read.element, declared.element)
