"""A result in Thrift's column-based form, which needs no Arrow on either side."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from databricks.sql.thrift_api.TCLIService import ttypes

from fake_databricks.core.sql.types import ColumnType
from fake_databricks.services.catalog.securables import Column
from fake_databricks.services.sql.duck import cells

_NATIVE: dict[str, tuple[str, str, Any, object]] = {
    # Thrift's name for the type, the field and class that carry it, and what stands in for a null.
    "BOOLEAN": ("BOOLEAN", "boolVal", ttypes.TBoolColumn, False),
    "BYTE": ("TINYINT", "byteVal", ttypes.TByteColumn, 0),
    "SHORT": ("SMALLINT", "i16Val", ttypes.TI16Column, 0),
    "INT": ("INT", "i32Val", ttypes.TI32Column, 0),
    "LONG": ("BIGINT", "i64Val", ttypes.TI64Column, 0),
    "FLOAT": ("FLOAT", "doubleVal", ttypes.TDoubleColumn, 0.0),
    "DOUBLE": ("DOUBLE", "doubleVal", ttypes.TDoubleColumn, 0.0),
    "BINARY": ("BINARY", "binaryVal", ttypes.TBinaryColumn, b""),
}
_AS_TEXT = {"TIMESTAMP_NTZ": "TIMESTAMP", "VARIANT": "STRING", "CHAR": "STRING"}


def type_name(kind: ColumnType) -> str:
    return _NATIVE[kind.name][0] if kind.name in _NATIVE else _AS_TEXT.get(kind.name, kind.name)


def schema(columns: Sequence[Column]) -> Any:
    def description(position: int, column: Column) -> Any:
        sizes = {"precision": column.type.precision, "scale": column.type.scale} if column.type.precision else {}
        qualifiers = ttypes.TTypeQualifiers(
            {name: ttypes.TTypeQualifierValue(i32Value=size) for name, size in sizes.items()}
        )
        entry = ttypes.TPrimitiveTypeEntry(getattr(ttypes.TTypeId, f"{type_name(column.type)}_TYPE"), qualifiers)
        return ttypes.TColumnDesc(
            column.name, ttypes.TTypeDesc([ttypes.TTypeEntry(primitiveEntry=entry)]), position + 1
        )

    return ttypes.TTableSchema([description(position, column) for position, column in enumerate(columns)])


def row_set(columns: Sequence[Column], rows: Sequence[Sequence[object]], offset: int) -> Any:
    packed = [_column([row[index] for row in rows], column.type) for index, column in enumerate(columns)]
    return ttypes.TRowSet(startRowOffset=offset, rows=[], columns=packed, columnCount=len(columns))


def _column(values: list[object], kind: ColumnType) -> Any:
    nulls = sum(1 << index for index, value in enumerate(values) if value is None).to_bytes(
        len(values) // 8 + 1, "little"
    )
    if kind.name in _NATIVE:
        _, field, carrier, blank = _NATIVE[kind.name]
        return ttypes.TColumn(**{field: carrier([blank if value is None else value for value in values], nulls)})
    texts = [value.isoformat(" ") if isinstance(value, datetime) else cells.cell(value, kind) or "" for value in values]
    return ttypes.TColumn(stringVal=ttypes.TStringColumn(texts, nulls))
