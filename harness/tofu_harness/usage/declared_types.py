"""This module reads a variable's `type` as a usage."""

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
            first = usage_of_type(items[0]) if items else None
            return Usage(declared=Sign.LIST, element=first, least_length=len(items), most_length=len(items))
        case FunctionCall("object", (ObjectOf(entries),)):
            fields = {str(key.value): usage_of_type(value) for key, value in entries if isinstance(key, Literal)}
            return Usage(declared=Sign.OBJECT, fields=fields)
        case FunctionCall("optional", (inner, *_)):
            usage = usage_of_type(inner)
            usage.is_optional = True
            return usage
    return Usage()
