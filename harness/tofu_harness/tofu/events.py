"""What tofu reports under `-json`: one event a line."""

import json
from contextlib import suppress

from fake_databricks.core.json_objects import Json

_WRONG_CALL = (
    "No value for required variable",
    "Value for undeclared variable",
    "Invalid value for input variable",
    "Invalid value for variable",
    "Failed to read variables file",
)


def read_events(output: str) -> list[Json]:
    events = []
    for line in output.split("\n"):
        with suppress(ValueError):
            events.append(json.loads(line))
    return [event for event in events if isinstance(event, dict)]


def errors_in(events: list[Json]) -> list[Json]:
    return [event["diagnostic"] for event in events if event.get("diagnostic", {}).get("severity") == "error"]


def is_wrong_call(error: Json) -> bool:
    return error["summary"] in _WRONG_CALL


def describe(error: Json) -> str:
    place = error.get("range")
    where = [error.get("address"), place and f"{place['filename']}:{place['start']['line']}"]
    headline = error["summary"] + (f" ({', '.join(filter(None, where))})" if any(where) else "")
    return "\n  ".join([headline, *filter(None, error.get("detail", "").split("\n"))])
