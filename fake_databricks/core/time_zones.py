"""This module reads the Java time zone ids that a schedule may name."""

import re
from datetime import timedelta, timezone, tzinfo

from fake_databricks.core.errors import InvalidParameter

_OFFSET = re.compile(r"(?:GMT|UTC)?(?P<sign>[+-])(?P<hours>0?[0-9]|1[0-8])(?::?(?P<minutes>[0-5][0-9]))?")


def time_zone(name: str) -> tzinfo:
    """Reads a region, such as `Europe/Berlin`, or a fixed offset, such as `GMT+05:30`."""
    if parts := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(parts["hours"]), minutes=int(parts["minutes"] or 0))
        return timezone(-offset if parts["sign"] == "-" else offset)

    from zoneinfo import ZoneInfo  # It is slow to load, and a start does not need it.

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InvalidParameter(f"Invalid timezone_id: '{name}'. It must be a Java time zone id.") from None
