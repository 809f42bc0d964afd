"""This module reads Quartz cron expressions, and finds when one fires next.

Unlike Unix cron, Quartz puts the seconds first, needs `?` in one of the two day fields, and numbers Sunday as 1.
"""

import re
from bisect import bisect_left
from calendar import SATURDAY, SUNDAY, monthrange
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, tzinfo
from typing import NamedTuple

_MAX_LENGTH = 1000
_DAYS_IN_A_WEEK = 7
_TERM = re.compile(r"(?:\*|(?P<first>\w+)(?:-(?P<last>\w+))?)?(?:/(?P<step>[0-9]{1,4}))?", re.ASCII)
_LAST_WEEKDAY = re.compile(r"(?P<weekday>\w+)L")
_NTH_WEEKDAY = re.compile(r"(?P<weekday>\w+)#(?P<week>[1-5])")
_LAST_DAY = re.compile(r"L(?:-(?P<offset>\w+?))?(?P<working_day>W)?")

_DayTest = Callable[[date], bool]


class _Bounds(NamedTuple):
    """These are the numbers that a field takes. Its names, if it has any, stand for 1, 2, 3 and so on."""

    low: int
    high: int
    names: tuple[str, ...] = ()


_SECONDS = _Bounds(0, 59)
_MINUTES = _Bounds(0, 59)
_HOURS = _Bounds(0, 23)
_DAYS = _Bounds(1, 31)
_DAYS_BEFORE_THE_LAST = _Bounds(0, 30)
_MONTHS = _Bounds(1, 12, ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"))
_WEEKDAYS = _Bounds(1, 7, ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"))
_YEARS = _Bounds(1970, 2199)


class Cron:
    """This is a parsed expression. One that Quartz refuses raises ValueError."""

    def __init__(self, expression: str) -> None:
        fields = expression.upper().split()
        if len(expression) > _MAX_LENGTH or len(fields) not in (6, 7):
            raise ValueError("it needs 6 or 7 fields")
        if len(fields) == 6:
            fields.append("*")
        second, minute, hour, day, month, weekday, year = fields
        if [day, weekday].count("?") != 1:
            raise ValueError("exactly one of the two day fields must be '?'")
        self.seconds = _read_values(second, _SECONDS)
        self.minutes = _read_values(minute, _MINUTES)
        self.hours = _read_values(hour, _HOURS)
        self.months = _read_values(month, _MONTHS)
        self.years = _read_values(year, _YEARS)
        self.fires_on = _read_weekday(weekday) if day == "?" else _read_day_of_month(day)

    def next_after(self, moment: int, zone: tzinfo) -> int | None:
        """Gives the first firing after `moment`, both in milliseconds, or None if there is no more.

        When the clocks change, a skipped local time never fires, and one that comes twice fires the second time.
        """
        start = datetime.fromtimestamp(moment // 1000, zone)
        for day in self._days_from(start.date()):
            earliest = start.time() if day == start.date() else time()
            for time_of_day in self._times_from(earliest):
                local = datetime.combine(day, time_of_day.replace(fold=1), zone)
                seconds = int(local.timestamp())
                exists_locally = datetime.fromtimestamp(seconds, zone).time() == time_of_day
                if exists_locally and seconds * 1000 > moment:
                    return seconds * 1000
        return None

    def _days_from(self, earliest: date) -> Iterator[date]:
        for year in self.years[bisect_left(self.years, earliest.year) :]:
            for month in self.months:
                if (year, month) < (earliest.year, earliest.month):
                    continue
                first_of_month = date(year, month, 1)
                first_day = max(first_of_month, earliest).day
                for number in range(first_day, _last_day(first_of_month) + 1):
                    day = date(year, month, number)
                    if self.fires_on(day):
                        yield day

    def _times_from(self, earliest: time) -> Iterator[time]:
        for hour in self.hours:
            if hour < earliest.hour:
                continue
            for minute in self.minutes:
                if (hour, minute) < (earliest.hour, earliest.minute):
                    continue
                first_second = earliest.second if (hour, minute) == (earliest.hour, earliest.minute) else 0
                for second in self.seconds:
                    if second >= first_second:
                        yield time(hour, minute, second)


def _read_number(text: str, bounds: _Bounds) -> int:
    if text in bounds.names:
        return bounds.names.index(text) + 1
    if not (text.isascii() and text.isdigit() and bounds.low <= int(text) <= bounds.high):
        raise ValueError(f"'{text}' is not between {bounds.low} and {bounds.high}")
    return int(text)


def _read_values(field: str, bounds: _Bounds) -> list[int]:
    """Gives the numbers, in order, that a field such as `1,10-20/5` names."""
    values: set[int] = set()
    for term in field.split(","):
        values.update(_read_term(term, bounds))
    return sorted(values)


def _read_term(term: str, bounds: _Bounds) -> list[int]:
    parts = _TERM.fullmatch(term)
    if not term or not parts:
        raise ValueError(f"'{term}' is not a value, a range or a step")
    first = _read_number(parts["first"], bounds) if parts["first"] else bounds.low
    if parts["last"]:
        last = _read_number(parts["last"], bounds)
    elif parts["first"] and not parts["step"]:
        last = first
    else:
        last = bounds.high
    step = _read_number(parts["step"], _Bounds(1, bounds.high)) if parts["step"] else 1

    if first <= last:
        return list(range(first, last + 1, step))
    # The range wraps round, as FRI-MON does.
    wrapped = [*range(first, bounds.high + 1), *range(bounds.low, last + 1)]
    return wrapped[::step]


def _read_weekday(field: str) -> _DayTest:
    """Beside plain values, this field takes `6L` (the last Friday), `6#2` (the second Friday) and `L` (Saturday)."""
    if parts := _LAST_WEEKDAY.fullmatch(field):
        weekday = _read_number(parts["weekday"], _WEEKDAYS)
        return lambda day: _quartz_weekday(day) == weekday and day.day + _DAYS_IN_A_WEEK > _last_day(day)
    if parts := _NTH_WEEKDAY.fullmatch(field):
        weekday = _read_number(parts["weekday"], _WEEKDAYS)
        week = int(parts["week"])
        return lambda day: _quartz_weekday(day) == weekday and _week_of_month(day) == week
    weekdays = _read_values("SAT" if field == "L" else field, _WEEKDAYS)
    return lambda day: _quartz_weekday(day) in weekdays


def _read_day_of_month(field: str) -> _DayTest:
    """Beside plain values, this field takes `L` (the last day), `L-2`, and `15W` (the working day nearest to 15)."""
    if parts := _LAST_DAY.fullmatch(field):
        offset = _read_number(parts["offset"] or "0", _DAYS_BEFORE_THE_LAST)
        if parts["working_day"]:
            return lambda day: day.day == _nearest_working_day(day, _last_day(day) - offset)
        return lambda day: day.day == _last_day(day) - offset
    if field.endswith("W"):
        wanted = _read_number(field.removesuffix("W"), _DAYS)
        return lambda day: day.day == _nearest_working_day(day, wanted)
    days = _read_values(field, _DAYS)
    return lambda day: day.day in days


def _last_day(month: date) -> int:
    _, days_in_month = monthrange(month.year, month.month)
    return days_in_month


def _quartz_weekday(day: date) -> int:
    return day.isoweekday() % _DAYS_IN_A_WEEK + 1


def _week_of_month(day: date) -> int:
    return (day.day - 1) // _DAYS_IN_A_WEEK + 1


def _nearest_working_day(month: date, wanted: int) -> int | None:
    """Gives the Monday to Friday that is nearest to the day `wanted`, without leaving the month."""
    if not 1 <= wanted <= _last_day(month):
        return None
    weekday = month.replace(day=wanted).weekday()
    if weekday == SATURDAY:
        return wanted - 1 if wanted > 1 else wanted + 2
    if weekday == SUNDAY:
        return wanted + 1 if wanted < _last_day(month) else wanted - 2
    return wanted
