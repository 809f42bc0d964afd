"""Quartz cron expressions: seconds first, `?` in one day field, and weekdays that count from Sunday as 1."""

import re
from bisect import bisect_left
from calendar import monthrange
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, tzinfo

_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_TERM = re.compile(r"(?:(\*)|(\w+)(?:-(\w+))?)?(?:/([0-9]{1,4}))?", re.ASCII)
_MAX_LENGTH = 1000


class Cron:
    """Raises ValueError for an expression that Quartz refuses."""

    def __init__(self, expression: str) -> None:
        fields = expression.upper().split()
        if len(expression) > _MAX_LENGTH or len(fields) not in (6, 7):
            raise ValueError("it needs 6 or 7 fields")
        second, minute, hour, day, month, weekday, year = [*fields, "*"][:7]
        if (day == "?") == (weekday == "?"):
            raise ValueError("exactly one of the two day fields must be '?'")
        self.seconds = _values(second, 0, 59)
        self.minutes = _values(minute, 0, 59)
        self.hours = _values(hour, 0, 23)
        self.months = _values(month, 1, 12, _MONTHS)
        self.years = _values(year, 1970, 2199)
        self.fires_on = _by_weekday(weekday) if day == "?" else _by_day_of_month(day)

    def next_after(self, moment: int, zone: tzinfo) -> int | None:
        """In milliseconds. A local time that is skipped never fires; one that comes twice fires the second time."""
        start = datetime.fromtimestamp(moment // 1000, zone)
        for day in self._days_from(start.date()):
            for clock in self._times_from(start.time() if day == start.date() else time()):
                local = datetime.combine(day, clock.replace(fold=1), zone)
                seconds = int(local.timestamp())
                if seconds * 1000 > moment and datetime.fromtimestamp(seconds, zone).time() == clock:
                    return seconds * 1000
        return None

    def _days_from(self, first: date) -> Iterator[date]:
        for year in self.years[bisect_left(self.years, first.year) :]:
            for month in (month for month in self.months if (year, month) >= (first.year, first.month)):
                start = first.day if (year, month) == (first.year, first.month) else 1
                yield from filter(
                    self.fires_on, (date(year, month, day) for day in range(start, monthrange(year, month)[1] + 1))
                )

    def _times_from(self, first: time) -> Iterator[time]:
        for hour in (hour for hour in self.hours if hour >= first.hour):
            for minute in (minute for minute in self.minutes if (hour, minute) >= (first.hour, first.minute)):
                least = first.second if (hour, minute) == (first.hour, first.minute) else 0
                yield from (time(hour, minute, second) for second in self.seconds if second >= least)


def _number(text: str, low: int, high: int, names: tuple[str, ...] = ()) -> int:
    if text in names:
        return names.index(text) + 1
    if not (text.isascii() and text.isdigit() and low <= int(text) <= high):
        raise ValueError(f"'{text}' is not between {low} and {high}")
    return int(text)


def _values(field: str, low: int, high: int, names: tuple[str, ...] = ()) -> list[int]:
    found: set[int] = set()
    for term in field.split(","):
        if not term or not (parts := _TERM.fullmatch(term)):
            raise ValueError(f"'{term}' is not a value, a range or a step")
        _, first, last, step = parts.groups()
        start = _number(first, low, high, names) if first else low
        stop = _number(last, low, high, names) if last else start if first and not step else high
        # A range may wrap round, as FRI-MON does.
        span = [*range(start, stop + 1)] if start <= stop else [*range(start, high + 1), *range(low, stop + 1)]
        found.update(span[:: _number(step, 1, high) if step else 1])
    return sorted(found)


def _last_day(day: date) -> int:
    return monthrange(day.year, day.month)[1]


def _weekday(day: date) -> int:
    return day.isoweekday() % 7 + 1


def _by_weekday(field: str) -> Callable[[date], bool]:
    if last := re.fullmatch(r"(\w+)L", field):
        weekday = _number(last[1], 1, 7, _WEEKDAYS)
        return lambda day: _weekday(day) == weekday and day.day + 7 > _last_day(day)
    if nth := re.fullmatch(r"(\w+)#([1-5])", field):
        weekday, week = _number(nth[1], 1, 7, _WEEKDAYS), int(nth[2])
        return lambda day: _weekday(day) == weekday and (day.day + 6) // 7 == week
    weekdays = _values("SAT" if field == "L" else field, 1, 7, _WEEKDAYS)
    return lambda day: _weekday(day) in weekdays


def _by_day_of_month(field: str) -> Callable[[date], bool]:
    if special := re.fullmatch(r"L(?:-(\w+?))?(W)?", field):
        offset = _number(special[1] or "0", 0, 30)
        if special[2]:
            return lambda day: day.day == _nearest_working_day(day, _last_day(day) - offset)
        return lambda day: day.day == _last_day(day) - offset
    if field.endswith("W"):
        wanted = _number(field[:-1], 1, 31)
        return lambda day: day.day == _nearest_working_day(day, wanted)
    days = _values(field, 1, 31)
    return lambda day: day.day in days


def _nearest_working_day(month: date, wanted: int) -> int | None:
    """Never leaves the month."""
    if not 1 <= wanted <= _last_day(month):
        return None
    match month.replace(day=wanted).isoweekday():
        case 6:
            return wanted - 1 if wanted > 1 else 3
        case 7:
            return wanted + 1 if wanted < _last_day(month) else wanted - 2
    return wanted
