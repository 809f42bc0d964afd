"""Where the built-in provider's record of a step differs from the official one's."""

from collections.abc import Iterator
from typing import Any

from fake_databricks.shapes import Json
from recording.exchanges import canonical, writes


def differences(official: list[Json], builtin: list[Json]) -> list[str]:
    return [
        f"{wanted['step']}: {difference}"
        for wanted, got in zip(official, builtin, strict=True)
        for difference in _compare("", _comparable(wanted), _comparable(got))
    ]


def _comparable(record: Json) -> Json:
    """Reads may differ. Writes may come in any order."""
    sent = writes(record["requests"])
    counted = {request: sent.count(request) for request in sent}
    return {key: value for key, value in record.items() if key not in ("provider", "requests")} | {"writes": counted}


def _compare(path: str, official: Any, builtin: Any) -> Iterator[str]:
    if isinstance(official, dict) and isinstance(builtin, dict):
        for key in official | builtin:
            yield from _compare(f"{path}/{key}", official.get(key), builtin.get(key))
    elif official != builtin:
        yield f"{path}: official {canonical(official)}, built-in {canonical(builtin)}"
