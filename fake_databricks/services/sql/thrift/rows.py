"""This module writes a result in Thrift's column-based form, which needs no Arrow on either side."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from databricks.sql.thrift_api.TCLIService import ttypes

from fake_databricks.core.sql.types import ColumnType
from fake_databricks.services.catalog.securables import Column
from fake_databricks.services.sql.duck import cells
from fake_databricks.services.sql.thrift.wire import ThriftStruct


class _NativeEncoding(NamedTuple):
    """A native encoding carries the values of one type as they are. A type that has none goes as text."""

    field: str
    """The field of `TColumn` that holds the values."""
    column_class: Callable[[list[object], bytes], ThriftStruct]
    null_placeholder: object


_NATIVE_ENCODINGS = {
    "BOOLEAN": _NativeEncoding("boolVal", ttypes.TBoolColumn, False),
    "BYTE": _NativeEncoding("byteVal", ttypes.TByteColumn, 0),
    "SHORT": _NativeEncoding("i16Val", ttypes.TI16Column, 0),
    "INT": _NativeEncoding("i32Val", ttypes.TI32Column, 0),
    "LONG": _NativeEncoding("i64Val", ttypes.TI64Column, 0),
    "FLOAT": _NativeEncoding("doubleVal", ttypes.TDoubleColumn, 0.0),
    "DOUBLE": _NativeEncoding("doubleVal", ttypes.TDoubleColumn, 0.0),
    "BINARY": _NativeEncoding("binaryVal", ttypes.TBinaryColumn, b""),
}
_TYPE_IDS = {
    "BOOLEAN": ttypes.TTypeId.BOOLEAN_TYPE,
    "BYTE": ttypes.TTypeId.TINYINT_TYPE,
    "SHORT": ttypes.TTypeId.SMALLINT_TYPE,
    "INT": ttypes.TTypeId.INT_TYPE,
    "LONG": ttypes.TTypeId.BIGINT_TYPE,
    "FLOAT": ttypes.TTypeId.FLOAT_TYPE,
    "DOUBLE": ttypes.TTypeId.DOUBLE_TYPE,
    "DECIMAL": ttypes.TTypeId.DECIMAL_TYPE,
    "BINARY": ttypes.TTypeId.BINARY_TYPE,
    "STRING": ttypes.TTypeId.STRING_TYPE,
    "CHAR": ttypes.TTypeId.STRING_TYPE,
    "VARIANT": ttypes.TTypeId.STRING_TYPE,
    "DATE": ttypes.TTypeId.DATE_TYPE,
    "TIMESTAMP": ttypes.TTypeId.TIMESTAMP_TYPE,
    "TIMESTAMP_NTZ": ttypes.TTypeId.TIMESTAMP_TYPE,
    "ARRAY": ttypes.TTypeId.ARRAY_TYPE,
    "MAP": ttypes.TTypeId.MAP_TYPE,
    "STRUCT": ttypes.TTypeId.STRUCT_TYPE,
}
_BITS_PER_BYTE = 8


def table_schema(columns: Sequence[Column]) -> ThriftStruct:
    return ttypes.TTableSchema([_describe_column(column, position) for position, column in enumerate(columns, start=1)])


def row_set(columns: Sequence[Column], rows: Sequence[Sequence[object]], offset: int) -> ThriftStruct:
    encoded_columns = []
    for index, column in enumerate(columns):
        values = [row[index] for row in rows]
        encoded_columns.append(_encode_column(values, column.type))
    return ttypes.TRowSet(startRowOffset=offset, rows=[], columns=encoded_columns, columnCount=len(columns))


def _describe_column(column: Column, position: int) -> ThriftStruct:
    qualifiers = {}
    if column.type.precision:
        qualifiers["precision"] = ttypes.TTypeQualifierValue(i32Value=column.type.precision)
        qualifiers["scale"] = ttypes.TTypeQualifierValue(i32Value=column.type.scale)
    entry = ttypes.TPrimitiveTypeEntry(_TYPE_IDS[column.type.name], ttypes.TTypeQualifiers(qualifiers))
    return ttypes.TColumnDesc(column.name, ttypes.TTypeDesc([ttypes.TTypeEntry(primitiveEntry=entry)]), position)


def _encode_column(values: list[object], column_type: ColumnType) -> ThriftStruct:
    nulls = _null_bitmap(values)
    encoding = _NATIVE_ENCODINGS.get(column_type.name)
    if encoding is None:
        texts = [_as_text(value, column_type) for value in values]
        return ttypes.TColumn(stringVal=ttypes.TStringColumn(texts, nulls))
    filled = [encoding.null_placeholder if value is None else value for value in values]
    return ttypes.TColumn(**{encoding.field: encoding.column_class(filled, nulls)})


def _null_bitmap(values: list[object]) -> bytes:
    """Sets one bit for each null, starting from the lowest bit of the first byte."""
    bitmap = bytearray(len(values) // _BITS_PER_BYTE + 1)
    for index, value in enumerate(values):
        if value is None:
            byte, bit = divmod(index, _BITS_PER_BYTE)
            bitmap[byte] |= 1 << bit
    return bytes(bitmap)


def _as_text(value: object, column_type: ColumnType) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ")
    return cells.cell(value, column_type) or ""
