"""These functions make the rules and the filters that many declarations share."""

import json
import re
from collections.abc import Callable

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, pick

Rule = Callable[[Json], None]


def at_least(least: int, *fields: str) -> Rule:
    def check(document: Json) -> None:
        for name, number in pick(document, *fields).items():
            if number < least:
                raise InvalidParameter(f"{name} must be at least {least}.")

    return check


def has_form(field: str, pattern: str, in_words: str) -> Rule:
    """Makes the rule that a text, if it is given, matches a pattern. `in_words` goes on from "must"."""

    def check(document: Json) -> None:
        if field in document and not re.fullmatch(pattern, document[field]):
            raise InvalidParameter(f"{field} must {in_words}.")

    return check


def within(least: float, most: float, field: str) -> Rule:
    def check(document: Json) -> None:
        if not least <= document.get(field, least) <= most:
            raise InvalidParameter(f"{field} must be from {least} to {most}.")

    return check


def at_most_one_of(*fields: str) -> Rule:
    def check(document: Json) -> None:
        if len([field for field in fields if document.get(field)]) > 1:
            raise InvalidParameter(f"Only one of {', '.join(fields)} may be set.")

    return check


def no_longer_than(most: int, field: str) -> Rule:
    """Makes the rule for the length of a text, a list or a map."""

    def check(document: Json) -> None:
        value = document.get(field, ())
        if len(value) > most:
            units = "characters" if isinstance(value, str) else "entries"
            raise InvalidParameter(f"{field} cannot have more than {most} {units}.")

    return check


def holds_json_object(field: str) -> Rule:
    """Some fields hold a JSON object as text."""

    def check(document: Json) -> None:
        if field in document and not _is_json_object(document[field]):
            raise InvalidParameter(f"{field} must be a JSON object.")

    return check


def equals(field: str) -> Callable[[Json, object], bool]:
    """Makes the filter that passes a document whose field has the value that was asked for."""
    return lambda document, wanted: document.get(field) == wanted


def _is_json_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False
