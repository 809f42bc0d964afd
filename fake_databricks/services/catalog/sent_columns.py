"""This module reads the columns of a table, or the parameters of a function, as the REST API sends them."""

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, required
from fake_databricks.core.sql.errors import SqlError
from fake_databricks.core.sql.types import ColumnType, parse_type
from fake_databricks.services.catalog.securables import Column


def in_order(sent_columns: list[Json]) -> list[Json]:
    return sorted(sent_columns, key=lambda column: column.get("position", 0))


def read_columns(sent_columns: list[Json]) -> tuple[Column, ...]:
    columns: dict[str, Column] = {}
    for sent in sent_columns:
        name = required(sent, "name", "columns.")
        if name.lower() in columns:
            raise InvalidParameter(f"The name '{name}' is given to two columns.")
        column_type = read_type(sent.get("type_text") or required(sent, "type_name", "columns."))
        columns[name.lower()] = Column(name, column_type, sent.get("nullable", True), sent.get("comment"))
    return tuple(columns.values())


def read_type(text: str) -> ColumnType:
    try:
        return parse_type(text)
    except SqlError as error:
        raise InvalidParameter(str(error)) from None
