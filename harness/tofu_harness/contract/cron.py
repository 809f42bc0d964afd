"""This module translates a five-field cron expression into the Quartz expression that Databricks takes."""

import re

from fake_databricks.core.cron import Cron

_FIELD_COUNT = 5
_DAY_NAMES = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_DAYS_IN_A_WEEK = len(_DAY_NAMES)
_LAST_DAY = 7  # Cron takes both 0 and 7 for Sunday.
_WEEKDAY_TERM = re.compile(r"(?:\*|(?P<first>[0-7])(?:-(?P<last>[0-7]))?)(?:/(?P<step>[1-7]))?")


def to_quartz(expression: str) -> str:
    """Returns the Quartz expression. Raises ValueError if the expression is wrong, or if Quartz cannot say it."""
    cron_fields = expression.upper().split()
    if len(cron_fields) != _FIELD_COUNT:
        raise ValueError("it needs five fields: minute, hour, day of month, month and day of week")
    minute, hour, day, month, weekday = cron_fields
    # Quartz starts with the seconds, and needs a `?` for one of the two kinds of day.
    if weekday == "*":
        quartz = f"0 {minute} {hour} {day} {month} ?"
    elif day == "*":
        quartz = f"0 {minute} {hour} ? {month} {_weekday_names(weekday)}"
    else:
        raise ValueError("Databricks cannot schedule by day of month and day of week at once")
    Cron(quartz)  # This raises if one of the other fields is wrong.
    return quartz


def _weekday_names(cron_field: str) -> str:
    """The days are written by name, since cron numbers Sunday 0 and Quartz numbers it 1."""
    days: set[int] = set()
    for term in cron_field.split(","):
        days |= _days_in(term)
    return ",".join(_DAY_NAMES[day] for day in sorted(days))


def _days_in(term: str) -> set[int]:
    """Returns the days that a term such as `MON`, `5-7` or `*/2` stands for, with Sunday as 0."""
    with_numbers = re.sub("|".join(_DAY_NAMES), lambda name: str(_DAY_NAMES.index(name[0])), term)
    match = _WEEKDAY_TERM.fullmatch(with_numbers)
    if not match:
        raise ValueError(f"'{term}' is not a day of the week")
    first = int(match["first"] or 0)
    step = int(match["step"] or 1)
    if match["last"]:
        last = int(match["last"])
    elif match["first"] and not match["step"]:
        last = first
    else:
        last = _LAST_DAY
    if last < first:  # A range such as FRI-MON runs on into the next week.
        last += _DAYS_IN_A_WEEK
    return {day % _DAYS_IN_A_WEEK for day in range(first, last + 1, step)}
