"""The Java zone ids that a schedule may name."""

import re
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from fake_databricks.core.errors import InvalidParameter

_OFFSET = re.compile(r"(?:GMT|UTC)?([+-])(0?[0-9]|1[0-8])(?::?([0-5][0-9]))?")


def time_zone(name: str) -> tzinfo:
    if offset := _OFFSET.fullmatch(name):
        return timezone(int(offset[1] + "1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InvalidParameter(f"Invalid timezone_id: '{name}'. It must be a Java time zone id.") from None
