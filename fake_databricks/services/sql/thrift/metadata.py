"""This module answers Thrift's calls that list catalogs, schemas, tables and columns."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from fake_databricks.services.catalog.securables import Securable
from fake_databricks.services.sql.session import ObjectKind, Result, Session, result_of
from fake_databricks.services.sql.thrift.wire import ThriftStruct

_TABLES_HEADING = "TABLE_CAT TABLE_SCHEM TABLE_NAME TABLE_TYPE REMARKS"
_COLUMNS_HEADING = (
    "TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME TYPE_NAME NULLABLE:int REMARKS ORDINAL_POSITION:int IS_NULLABLE"
)


def catalogs(session: Session, request: ThriftStruct) -> Result:
    return result_of("TABLE_CAT", map(_name_parts, _matching(session, "catalog")))


def schemas(session: Session, request: ThriftStruct) -> Result:
    found = _matching(session, "schema", request.catalogName, request.schemaName)
    return result_of("TABLE_SCHEM TABLE_CATALOG", [_name_parts(schema)[::-1] for schema in found])


def tables(session: Session, request: ThriftStruct) -> Result:
    rows = []
    for table in _matching(session, "table", request.catalogName, request.schemaName, request.tableName):
        table_type = "VIEW" if table.is_view else "TABLE"
        if not request.tableTypes or table_type in request.tableTypes:
            rows.append((*_name_parts(table), table_type, table.info.get("comment", "")))
    return result_of(_TABLES_HEADING, rows)


def columns(session: Session, request: ThriftStruct) -> Result:
    rows = []
    for table in _matching(session, "table", request.catalogName, request.schemaName, request.tableName):
        for position, column in enumerate(table.columns):
            if not _is_like(column.name, request.columnName):
                continue
            row = (
                *_name_parts(table),
                column.name,
                column.type.text.upper(),
                1 if column.nullable else 0,
                column.comment or "",
                position,
                "YES" if column.nullable else "NO",
            )
            rows.append(row)
    return result_of(_COLUMNS_HEADING, rows)


def _name_parts(securable: Securable) -> list[str]:
    return securable.full_name.split(".")


def _matching(session: Session, kind: ObjectKind, *patterns: str | None) -> Iterator[Securable]:
    """Yields, by name, the objects that the caller may see and whose name fits the patterns, part by part."""
    for securable in sorted(session.metastore.root.descendants(), key=lambda each: each.full_name):
        if securable.kind != kind:
            continue
        name_fits = all(map(_is_like, _name_parts(securable), patterns))
        if name_fits and session.metastore.access.sees(securable):
            yield securable


def _is_like(name: str, pattern: str | None) -> bool:
    """Matches as SQL's LIKE does, in any case. No pattern matches every name."""
    if not pattern:
        return True
    glob = pattern.lower().replace("[", "[[]").replace("%", "*").replace("_", "?")
    glob = glob.replace("\\?", "_")  # An escaped underscore stands for itself.
    return fnmatchcase(name.lower(), glob)
