"""Reads the YAML and JSON that users write, with errors that name the file and the field.

Scalars are kept as written (`1.10`, `no`, `007`); the reader of each field says what type it wants.
"""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

from fake_databricks.core.errors import SetupError

Choice = TypeVar("Choice", bound=str)

MAX_BYTES = 8 * 2**20
_DURATION = re.compile(r"(\d{1,12}(?:\.\d{1,9})?)(ms|s|m|h|d)")
_UNIT_MS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000}


def load(path: Path) -> "Field":
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise ValueError(f"larger than {MAX_BYTES // 2**20} MiB")
        if path.suffix.lower() == ".json":
            value = json.loads(raw, parse_int=str, parse_float=str, object_pairs_hook=unique_keys)
        else:
            from fake_databricks.core.yaml_loader import parse

            value = parse(raw)
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}") from None
    except RecursionError:
        raise SetupError(f"{path}: nested too deeply") from None
    except ValueError as error:
        raise SetupError(f"{path}: {error}") from None
    return Field(value, source=str(path))


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key '{key}' is given twice")
        found[key] = value
    return found


class Field:
    """One place in a document. It may be absent, which every reader takes as empty or as its default."""

    def __init__(self, value: object, path: str = "", source: str = "") -> None:
        self.value = value
        self.path = path
        self.source = source

    def fail(self, problem: str) -> NoReturn:
        raise SetupError(": ".join(filter(None, (self.source, self.path, problem))))

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> "Field":
        return Field(self._mapping().get(key), f"{self.path}.{key}" if self.path else key, self.source)

    def __iter__(self) -> Iterator["Field"]:
        if not isinstance(self.value, list | tuple | None):
            self.fail("must be a list")
        return (Field(item, f"{self.path}[{index}]", self.source) for index, item in enumerate(self.value or ()))

    def _mapping(self) -> Mapping[str, object]:
        if not isinstance(self.value, Mapping | None):
            self.fail("must be a mapping")
        return self.value or {}

    def items(self) -> list[tuple[str, "Field"]]:
        return [(str(key), self[key]) for key in self._mapping()]

    def allow(self, *keys: str) -> "Field":
        for key, field in self.items():
            if key not in keys:
                field.fail(f"unknown key; {_suggest(key, keys)}")
        return self

    def text(self, default: str | None = None) -> str:
        if self.value is None:
            return self.fail("is required") if default is None else default
        if isinstance(self.value, bool):
            return str(self.value).lower()
        if not isinstance(self.value, str | int | float):
            self.fail("must be text")
        if re.search("[\ud800-\udfff]", str(self.value)):
            self.fail("holds half of a surrogate pair")
        return str(self.value)

    def optional_text(self) -> str | None:
        return self.text() if self else None

    def texts(self) -> tuple[str, ...]:
        return tuple(item.text() for item in self)

    def text_map(self) -> dict[str, str]:
        return {key: field.text("") for key, field in self.items()}

    def choice(self, choices: Collection[Choice], default: str | None = None) -> Choice:
        """Gives the one of `choices` that is written here, typed as they are."""
        text = self.text(default)
        if text not in choices:
            self.fail(f"unknown value '{text}'; {_suggest(text, choices)}")
        return cast(Choice, text)

    def flag(self, default: bool = False) -> bool:
        text = self.text(str(default)).lower()
        if text not in ("true", "false"):
            self.fail("must be true or false")
        return text == "true"

    def integer(self, default: int | None = None, *, least: int = 0, most: int = 2**63 - 1) -> int:
        if not self and default is not None:
            return default
        if not re.fullmatch(r"-?[0-9]{1,19}", self.text()) or not least <= int(self.text()) <= most:
            self.fail(f"must be a whole number, at least {least}" + (f" and at most {most}" if most < 2**62 else ""))
        return int(self.text())

    def milliseconds(self, default: str | None = None) -> int:
        text = self.text(default).replace(" ", "")
        if not text or _DURATION.sub("", text):
            self.fail("must be a duration such as 500ms, 57s, 5m, 1h30m or 2d")
        return sum(round(float(amount) * _UNIT_MS[unit]) for amount, unit in _DURATION.findall(text))


def _suggest(given: str, choices: Collection[str]) -> str:
    from difflib import get_close_matches

    by_lower_case = {choice.lower(): choice for choice in choices}
    for close in get_close_matches(given[:100].lower(), by_lower_case, n=1):
        return f"did you mean '{by_lower_case[close]}'?"
    return "use one of: " + ", ".join(choices)
