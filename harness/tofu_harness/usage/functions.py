"""This module knows what tofu's functions ask of their arguments."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, repeat
from typing import Any

from tofu_harness.usage.model import Sign, Usage, merged

Constants = Sequence[Any]
"""This has the value of each argument that is written out, and None for each of the others."""
Demand = Callable[[Constants, Usage], Iterable[Usage]]

_MAX_LENGTH = 1000


def usages_of_arguments(function: str, constants: Constants, result: Usage) -> Iterable[Usage]:
    """Yields a usage for each argument in turn, without end."""
    own = _DEMANDS[function](constants, result) if function in _DEMANDS and constants else ()
    return chain(own, repeat(Usage()))


def _with(usage: Usage, signs: Sign) -> Usage:
    return replace(usage, signs=usage.signs | signs)


def _with_a_fallback(usage: Usage) -> Usage:
    return replace(usage, signs=usage.signs & ~Sign.NEEDED | Sign.HAS_FALLBACK | Sign.TESTED)


def _try(constants: Constants, result: Usage) -> Iterable[Usage]:
    return [*[_with_a_fallback(result)] * (len(constants) - 1), result]


def _each_is_the_result(signs: Sign) -> Demand:
    return lambda constants, result: repeat(_with(result, signs))


def _first_is_the_result(signs: Sign) -> Demand:
    return lambda constants, result: [_with(result, signs)]


def _are(*signs: Sign) -> Demand:
    return lambda constants, result: map(Usage, signs)


def _lists(constants: Constants, result: Usage) -> Iterable[Usage]:
    """In a set, each element is its own key."""
    signs = result.signs & (Sign.MAKES | Sign.ESCAPES) | Sign.LIST
    element = merged([result.of_any_element(), result.key])
    return repeat(Usage(signs, element=element, arguments=result.arguments))


def _set_subtract(constants: Constants, result: Usage) -> Iterable[Usage]:
    """If nothing may be left, the second list has all that is allowed."""
    if result.most_length == 0 and isinstance(constants[-1], list):
        return [Usage(Sign.LIST, element=Usage(choices=[tuple(constants[-1])]))]
    return _lists(constants, result)


def _slice(constants: Constants, result: Usage) -> Iterable[Usage]:
    end = constants[-1] if isinstance(constants[-1], int) else 0
    return [replace(result, signs=Sign.LIST, least_length=min(end, _MAX_LENGTH)), *[Usage(Sign.NUMBER)] * 2]


def _lookup(constants: Constants, result: Usage) -> Iterable[Usage]:
    key = constants[1] if len(constants) > 1 else None
    field = _with_a_fallback(result) if len(constants) > 2 else _with(result, Sign.NEEDED)
    collection = Usage(fields={key: field}) if isinstance(key, str) else Usage(Sign.MAP, element=result)
    return [collection, Usage(Sign.TEXT), result]


def _length(constants: Constants, result: Usage) -> Iterable[Usage]:
    least = min(int(result.least or 0), _MAX_LENGTH)
    most = None if result.most is None else int(result.most)
    return [Usage(result.signs & Sign.MAKES | Sign.TESTED, least_length=least, most_length=most)]


def _contains(constants: Constants, result: Usage) -> Iterable[Usage]:
    collection = Usage(Sign.LIST)
    member = Usage()
    if result.has(Sign.HOLDS) and isinstance(constants[0], list):
        member.choices.append(tuple(constants[0]))
    elif result.has(Sign.HOLDS) and constants[-1] is not None:
        collection.element = Usage(choices=[(constants[-1],)])
    return [collection, member]


def _can(constants: Constants, result: Usage) -> Iterable[Usage]:
    return [Usage(Sign.TESTED if result.has(Sign.HOLDS) else Sign.TESTED | Sign.PROBED | Sign.HAS_FALLBACK)]


def _all_true(constants: Constants, result: Usage) -> Iterable[Usage]:
    return [Usage(Sign.LIST, element=Usage(result.signs & (Sign.HOLDS | Sign.FAILS) or Sign.BOOL))]


def _matching(pattern: object, is_needed: bool) -> Usage:
    return Usage(Sign.TEXT, patterns=[pattern] if is_needed and isinstance(pattern, str) else [])


def _regex(constants: Constants, result: Usage) -> Iterable[Usage]:
    return [Usage(Sign.TEXT), _matching(constants[0], not result.has(Sign.PROBED))]


def _regex_all(constants: Constants, result: Usage) -> Iterable[Usage]:
    return [Usage(Sign.TEXT), _matching(constants[0], result.least_length > 0)]


def _has_text(before: str, after: str) -> Demand:
    def demand(constants: Constants, result: Usage) -> Iterable[Usage]:
        pattern = before + re.escape(constants[-1]) + after if isinstance(constants[-1], str) else None
        return [_matching(pattern, result.has(Sign.HOLDS)), Usage(Sign.TEXT)]

    return demand


def _split(constants: Constants, result: Usage) -> Iterable[Usage]:
    separators = result.least_length - 1
    pattern = f"(?:.*{re.escape(constants[0])}){{{separators}}}" if isinstance(constants[0], str) else None
    return [Usage(Sign.TEXT), _matching(pattern, separators > 0)]


def _zip_map(constants: Constants, result: Usage) -> Iterable[Usage]:
    return [Usage(Sign.LIST, element=result.key), Usage(Sign.LIST, element=result.of_any_element())]


_BY_NAMES: dict[str, Demand] = {
    "try": _try,
    "coalesce": _each_is_the_result(Sign.TESTED),
    "coalescelist": _each_is_the_result(Sign.TESTED | Sign.LIST),
    "sensitive nonsensitive ephemeralasnull": _first_is_the_result(Sign.NONE),
    "merge tomap": _each_is_the_result(Sign.MAP),
    "lower upper tostring trim trimspace trimprefix trimsuffix chomp replace": _first_is_the_result(Sign.TEXT),
    "toset tolist concat distinct sort compact reverse setunion setintersection": _lists,
    "setsubtract": _set_subtract,
    "slice": _slice,
    "one element": lambda constants, result: [Usage(Sign.LIST, element=result), Usage(Sign.NUMBER)],
    "values": lambda constants, result: [Usage(Sign.MAP, element=result.of_any_element())],
    "keys": lambda constants, result: [Usage(Sign.MAP, key=merged([result.element, result.key]))],
    "zipmap": _zip_map,
    "lookup": _lookup,
    "length": _length,
    "contains": _contains,
    "can": _can,
    "alltrue anytrue": _all_true,
    "regex": _regex,
    "regexall": _regex_all,
    "startswith": _has_text("^", ""),
    "endswith": _has_text("", "$"),
    "strcontains": _has_text("", ""),
    "split": _split,
    "jsondecode yamldecode": lambda constants, result: [Usage(Sign.TEXT, decoded=result)],
    "base64decode": lambda constants, result: [_with(result, Sign.BASE64)],
    "cidrsubnet cidrsubnets cidrhost cidrnetmask cidrcontains": _are(Sign.CIDR, Sign.NUMBER, Sign.NUMBER),
    "tonumber parseint range floor ceil abs min max": _are(Sign.NUMBER),
    "tobool": _are(Sign.BOOL),
    "join": _are(Sign.TEXT, Sign.LIST),
    "index chunklist sum": _are(Sign.LIST),
    "setproduct": _are(Sign.LIST, Sign.LIST, Sign.LIST),
    "timeadd timecmp": _are(Sign.TIMESTAMP),
    "formatdate": _are(Sign.TEXT, Sign.TIMESTAMP),
    "file filebase64 filemd5 filesha1 filesha256 filebase64sha256": _are(Sign.FILE),
    "templatefile": _are(Sign.FILE, Sign.ESCAPES),
    "templatestring": _are(Sign.TEXT, Sign.ESCAPES),
}
_DEMANDS = {name: demand for names, demand in _BY_NAMES.items() for name in names.split()}
