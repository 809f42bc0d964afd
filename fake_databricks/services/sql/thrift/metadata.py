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
    return result_of("TABLE_CAT", [name for name, _ in _matching(session, "catalog")])


def schemas(session: Session, request: ThriftStruct) -> Result:
    found = _matching(session, "schema", request.catalogName, request.schemaName)
    return result_of("TABLE_SCHEM TABLE_CATALOG", [name[::-1] for name, _ in found])


def tables(session: Session, request: ThriftStruct) -> Result:
    rows = []
    for name, table in _matching(session, "table", request.catalogName, request.schemaName, request.tableName):
        table_type = "VIEW" if table.is_view else "TABLE"
        if not request.tableTypes or table_type in request.tableTypes:
            rows.append((*name, table_type, table.info.get("comment", "")))
    return result_of(_TABLES_HEADING, rows)


def columns(session: Session, request: ThriftStruct) -> Result:
    rows = []
    for name, table in _matching(session, "table", request.catalogName, request.schemaName, request.tableName):
        for position, column in enumerate(table.columns):
            if not _is_like(column.name, request.columnName):
                continue
            row = (
                *name,
                column.name,
                column.type.text.upper(),
                1 if column.nullable else 0,
                column.comment or "",
                position,
                "YES" if column.nullable else "NO",
            )
            rows.append(row)
    return result_of(_COLUMNS_HEADING, rows)


def _matching(session: Session, kind: ObjectKind, *patterns: str | None) -> Iterator[tuple[list[str], Securable]]:
    """Yields, by name, the objects that the caller may see and whose name fits the patterns, part by part.

    Each comes after the parts of its name.
    """
    tree = session.metastore.tree
    of_this_kind = [each for each in tree.descendants(tree.root) if each.kind == kind]
    for securable in sorted(of_this_kind, key=tree.full_name):
        name = tree.name_parts(securable)
        if all(map(_is_like, name, patterns)) and session.metastore.access.sees(securable):
            yield name, securable


def _is_like(name: str, pattern: str | None) -> bool:
    """Matches as SQL's LIKE does, in any case. No pattern matches every name."""
    if not pattern:
        return True
    glob = pattern.lower().replace("[", "[[]").replace("%", "*").replace("_", "?")
    glob = glob.replace("\\?", "_")  # An escaped underscore stands for itself.
    return fnmatchcase(name.lower(), glob)
