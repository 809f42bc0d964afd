"""A five-field cron expression as the Quartz one that Databricks takes."""

import re

from fake_databricks.core.cron import Cron

_DAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")


def to_quartz(expression: str) -> str:
    """Raises ValueError for one that is wrong, or that Quartz cannot say."""
    parts = expression.upper().split()
    if len(parts) != 5:
        raise ValueError("it needs five fields: minute, hour, day of month, month and day of week")
    minute, hour, day, month, weekday = parts
    if day != "*" and weekday != "*":
        raise ValueError("Databricks cannot schedule by day of month and day of week at once")
    days = (day, "?") if weekday == "*" else ("?", _weekdays(weekday))
    quartz = f"0 {minute} {hour} {days[0]} {month} {days[1]}"
    Cron(quartz)
    return quartz


def _weekdays(field: str) -> str:
    """By name, since cron counts from Sunday as 0 (or 7) and Quartz from Sunday as 1."""
    chosen: set[int] = set()
    for term in field.split(","):
        numbered = re.sub("|".join(_DAYS), lambda name: str(_DAYS.index(name[0])), term)
        if not (parts := re.fullmatch(r"(?:\*|([0-7])(?:-([0-7]))?)(?:/([1-7]))?", numbered)):
            raise ValueError(f"'{term}' is not a day of the week")
        first = int(parts[1] or 0)
        last = int(parts[2]) if parts[2] else first if parts[1] and not parts[3] else 7
        chosen.update(day % 7 for day in range(first, last + 1 + 7 * (last < first), int(parts[3] or 1)))
    return ",".join(_DAYS[day] for day in sorted(chosen))
