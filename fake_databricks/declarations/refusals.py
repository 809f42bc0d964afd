"""These are the errors and rules that the newer services share."""

import re

from fake_databricks.core.errors import ApiError, InvalidParameter
from fake_databricks.core.json_objects import Json
from fake_databricks.resources.rules import Rule


def conflict(message: str) -> ApiError:
    """Makes the error for a call that must wait for another operation to end."""
    return ApiError(message, code="RESOURCE_CONFLICT", status=409)


def already_exists(message: str) -> ApiError:
    """Makes the error that the newer services give for a name that is taken."""
    return ApiError(message, code="ALREADY_EXISTS", status=409)


def not_found(message: str) -> ApiError:
    """Makes the error that the newer services give for a missing object."""
    return ApiError(message, code="NOT_FOUND", status=404)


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
