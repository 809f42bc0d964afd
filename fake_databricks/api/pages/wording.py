"""This module puts times, durations, kinds, states and triggers into words."""

from datetime import UTC, datetime

from fake_databricks.api.pages.visit import Cleared
from fake_databricks.core.json_objects import Json
from fake_databricks.services.jobs.scheduling.model import Attempt, Run
from fake_databricks.services.jobs.triggers.model import Trigger

_SECONDS_BY_UNIT = {"d": 86_400, "h": 3600, "min": 60, "s": 1}
_MINUTE_MS = 60_000
_ABBREVIATIONS = ("api", "cdf", "dbfs", "ip", "sql", "url", "vpc")


def time(milliseconds: int) -> Cleared:
    return Cleared(datetime.fromtimestamp(milliseconds / 1000, UTC).strftime("%Y-%m-%d %H:%M:%S"))


def duration(milliseconds: int) -> Cleared:
    """Gives such as `1.5 s` or `14 d 6 h 56 min 7 s`."""
    if milliseconds < _MINUTE_MS:
        return Cleared(f"{milliseconds / 1000:g} s")
    seconds = milliseconds // 1000
    parts = []
    for unit, unit_seconds in _SECONDS_BY_UNIT.items():
        count, seconds = divmod(seconds, unit_seconds)
        if count:
            parts.append(f"{count} {unit}")
    return Cleared(" ".join(parts))


def number(count: int) -> Cleared:
    return Cleared(f"{count:,}")


def heading(kind: str) -> str:
    """Gives such as `SQL warehouse` for a kind of resource."""
    text = " ".join(word.upper() if word in _ABBREVIATIONS else word for word in kind.split())
    return text[:1].upper() + text[1:]


def state(item: Run | Attempt) -> Cleared:
    if item.ending:
        return Cleared(item.ending.result or item.ending.life_cycle)
    return Cleared(item.state)


def trigger(described: Trigger) -> str:
    """Gives such as `every 2 hours (paused)`."""
    text = _when(described.kind or "no trigger", described.settings)
    if described.sql_condition:
        text += ", if its SQL condition holds"
    return f"{text} (paused)" if described.is_paused else text


def _when(kind: str, settings: Json) -> str:
    match kind, settings:
        case "schedule", {"quartz_cron_expression": cron, "timezone_id": zone}:
            return f"{cron} in {zone}"
        case "periodic", {"interval": 1, "unit": str(unit)}:
            return f"every {unit.lower().removesuffix('s')}"
        case "periodic", {"interval": interval, "unit": str(unit)}:
            return f"every {interval} {unit.lower()}"
        case "file_arrival", {"url": url}:
            return f"file arrival in {url}"
        case "table_update", {"table_names": list(names)}:
            return f"update of {', '.join(map(str, names))}"
        case _:
            return kind.replace("_", " ")
