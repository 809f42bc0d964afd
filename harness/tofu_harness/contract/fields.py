"""This module holds the readers and checks that several parts of a contract share."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from fake_databricks.core.documents import Field

_IDENTIFIER = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,199}")
_ISO_DURATION = re.compile(r"P(?=.)([0-9]+D)?(?:T(?=.)([0-9]+H)?([0-9]+M)?([0-9]+S)?)?")
_MAX_MILLISECONDS = 2**31 - 1
_MISSPELLING_SIMILARITY = 0.88
_MAX_COMPARED_LENGTH = 100


def identifier(field: Field) -> str:
    """Reads the id of a product, an expose or a build. It must be safe in a path and in a tag."""
    text = field.text()
    if not _IDENTIFIER.fullmatch(text):
        field.fail("must be at most 200 letters, digits, '_', '.' and '-'")
    return text


def region(field: Field) -> str:
    text = field.text().strip()
    if not re.fullmatch("[a-z0-9-]+", text):
        field.fail(f"'{text}' is not a region's name, which is spelt in lower case, such as eu-central-1")
    return text


def milliseconds(field: Field) -> int:
    """Reads a duration such as `5m`, or ISO 8601's `PT5M`. An absent one is 0."""
    if iso := _ISO_DURATION.fullmatch(field.text("0s")):
        short_form = "".join(iso.groups("")).lower()
        field = Field(short_form, field.path, field.source)
    duration = field.milliseconds("0s")
    if duration > _MAX_MILLISECONDS:
        field.fail("must be under 24 days")
    return duration


def refuse_misspellings(field: Field, *known_keys: str) -> None:
    """Refuses a key that is nearly one of the keys that we read, since its setting would be lost in silence.

    Any other unknown key only describes the product, and is ignored.
    """
    by_lower_case = {key.lower(): key for key in known_keys}
    for key, child in field.items():
        if key in known_keys:
            continue
        given = key[:_MAX_COMPARED_LENGTH].lower()
        similar = get_close_matches(given, by_lower_case, n=1, cutoff=_MISSPELLING_SIMILARITY)
        if similar:
            child.fail(f"unknown key; did you mean '{by_lower_case[similar[0]]}'?")


def refuse_promises(field: Field, *keys: str) -> None:
    """Refuses these keys if they are set. They promise a protection, such as masking, that an apply would not give."""
    for key in keys:
        if field[key].value not in (None, [], {}):
            field[key].fail("promises a protection that tofu-harness does not enforce, so the contract is refused")


def refuse_promises_except(field: Field, *accepted_keys: str) -> None:
    """Treats every key but the accepted ones as a promise, and refuses it."""
    for key, _ in field.items():
        if key not in accepted_keys:
            refuse_promises(field, key)


def refuse_unless(field: Field, supported: str) -> None:
    """Refuses any value but the one that we support. An absent value counts as that one."""
    if field.text(supported).lower() != supported.lower():
        field.fail(f"'{field.text()}' is not supported, only '{supported}'")


def refuse_duplicates(fields: Iterable[Field], names: Iterable[str]) -> None:
    """Refuses the first field whose name an earlier one has, in upper or lower case."""
    earlier_names = set()
    for field, name in zip(fields, names, strict=True):
        if name.lower() in earlier_names:
            field.fail(f"'{name}' is given twice")
        earlier_names.add(name.lower())
