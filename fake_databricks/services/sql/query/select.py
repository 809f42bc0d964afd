"""Statements that read rows."""

from fake_databricks.core.sql.errors import SqlError
from fake_databricks.services.catalog.securables import Column, Securable
from fake_databricks.services.sql.duck import cells
from fake_databricks.services.sql.query.binding import Binder
from fake_databricks.services.sql.query.translate import parse_query
from fake_databricks.services.sql.session import Result, Session

MAX_RESULT_BYTES = 25 * 2**20


def translated(session: Session, query: str, defining: Securable | None = None) -> str:
    return Binder(session, (defining,) if defining else ()).sql(parse_query(query))


def select(session: Session, query: str) -> Result:
    sql = translated(session, query)
    rows: list[tuple[object, ...]] = []
    with session.working(transaction=False) as cursor:
        columns, size = [Column(name, cells.column_type(kind)) for name, kind, *_ in cursor.execute(sql).description], 0
        while batch := cursor.fetchmany(2048):
            rows += batch
            if (size := size + len(str(batch))) > MAX_RESULT_BYTES:
                raise SqlError("INLINE_RESULT_TOO_LARGE", "A result cannot exceed 25 MiB.")
    return Result(columns, rows)


def columns_of(session: Session, query: str, defining: Securable | None = None) -> list[Column]:
    return session.storage.describe(translated(session, query, defining))
