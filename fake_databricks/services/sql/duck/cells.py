"""This module names DuckDB's types and writes its values in the way that Databricks does."""

import base64
import json
import math
from array import array
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from fake_databricks.core.errors import NotServed
from fake_databricks.core.sql import types
from fake_databricks.core.sql.types import ColumnType

if TYPE_CHECKING:
    from duckdb.sqltypes import DuckDBPyType

_SCALARS_BY_DUCKDB_NAME = {
    **{scalar.storage: scalar for scalar in types.SCALARS.values()},
    "HUGEINT": types.SCALARS["bigint"],
    "UBIGINT": types.SCALARS["bigint"],
    "UINTEGER": types.SCALARS["bigint"],
    "BIGNUM": types.SCALARS["bigint"],
    "UUID": types.SCALARS["string"],
    '"NULL"': types.SCALARS["string"],
}
_MAX_FLOAT32_DIGITS = 9
# Java, and so Databricks, writes a number outside this range with an exponent.
_PLAIN_NOTATION_FROM = 1e-3
_PLAIN_NOTATION_BELOW = 1e7


def column_type(duckdb_type: "DuckDBPyType") -> ColumnType:
    """Returns the Databricks type that stands for a type of DuckDB's."""
    if scalar := _SCALARS_BY_DUCKDB_NAME.get(str(duckdb_type)):
        return scalar
    if duckdb_type.id not in ("decimal", "list", "map", "struct"):
        raise NotServed(f"SQL results of the type {duckdb_type}")
    children: list[tuple[str, Any]] = duckdb_type.children
    if duckdb_type.id == "decimal":
        precision, scale = (size for _, size in children)
        return types.decimal_of(precision, scale)
    if duckdb_type.id == "struct":
        return types.struct_of([(name, column_type(child)) for name, child in children])
    child_types = [column_type(child) for _, child in children]
    if duckdb_type.id == "list":
        return types.array_of(*child_types)
    return types.map_of(*child_types)


def timestamp_of(milliseconds: int) -> datetime:
    """Returns a time of the workspace's clock as the value of a timestamp column."""
    return datetime.fromtimestamp(milliseconds / 1000, UTC)


def cell(value: object, value_type: ColumnType) -> str | None:
    """Writes a value as a cell of a result, which is text or null. An array, a map or a struct is written as JSON."""
    if value_type.text == "float" and isinstance(value, float):
        value = _shortest_float32(value)
    written = _with_scalars_as_text(value)
    if written is None or isinstance(written, str):
        return written
    return json.dumps(written, separators=(",", ":"), ensure_ascii=False)


def _shortest_float32(value: float) -> float:
    """Returns the shortest decimal that is the same 32-bit number: 0.1 for 0.10000000149011612."""
    for digits in range(1, _MAX_FLOAT32_DIGITS + 1):
        rounded = float(f"{value:.{digits}g}")
        if array("f", [rounded])[0] == value:
            return rounded
    return value


def _with_scalars_as_text(value: object) -> object:
    match value:
        case None:
            return None
        case bool():
            return str(value).lower()
        case float():
            return _float_text(value)
        case Decimal():
            return f"{value:f}"
        case datetime():
            zone = "Z" if value.tzinfo else ""
            return value.replace(tzinfo=None).isoformat(timespec="milliseconds") + zone
        case date():
            return value.isoformat()
        case bytes():
            return base64.b64encode(value).decode()
        case list() | tuple():
            return [_with_scalars_as_text(item) for item in value]
        case dict():
            return {str(_with_scalars_as_text(key)): _with_scalars_as_text(item) for key, item in value.items()}
    return str(value)


def _float_text(value: float) -> str:
    if not math.isfinite(value):
        return json.dumps(value)  # It writes NaN, Infinity and -Infinity as Java does.
    if value == 0 or _PLAIN_NOTATION_FROM <= abs(value) < _PLAIN_NOTATION_BELOW:
        return str(value)
    digits, _, exponent = f"{Decimal(repr(value)).normalize():e}".partition("e")
    if "." not in digits:
        digits += ".0"
    return f"{digits}E{int(exponent)}"
