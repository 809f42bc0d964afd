"""The rows of tables, in a locked-down DuckDB that starts when a statement first needs it.

The catalog is the one truth about a table. DuckDB holds its rows under a name made from the table's id.
"""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from fake_databricks.core.sql.errors import SqlError
from fake_databricks.core.sql.types import quoted
from fake_databricks.services.catalog.securables import Column, Securable
from fake_databricks.services.sql.duck import cells
from fake_databricks.services.sql.duck.errors import translated
from fake_databricks.services.sql.duck.macros import MACROS

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Cursor

STAGED = "staged"
_LOCK_DOWN: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
    "memory_limit": "1GB",
    "threads": 1,
}


class Storage:
    def __init__(self) -> None:
        self._stored: set[str] = set()
        self.writer = threading.Lock()
        """Statements that write take turns, so none ever conflicts with another. Taken before the workspace's lock."""

    @cached_property
    def _database(self) -> "Cursor":
        import duckdb

        database = duckdb.connect(config=_LOCK_DOWN)
        database.execute("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL ieee_floating_point_ops = false")
        database.execute(MACROS)
        database.execute("SET lock_configuration = true")
        return database

    @contextmanager
    def cursor(self, *, transaction: bool = True) -> Iterator["Cursor"]:
        import duckdb

        with self._database.cursor() as cursor:
            try:
                yield cursor.begin() if transaction else cursor
                if transaction:
                    cursor.commit()
            except duckdb.Error as error:
                raise translated(str(error)) from None

    def describe(self, query: str) -> list[Column]:
        """Binds a query without running it."""
        with self.cursor(transaction=False) as cursor:
            relation = cursor.sql(query)
            return [
                Column(name, cells.column_type(kind))
                for name, kind in zip(relation.columns, relation.types, strict=True)
            ]

    def name_of(self, table: Securable) -> str:
        name = _stored_name(table)
        if name not in self._stored:
            with self.cursor() as cursor:
                create(cursor, name, table.columns, name)
            self._stored.add(name)
        return name

    def reshape(self, table: Securable, columns: Sequence[Column], sources: Mapping[str, str]) -> None:
        """Moves the rows into new columns. `sources` names the old column of each that has one."""
        if (name := _stored_name(table)) not in self._stored:
            return
        values = ", ".join(quoted(sources[column.name]) if column.name in sources else "NULL" for column in columns)
        with self.cursor() as cursor:
            create(cursor, STAGED, columns, name)
            cursor.execute(f"INSERT INTO {STAGED} SELECT {values} FROM {name}")
        self.adopt_staged(table)

    def adopt_staged(self, table: Securable) -> None:
        """In one step, so that a reader sees the old rows or the new."""
        with self.cursor() as cursor:
            cursor.execute(
                f"DROP TABLE IF EXISTS {_stored_name(table)}; ALTER TABLE {STAGED} RENAME TO {_stored_name(table)}"
            )
        self._stored.add(_stored_name(table))

    def discard(self, table: Securable) -> None:
        if (name := _stored_name(table)) in self._stored:
            with self.cursor() as cursor:
                cursor.execute(f"DROP TABLE {name}; DROP SEQUENCE IF EXISTS {name}_identity")
            self._stored.remove(name)


def _stored_name(table: Securable) -> str:
    return "t_" + table.id.replace("-", "")


def create(cursor: "Cursor", name: str, columns: Sequence[Column], final_name: str) -> None:
    if not columns:
        raise SqlError("DELTA_READ_TABLE_WITHOUT_COLUMNS", "The table has no columns.")
    if any(column.identity for column in columns):
        cursor.execute(f"CREATE SEQUENCE IF NOT EXISTS {final_name}_identity")
    definitions = ", ".join(
        f"{quoted(column.name)} {column.type.storage}"
        + (f" DEFAULT nextval('{final_name}_identity')" if column.identity else "")
        + ("" if column.nullable else " NOT NULL")
        for column in columns
    )
    cursor.execute(f"CREATE OR REPLACE TABLE {name} ({definitions})")
