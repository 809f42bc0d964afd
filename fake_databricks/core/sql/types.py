"""Databricks SQL types: how they are written, read back and stored."""

import re
from typing import NamedTuple

from fake_databricks.core.errors import NotServed
from fake_databricks.core.json_objects import Json
from fake_databricks.core.sql.errors import SqlError, backticked
from fake_databricks.core.sql.tokens import Tokens


class ColumnType(NamedTuple):
    text: str
    """As the service reads it back: lower case, aliases resolved, no space after a comma."""
    name: str
    spark: str | Json
    storage: str
    """The type that holds it in DuckDB."""
    precision: int = 0
    scale: int = 0


MAX_DEPTH = 32
WHOLE_NUMBERS = ("tinyint", "smallint", "int", "bigint")
SCALARS = {
    scalar.text: scalar
    for scalar in (
        ColumnType("tinyint", "BYTE", "byte", "TINYINT"),
        ColumnType("smallint", "SHORT", "short", "SMALLINT"),
        ColumnType("int", "INT", "integer", "INTEGER"),
        ColumnType("bigint", "LONG", "long", "BIGINT"),
        ColumnType("float", "FLOAT", "float", "FLOAT"),
        ColumnType("double", "DOUBLE", "double", "DOUBLE"),
        ColumnType("boolean", "BOOLEAN", "boolean", "BOOLEAN"),
        ColumnType("string", "STRING", "string", "VARCHAR"),
        ColumnType("binary", "BINARY", "binary", "BLOB"),
        ColumnType("date", "DATE", "date", "DATE"),
        ColumnType("timestamp", "TIMESTAMP", "timestamp", "TIMESTAMP WITH TIME ZONE"),
        ColumnType("timestamp_ntz", "TIMESTAMP_NTZ", "timestamp_ntz", "TIMESTAMP"),
        ColumnType("variant", "VARIANT", "variant", "JSON"),
    )
}
_ALIASES = {
    "integer": "int",
    "long": "bigint",
    "short": "smallint",
    "byte": "tinyint",
    "real": "float",
    "timestamp_ltz": "timestamp",
}


def quoted(name: str) -> str:
    """A DuckDB identifier."""
    return '"' + name.replace('"', '""') + '"'


def decimal_of(precision: int, scale: int) -> ColumnType:
    text = f"decimal({precision},{scale})"
    if not 1 <= precision <= 38 or scale > precision:
        raise SqlError("UNSUPPORTED_DATATYPE", f'Unsupported data type "{text.upper()}".')
    return ColumnType(text, "DECIMAL", text, text.upper(), precision, scale)


def array_of(element: ColumnType) -> ColumnType:
    spark = {"type": "array", "elementType": element.spark, "containsNull": True}
    return ColumnType(f"array<{element.text}>", "ARRAY", spark, f"{element.storage}[]")


def map_of(key: ColumnType, value: ColumnType) -> ColumnType:
    spark = {"type": "map", "keyType": key.spark, "valueType": value.spark, "valueContainsNull": True}
    return ColumnType(f"map<{key.text},{value.text}>", "MAP", spark, f"MAP({key.storage}, {value.storage})")


def struct_of(fields: list[tuple[str, ColumnType]]) -> ColumnType:
    spark = [{"name": name, "type": kind.spark, "nullable": True, "metadata": {}} for name, kind in fields]
    text = ",".join(
        f"{name if re.fullmatch(r'[A-Za-z0-9_]+', name) else backticked(name)}:{kind.text}" for name, kind in fields
    )
    storage = ", ".join(f"{quoted(name)} {kind.storage}" for name, kind in fields)
    return ColumnType(f"struct<{text}>", "STRUCT", {"type": "struct", "fields": spark}, f"STRUCT({storage})")


def parse_type(text: str) -> ColumnType:
    tokens = Tokens(text)
    parsed = read_type(tokens)
    tokens.finish()
    return parsed


def read_type(tokens: Tokens, depth: int = 0) -> ColumnType:
    if tokens.next.kind != "word":
        tokens.fail()
    if depth > MAX_DEPTH:
        raise SqlError("UNSUPPORTED_DATATYPE", f"A type cannot be nested more than {MAX_DEPTH} levels deep.")
    name = tokens.take().text.lower()
    if scalar := SCALARS.get(_ALIASES.get(name, name)):
        return scalar
    if name in ("decimal", "dec", "numeric"):
        sizes = tokens.parenthesised(tokens.integer) if tokens.at("(") else [10]
        return decimal_of(*[*sizes, 0][:2]) if len(sizes) <= 2 else tokens.fail()
    if name in ("varchar", "char"):
        tokens.expect("(")
        text = f"{name}({tokens.integer()})"
        tokens.expect(")")
        return ColumnType(text, "STRING" if name == "varchar" else "CHAR", text, "VARCHAR")
    if name in ("array", "map", "struct"):
        tokens.expect("<")
        nested = _read_nested(name, tokens, depth + 1)
        tokens.expect(">")
        return nested
    if name in ("interval", "geography", "geometry", "void"):
        raise NotServed(f"the SQL type {name.upper()}")
    raise SqlError("UNSUPPORTED_DATATYPE", f'Unsupported data type "{name.upper()}".')


def _read_nested(name: str, tokens: Tokens, depth: int) -> ColumnType:
    if name == "struct":
        return struct_of(tokens.separated(lambda: _read_field(tokens, depth)))
    first = read_type(tokens, depth)
    if name == "array":
        return array_of(first)
    tokens.expect(",")
    return map_of(first, read_type(tokens, depth))


def _read_field(tokens: Tokens, depth: int) -> tuple[str, ColumnType]:
    name = tokens.identifier()
    tokens.accept(":")
    kind = read_type(tokens, depth)
    tokens.accept("NOT NULL")
    if tokens.accept("COMMENT"):
        tokens.string()
    return name, kind


def literal(value: object) -> str:
    """A DuckDB literal."""
    return "NULL" if value is None else "'" + str(value).replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def stored_as(expression: str, kind: ColumnType) -> str:
    """DuckDB would round a fraction that goes into a whole number, and add an offset to a timestamp's text."""
    macro = "whole_part" if kind.text in WHOLE_NUMBERS else "as_text" if kind.storage == "VARCHAR" else ""
    return f"CAST({macro}({expression}) AS {kind.storage})"
