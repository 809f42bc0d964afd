"""This module reads the Java time zone ids that a schedule may name."""

import re
from datetime import timedelta, timezone, tzinfo

from fake_databricks.core.errors import InvalidParameter

_OFFSET = re.compile(r"(?:GMT|UTC)?(?P<sign>[+-])(?P<hours>0?[0-9]|1[0-8])(?::?(?P<minutes>[0-5][0-9]))?")
_SHORT_IDS = {
    "ACT": "Australia/Darwin",
    "AET": "Australia/Sydney",
    "AGT": "America/Argentina/Buenos_Aires",
    "ART": "Africa/Cairo",
    "AST": "America/Anchorage",
    "BET": "America/Sao_Paulo",
    "BST": "Asia/Dhaka",
    "CAT": "Africa/Harare",
    "CNT": "America/St_Johns",
    "CST": "America/Chicago",
    "CTT": "Asia/Shanghai",
    "EAT": "Africa/Addis_Ababa",
    "ECT": "Europe/Paris",
    "EST": "-05:00",
    "HST": "-10:00",
    "IET": "America/Indiana/Indianapolis",
    "IST": "Asia/Kolkata",
    "JST": "Asia/Tokyo",
    "MIT": "Pacific/Apia",
    "MST": "-07:00",
    "NET": "Asia/Yerevan",
    "NST": "Pacific/Auckland",
    "PLT": "Asia/Karachi",
    "PNT": "America/Phoenix",
    "PRT": "America/Puerto_Rico",
    "PST": "America/Los_Angeles",
    "SST": "Pacific/Guadalcanal",
    "VST": "Asia/Ho_Chi_Minh",
}
"""These are Java's own, and some mislead: its BST is not British."""


def time_zone(name: str) -> tzinfo:
    """Reads a region, such as `Europe/Berlin`, a fixed offset, such as `GMT+05:30`, or a short id, such as `PST`."""
    name = _SHORT_IDS.get(name, name)
    if parts := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(parts["hours"]), minutes=int(parts["minutes"] or 0))
        return timezone(-offset if parts["sign"] == "-" else offset)

    from zoneinfo import ZoneInfo  # It is slow to load, and a start does not need it.

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InvalidParameter(f"Invalid timezone_id: '{name}'. It must be a Java time zone id.") from None
