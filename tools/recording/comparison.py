"""Where the built-in provider's record of a scenario differs from the official one's."""

import json
from collections.abc import Iterator
from typing import Any

from fake_databricks.core.json_objects import Json
from recording.exchanges import canonical, writes


def differences(official: list[Json], builtin: list[Json]) -> list[str]:
    return [
        f"{wanted['step']}: {difference}"
        for wanted, got in zip(official, builtin, strict=True)
        for difference in _compare("", _comparable(wanted), _comparable(got))
    ]


def _comparable(record: Json) -> Json:
    """Reads may differ. Writes may come in any order."""
    kept = {key: value for key, value in record.items() if key not in ("provider", "requests")}
    return kept | {"writes": list(map(json.loads, writes(record["requests"])))}


def _compare(path: str, official: Any, builtin: Any) -> Iterator[str]:
    if isinstance(official, dict) and isinstance(builtin, dict):
        for key in official | builtin:
            yield from _compare(f"{path}/{key}", official.get(key), builtin.get(key))
    elif isinstance(official, list) and isinstance(builtin, list) and len(official) == len(builtin):
        for index, pair in enumerate(zip(official, builtin, strict=True)):
            yield from _compare(f"{path}/{index}", *pair)
    elif canonical(official) != canonical(builtin):
        yield f"{path}: official {canonical(official)}, built-in {canonical(builtin)}"
