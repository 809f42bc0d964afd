"""This module finds where the built-in provider's records of a scenario differ from the official provider's."""

import json
from collections.abc import Iterator

from fake_databricks.core.json_objects import Json
from recording.exchanges import canonical


def differences(official: list[Json], builtin: list[Json]) -> list[str]:
    """Describe each difference in a line, which names the step and the path in its record."""
    lines = []
    for official_record, builtin_record in zip(official, builtin, strict=True):
        for difference in _compare("", _comparable(official_record), _comparable(builtin_record)):
            lines.append(f"{official_record['step']}: {difference}")
    return lines


def _comparable(record: Json) -> Json:
    """Return the part of a record that the providers must agree on. They may read differently."""
    comparable = {key: value for key, value in record.items() if key not in ("provider", "requests")}
    comparable["writes"] = _sorted_writes(record["requests"])
    return comparable


def _sorted_writes(exchanges: list[Json]) -> list[Json]:
    """Return the writes without their replies. They are sorted, since they may come in any order."""
    texts = []
    for exchange in exchanges:
        if exchange["method"] != "GET":
            texts.append(canonical({key: value for key, value in exchange.items() if key != "reply"}))
    return [json.loads(text) for text in sorted(texts)]


def _compare(path: str, official: object, builtin: object) -> Iterator[str]:
    if isinstance(official, dict) and isinstance(builtin, dict):
        for key in official | builtin:
            yield from _compare(f"{path}/{key}", official.get(key), builtin.get(key))
    elif isinstance(official, list) and isinstance(builtin, list) and len(official) == len(builtin):
        for index, official_item in enumerate(official):
            yield from _compare(f"{path}/{index}", official_item, builtin[index])
    elif canonical(official) != canonical(builtin):
        yield f"{path}: official {canonical(official)}, built-in {canonical(builtin)}"
