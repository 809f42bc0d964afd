"""This module reads what tofu prints under `-json`, which is one JSON event on each line."""

import json

from fake_databricks.core.json_objects import Json

_VARIABLE_ERRORS = (
    "No value for required variable",
    "Value for undeclared variable",
    "Invalid value for input variable",
    "Invalid value for variable",
    "Failed to read variables file",
)
_LACKS = ("No value for required variable", "Provider configuration not present", "missing provider")
IGNORED_VARIABLE_WARNINGS = ("Value for undeclared variable", "Values for undeclared variables")


def read_events(output: str) -> list[Json]:
    """Returns the events in a command's output, and skips the lines that are not events."""
    events = []
    for line in output.split("\n"):
        try:
            event = json.loads(line)
        except ValueError:
            continue
        if isinstance(event, dict):
            events.append(event)
    return events


def diagnostics_in(events: list[Json]) -> list[Json]:
    return [event["diagnostic"] for event in events if "diagnostic" in event]


def errors_in(events: list[Json]) -> list[Json]:
    """Returns the diagnostics that are errors, by their places. Tofu reports them in an order of chance."""
    errors = [diagnostic for diagnostic in diagnostics_in(events) if diagnostic.get("severity") == "error"]
    return sorted(errors, key=place_of)


def place_of(error: Json) -> tuple[str, int, str]:
    """Returns an error's file in the copy, its line and its address. Each may be empty."""
    source_range = error.get("range", {})
    return source_range.get("filename", ""), source_range.get("start", {}).get("line", 0), error.get("address", "")


def ignored_variables_in(events: list[Json]) -> list[str]:
    """Returns tofu's warnings that a variables file sets a name which the module does not declare."""
    return [
        diagnostic["detail"].partition("\n")[0].partition(". If you")[0]
        for diagnostic in diagnostics_in(events)
        if diagnostic["summary"] in IGNORED_VARIABLE_WARNINGS
    ]


def is_variable_error(error: Json) -> bool:
    """Says whether the error lies in the variables that the caller gave, and not in the module."""
    return error["summary"] in _VARIABLE_ERRORS


def is_about_a_lack(error: Json) -> bool:
    """Says whether a variable or a provider block is missing, as when a module is run without its caller."""
    return str(error["summary"]).startswith(_LACKS)


def describe(error: Json) -> str:
    """Returns an error's summary with its resource and its line, and its details indented below."""
    places = []
    if error.get("address"):
        places.append(error["address"])
    if source_range := error.get("range"):
        places.append(f"{source_range['filename']}:{source_range['start']['line']}")
    headline = error["summary"]
    if places:
        headline += f" ({', '.join(places)})"
    details = [line for line in error.get("detail", "").split("\n") if line]
    return "\n  ".join([headline, *details])
