"""Tofu quotes the line at which it found an error. This module removes such quotes of variables files.

A line of a variables file may hold a secret. The file's name and the line's number stay.
"""

import re

from fake_databricks.core.json_objects import Json
from tofu_harness.module.configuration import SUFFIXES

_CODE_SUFFIXES = (*SUFFIXES, ".hcl")
_QUOTE = re.compile(r"^(?P<heading> +on (?P<file>.+) line [0-9]+\b.*:\n)(?: *[0-9]+:.*\n?)+", re.MULTILINE)


def remove_from_text(output: str) -> str:
    return _QUOTE.sub(lambda quote: quote[0] if quote["file"].endswith(_CODE_SUFFIXES) else quote["heading"], output)


def remove_from_events(events: list[Json]) -> None:
    for event in events:
        diagnostic = event.get("diagnostic", {})
        if not diagnostic.get("range", {}).get("filename", "").endswith(_CODE_SUFFIXES):
            diagnostic.pop("snippet", None)
