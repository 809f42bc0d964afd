"""This module stores the rows of tables, in a locked-down DuckDB that starts when a statement first needs it.

The catalog is the one truth about a table. DuckDB holds its rows under a name made from the table's id.
"""

import logging
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from fake_databricks.core.sql.errors import SqlError
from fake_databricks.core.sql.types import quoted
from fake_databricks.services.catalog.securables import Column, Securable
from fake_databricks.services.sql.duck import cells
from fake_databricks.services.sql.duck.errors import databricks_error
from fake_databricks.services.sql.duck.macros import MACROS

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Cursor

logger = logging.getLogger(__name__)

STAGED = "staged"
"""The name of the DuckDB table in which new rows are gathered, before they replace a table's own."""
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
    """The storage holds the rows of all of a workspace's tables. A table gets its place when it is first used."""

    def __init__(self) -> None:
        self._stored_names: set[str] = set()
        self.write_lock = threading.Lock()
        """Statements that write take turns, so that none conflicts with another. Take it before the workspace's."""

    @cached_property
    def _database(self) -> "Cursor":
        import duckdb

        logger.info("starting DuckDB %s for the rows of tables", duckdb.__version__)
        database = duckdb.connect(config=_LOCK_DOWN)
        database.execute("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL ieee_floating_point_ops = false")
        database.execute(MACROS)
        database.execute("SET lock_configuration = true")
        return database

    @contextmanager
    def cursor(self, *, transaction: bool = True) -> Iterator["Cursor"]:
        """Gives a cursor whose errors are Databricks' own. A transaction is committed unless the block raises."""
        import duckdb

        with self._database.cursor() as cursor:
            try:
                if transaction:
                    cursor.begin()
                yield cursor
                if transaction:
                    cursor.commit()
            except duckdb.Error as error:
                raise databricks_error(str(error)) from None

    def describe(self, query: str) -> list[Column]:
        """Returns the columns of a query in DuckDB's SQL, without running it."""
        with self.cursor(transaction=False) as cursor:
            relation = cursor.sql(query)
            return [
                Column(name, cells.column_type(duckdb_type))
                for name, duckdb_type in zip(relation.columns, relation.types, strict=True)
            ]

    def ensure_table(self, table: Securable) -> str:
        """Makes the table in DuckDB if it is not there yet, and returns its name there."""
        name = _stored_name(table)
        if name not in self._stored_names:
            with self.cursor() as cursor:
                create_table(cursor, name, table.columns, final_name=name)
            self._stored_names.add(name)
        return name

    def reshape(self, table: Securable, columns: Sequence[Column], old_names: Mapping[str, str]) -> None:
        """Moves the rows into new columns. `old_names` says which old column fills each; the others are null."""
        name = _stored_name(table)
        if name not in self._stored_names:
            return
        values = [quoted(old_names[column.name]) if column.name in old_names else "NULL" for column in columns]
        with self.cursor() as cursor:
            create_table(cursor, STAGED, columns, final_name=name)
            cursor.execute(f"INSERT INTO {STAGED} SELECT {', '.join(values)} FROM {name}")
        self.adopt_staged(table)

    def adopt_staged(self, table: Securable) -> None:
        """Gives the table the staged rows in one step, so that a reader sees either the old rows or the new."""
        name = _stored_name(table)
        with self.cursor() as cursor:
            cursor.execute(f"DROP TABLE IF EXISTS {name}; ALTER TABLE {STAGED} RENAME TO {name}")
        self._stored_names.add(name)

    def discard(self, table: Securable) -> None:
        name = _stored_name(table)
        if name not in self._stored_names:
            return
        with self.cursor() as cursor:
            cursor.execute(f"DROP TABLE {name}; DROP SEQUENCE IF EXISTS {name}_identity")
        self._stored_names.remove(name)


def _stored_name(table: Securable) -> str:
    return "t_" + table.id.replace("-", "")


def create_table(cursor: "Cursor", name: str, columns: Sequence[Column], *, final_name: str) -> None:
    """Makes an empty DuckDB table. Its identity sequence is named after `final_name`, which a staged table will get."""
    if not columns:
        raise SqlError("DELTA_READ_TABLE_WITHOUT_COLUMNS", "The table has no columns.")
    sequence = f"{final_name}_identity"
    if any(column.identity for column in columns):
        cursor.execute(f"CREATE SEQUENCE IF NOT EXISTS {sequence}")
    definitions = ", ".join(_column_definition(column, sequence) for column in columns)
    cursor.execute(f"CREATE OR REPLACE TABLE {name} ({definitions})")


def _column_definition(column: Column, sequence: str) -> str:
    definition = f"{quoted(column.name)} {column.type.storage}"
    if column.identity:
        definition += f" DEFAULT nextval('{sequence}')"
    if not column.nullable:
        definition += " NOT NULL"
    return definition
