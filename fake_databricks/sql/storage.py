"""The rows of tables, in a locked-down DuckDB that starts when a statement first needs it.

The catalog is the one truth about a table. DuckDB holds its rows under a name made from the table's id.
"""

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from fake_databricks.catalog.securables import Column, Securable
from fake_databricks.sql.errors import SqlError
from fake_databricks.sql.types import quoted

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

TIME_LIMIT_SECONDS = 30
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
_WHOLE_PART = """CREATE MACRO whole_part(x) AS CASE
    WHEN regexp_matches(typeof(x), '^(DECIMAL|DOUBLE|FLOAT)') THEN trunc(CAST(CAST(x AS VARCHAR) AS DECIMAL(38, 18)))
    ELSE CAST(x AS BIGINT) END"""
_CONDITIONS = (
    (
        r"NOT NULL constraint failed: \w+\.(.*)",
        "DELTA_NOT_NULL_CONSTRAINT_VIOLATED",
        "NOT NULL constraint violated for column: {}.",
    ),
    (
        r'(?:Referenced column|does not have a column (?:named|with name)) "(.*?)"',
        "UNRESOLVED_COLUMN.WITH_SUGGESTION",
        "A column, variable, or function parameter with name `{}` cannot be resolved.",
    ),
    (r'Ambiguous reference to column name "(.*?)"', "AMBIGUOUS_REFERENCE", "Reference `{}` is ambiguous."),
    (r"(?i)(division|modulo) by zero", "DIVIDE_BY_ZERO", "Division by zero."),
    (r"Conversion Error: (.*)", "CAST_INVALID_INPUT", "{}"),
    (r"Out of Range Error: (.*)", "ARITHMETIC_OVERFLOW", "{}"),
    (r"Parser Error: (.*)", "PARSE_SYNTAX_ERROR", "{}"),
    (r"(?i)(interrupt)", "QUERY_TIMEOUT", f"The statement ran for more than {TIME_LIMIT_SECONDS} seconds."),
    (r"(?:[\w ]+ Error: )?(.*)", "ANALYSIS_ERROR", "{}"),
)


class Storage:
    def __init__(self) -> None:
        self._stored: set[str] = set()

    @cached_property
    def _database(self) -> "DuckDBPyConnection":
        import duckdb

        database = duckdb.connect(config=_LOCK_DOWN)
        database.execute("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL ieee_floating_point_ops = false")
        database.execute(_WHOLE_PART)
        database.execute("SET lock_configuration = true")
        return database

    @contextmanager
    def connection(self) -> Iterator["DuckDBPyConnection"]:
        """One transaction, under the time limit, with DuckDB's errors told as Databricks tells them."""
        import duckdb

        with self._database.cursor() as cursor:
            deadline = threading.Timer(TIME_LIMIT_SECONDS, cursor.interrupt)
            deadline.start()
            try:
                yield cursor.begin()
                cursor.commit()
            except duckdb.Error as error:
                raise _as_sql_error(str(error)) from None
            finally:
                deadline.cancel()

    def name_of(self, table: Securable) -> str:
        name = _stored_name(table)
        if name not in self._stored:
            with self.connection() as cursor:
                cursor.execute(f"CREATE TABLE {name} ({_definitions(cursor, name, table.columns)})")
            self._stored.add(name)
        return name

    def reshape(self, table: Securable, columns: Sequence[Column], sources: Mapping[str, str]) -> None:
        """Moves the rows into new columns. `sources` names the old column of each that has one."""
        if (name := _stored_name(table)) not in self._stored:
            return
        values = ", ".join(quoted(sources[column.name]) if column.name in sources else "NULL" for column in columns)
        with self.connection() as cursor:
            cursor.execute(f"CREATE TABLE reshaped ({_definitions(cursor, name, columns)})")
            cursor.execute(f"INSERT INTO reshaped SELECT {values} FROM {name}")
            cursor.execute(f"DROP TABLE {name}; ALTER TABLE reshaped RENAME TO {name}")

    def discard(self, table: Securable) -> None:
        if (name := _stored_name(table)) in self._stored:
            with self.connection() as cursor:
                cursor.execute(f"DROP TABLE {name}; DROP SEQUENCE IF EXISTS {name}_identity")
            self._stored.remove(name)


def _stored_name(table: Securable) -> str:
    return "t_" + table.id.replace("-", "")


def _definitions(cursor: "DuckDBPyConnection", name: str, columns: Sequence[Column]) -> str:
    if not columns:
        raise SqlError("DELTA_READ_TABLE_WITHOUT_COLUMNS", "The table has no columns.")
    if any(column.identity for column in columns):
        cursor.execute(f"CREATE SEQUENCE IF NOT EXISTS {name}_identity")
    return ", ".join(
        f"{quoted(column.name)} {column.type.storage}"
        + (f" DEFAULT nextval('{name}_identity')" if column.identity else "")
        + ("" if column.nullable else " NOT NULL")
        for column in columns
    )


def _as_sql_error(message: str) -> SqlError:
    return next(
        SqlError(condition, text.format(found[1]))
        for pattern, condition, text in _CONDITIONS
        if (found := re.search(pattern, message))
    )
