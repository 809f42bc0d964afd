"""Thrift's calls that list catalogs, schemas, tables and columns."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from fake_databricks.services.catalog.securables import Securable
from fake_databricks.services.sql.session import Result, Session, listing


def _is_like(name: str, pattern: str | None) -> bool:
    glob = (pattern or "%").lower().replace("[", "[[]").replace("%", "*").replace("_", "?").replace("\\?", "_")
    return fnmatchcase(name.lower(), glob)


def _matching(session: Session, request: Any, kind: str) -> Iterator[tuple[list[str], Securable]]:
    patterns = [getattr(request, name, None) for name in ("catalogName", "schemaName", "tableName")]
    for item in sorted(session.metastore.root.descendants(), key=lambda item: item.full_name):
        names = item.full_name.split(".")
        if item.kind == kind and all(map(_is_like, names, patterns)) and session.metastore.access.sees(item):
            yield names, item


def catalogs(session: Session, request: Any) -> Result:
    return listing("TABLE_CAT", (names for names, _ in _matching(session, request, "catalog")))


def schemas(session: Session, request: Any) -> Result:
    return listing("TABLE_SCHEM TABLE_CATALOG", (names[::-1] for names, _ in _matching(session, request, "schema")))


def tables(session: Session, request: Any) -> Result:
    rows = [
        (*names, "VIEW" if table.is_view else "TABLE", table.info.get("comment", ""))
        for names, table in _matching(session, request, "table")
    ]
    return listing(
        "TABLE_CAT TABLE_SCHEM TABLE_NAME TABLE_TYPE REMARKS",
        (row for row in rows if row[3] in (request.tableTypes or row[3:4])),
    )


def columns(session: Session, request: Any) -> Result:
    rows = (
        (
            *names,
            column.name,
            column.type.text.upper(),
            int(column.nullable),
            column.comment or "",
            position,
            "YES" if column.nullable else "NO",
        )
        for names, table in _matching(session, request, "table")
        for position, column in enumerate(table.columns)
        if _is_like(column.name, request.columnName)
    )
    return listing(
        "TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME TYPE_NAME NULLABLE:int REMARKS ORDINAL_POSITION:int IS_NULLABLE",
        rows,
    )
