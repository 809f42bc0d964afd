"""These functions make the rules and the filters that many declarations share."""

import json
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
