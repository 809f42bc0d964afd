"""DuckDB's types and values as Databricks names and writes them."""

import base64
import ctypes
import json
import math
from datetime import date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from fake_databricks.core.errors import NotServed
from fake_databricks.core.sql import types
from fake_databricks.core.sql.types import ColumnType

if TYPE_CHECKING:
    from duckdb.sqltypes import DuckDBPyType

_BY_STORAGE = (
    {scalar.storage: scalar for scalar in types.SCALARS.values()}
    | dict.fromkeys(("HUGEINT", "UBIGINT", "UINTEGER", "BIGNUM"), types.SCALARS["bigint"])
    | dict.fromkeys(("UUID", '"NULL"'), types.SCALARS["string"])
)


def column_type(stored: "DuckDBPyType") -> ColumnType:
    if scalar := _BY_STORAGE.get(str(stored)):
        return scalar
    if stored.id not in ("decimal", "list", "map", "struct"):
        raise NotServed(f"SQL results of the type {stored}")
    children: list[tuple[str, Any]] = stored.children
    if stored.id == "decimal":
        return types.decimal_of(*(size for _, size in children))
    fields = [(name, column_type(child)) for name, child in children]
    if stored.id == "struct":
        return types.struct_of(fields)
    return types.array_of(fields[0][1]) if stored.id == "list" else types.map_of(fields[0][1], fields[1][1])


def cell(value: object, kind: ColumnType) -> str | None:
    """Every cell is text or null."""
    written = _written(_as_single(value) if kind.text == "float" and isinstance(value, float) else value)
    return (
        written if isinstance(written, str | None) else json.dumps(written, separators=(",", ":"), ensure_ascii=False)
    )


def _as_single(value: float) -> float:
    """The shortest decimal that is the same 32-bit number."""
    shorter = (float(f"{value:.{digits}g}") for digits in range(1, 10))
    return next((each for each in shorter if ctypes.c_float(each).value == value), value)


def _written(value: object) -> object:
    match value:
        case None:
            return None
        case bool():
            return str(value).lower()
        case float() if not math.isfinite(value):
            return json.dumps(value)
        case float() if value and not 1e-3 <= abs(value) < 1e7:
            digits, _, exponent = f"{Decimal(repr(value)).normalize():e}".partition("e")
            return f"{digits}{'' if '.' in digits else '.0'}E{int(exponent)}"
        case Decimal():
            return f"{value:f}"
        case datetime():
            return value.replace(tzinfo=None).isoformat(timespec="milliseconds") + ("Z" if value.tzinfo else "")
        case date():
            return value.isoformat()
        case bytes():
            return base64.b64encode(value).decode()
        case list() | tuple():
            return [_written(item) for item in value]
        case dict():
            return {str(_written(key)): _written(item) for key, item in value.items()}
    return str(value)
