"""Checks that several parts of a contract share."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from fake_databricks.core.documents import Field

_ISO_DURATION = re.compile(r"P(?=.)([0-9]+D)?(?:T(?=.)([0-9]+H)?([0-9]+M)?([0-9]+S)?)?")


def identifier(field: Field) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,199}", text := field.text()):
        field.fail("must be at most 200 letters, digits, '_', '.' and '-'")
    return text


def reads(field: Field, *known: str) -> Field:
    """Other keys only describe, and are ignored; but a near miss of one that we read would be lost in silence."""
    for key, child in field.items():
        if key not in known:
            for close in get_close_matches(key[:100].lower(), [name.lower() for name in known], n=1, cutoff=0.88):
                child.fail(f"unknown key; did you mean '{next(name for name in known if name.lower() == close)}'?")
    return field


def refuse_promises(field: Field, keys: Iterable[str]) -> None:
    for key in keys:
        if field[key].value not in (None, [], {}):
            field[key].fail("promises a protection that tofu-harness does not enforce, so the contract is refused")


def only(field: Field, supported: str) -> None:
    if field.text(supported).lower() != supported.lower():
        field.fail(f"'{field.text()}' is not supported, only '{supported}'")


def distinct(fields: Iterable[Field], names: Iterable[str]) -> None:
    seen = set()
    for field, name in zip(fields, names, strict=True):
        if name.lower() in seen:
            field.fail(f"'{name}' is given twice")
        seen.add(name.lower())


def milliseconds(field: Field) -> int:
    """`5m`, or ISO 8601's `PT5M`."""
    if iso := _ISO_DURATION.fullmatch(field.text("0s")):
        field = Field("".join(iso.groups("")).lower(), field.path, field.source)
    if (duration := field.milliseconds("0s")) >= 2**31:
        field.fail("must be under 24 days")
    return duration
