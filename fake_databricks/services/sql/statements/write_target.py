"""This module holds what INSERT, UPDATE, DELETE and MERGE share: the table that they write to, and its rules."""

import re
from collections.abc import Iterator, Sequence, Sized
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from sqlglot import exp

from fake_databricks.core.errors import NotServed
from fake_databricks.core.sql.errors import SqlError, backticked
from fake_databricks.core.sql.types import quoted, stored_as
from fake_databricks.services.catalog.securables import Column, Securable
from fake_databricks.services.sql.query.binding import Binder
from fake_databricks.services.sql.query.translate import name_parts, parse_read_only, select_all_from
from fake_databricks.services.sql.session import Session
from fake_databricks.services.sql.statements.row_changes import changing_rows
from fake_databricks.services.sql.syntax import tables

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Cursor

_TYPE_WITH_LENGTH = re.compile(r"(?:var)?char\((?P<length>[0-9]+)\)")


class ColumnValue(NamedTuple):
    """A column value pairs a column of the target with DuckDB's SQL for what a statement writes to it."""

    column: Column
    sql: str

    @property
    def quoted_name(self) -> str:
        return quoted(self.column.name)

    @property
    def stored_sql(self) -> str:
        """The value, converted to the column's type."""
        return stored_as(self.sql, self.column.type)


class RowRules:
    """These rules are a table's check constraints and the lengths of its VARCHARs, which DuckDB does not enforce."""

    def __init__(self, session: Session, table: Securable) -> None:
        self._errors_by_violation: dict[str, SqlError] = {}
        for name, condition in tables.check_constraints_of(table).items():
            sql = Binder(session).translate(parse_read_only(condition))
            # Delta takes a check that comes out null as broken.
            self._errors_by_violation[f"({sql}) IS NOT TRUE"] = SqlError(
                "DELTA_VIOLATE_CONSTRAINT_WITH_VALUES", f"CHECK constraint {name} ({condition}) violated."
            )
        for column in table.columns:
            if limited := _TYPE_WITH_LENGTH.fullmatch(column.type.text):
                self._errors_by_violation[f"length(rtrim({quoted(column.name)})) > {limited['length']}"] = SqlError(
                    "DELTA_EXCEED_CHAR_VARCHAR_LIMIT",
                    f"A value of {backticked(column.name)} exceeds {column.type.text}.",
                )

    def check(self, cursor: "Cursor", rows: str) -> None:
        """Raises the error of the first rule that a stored row breaks."""
        for violation, error in self._errors_by_violation.items():
            if cursor.execute(f"SELECT 1 FROM {rows} WHERE {violation} LIMIT 1").fetchall():
                raise error


class WriteTarget:
    """A write target is the table that one statement writes to. Making one checks that the caller may do so."""

    def __init__(self, session: Session, table_node: exp.Expr, statement: exp.Expr, *, reads_rows: bool) -> None:
        self._session = session
        self._ctes = statement.args.get("with_")
        verb = statement.key.upper()
        self._operation_in_history = "WRITE" if verb == "INSERT" else verb
        self.table = session.find(name_parts(table_node))
        session.require_kind(self.table, "TABLE")
        session.metastore.access.require(self.table, "MODIFY", "SELECT")
        if reads_rows and tables.policies_of(self.table):
            raise NotServed(f"{verb} with a condition on a table that has a mask or a row filter")
        self.stored_name = session.storage.ensure_table(self.table)
        self.alias = table_node.alias or self.table.name
        self.stored_name_with_alias = f"{self.stored_name} AS {quoted(self.alias)}"

    def translate(self, node: exp.Expr) -> str:
        """Returns a part of the statement in DuckDB's SQL."""
        return Binder(self._session).translate(node.copy())

    def translate_query(self, query: exp.Expr) -> str:
        """Returns a query in DuckDB's SQL, with the CTEs that stand in front of the whole statement."""
        if self._ctes:
            query = select_all_from(exp.Subquery(this=query.copy()))
            query.set("with_", self._ctes.copy())
        return self.translate(query)

    def column(self, node: exp.Expr) -> Column:
        if isinstance(node, exp.Column) and node.table.lower() not in ("", self.alias.lower()):
            raise NotServed(f"assigning to the field {node.sql(dialect='databricks')} in SQL")
        return tables.find_column(self.table, node.name)

    def assigned_values(self, assignments: Sequence[exp.Expr]) -> list[ColumnValue]:
        """Reads the `column = value` pairs of a SET."""
        if not assignments or not all(isinstance(node, exp.EQ) for node in assignments):
            raise SqlError("PARSE_SYNTAX_ERROR", "Syntax error at or near 'SET': it needs column = value.")
        return [ColumnValue(self.column(node.this), self.translate(node.expression)) for node in assignments]

    @contextmanager
    def transaction(self) -> Iterator["Cursor"]:
        """Gives a cursor to write with. What the block writes is undone if it breaks one of the table's rules."""
        rules = RowRules(self._session, self.table)
        with changing_rows(self._session, self.table, self._operation_in_history) as cursor:
            yield cursor
            rules.check(cursor, self.stored_name)


def check_writable(values: Sequence[ColumnValue]) -> None:
    """Refuses two values for one column, and a value for a column that is always generated."""
    columns = [value.column for value in values]
    if len({column.name for column in columns}) != len(columns):
        raise SqlError("COLUMN_ALREADY_EXISTS", "A column is given two values.")
    for column in columns:
        if column.identity == "always":
            raise SqlError(
                "DELTA_IDENTITY_COLUMNS_EXPLICIT_INSERT_NOT_SUPPORTED",
                f"A value cannot be given for the GENERATED ALWAYS AS IDENTITY column {backticked(column.name)}.",
            )


def set_clause(values: Sequence[ColumnValue]) -> str:
    check_writable(values)
    return "SET " + ", ".join(f"{value.quoted_name} = {value.stored_sql}" for value in values)


def insert_lists(values: Sequence[ColumnValue]) -> tuple[str, str]:
    """Returns the two lists of an INSERT: the names of the columns, and their values."""
    check_writable(values)
    names = ", ".join(value.quoted_name for value in values)
    expressions = ", ".join(value.stored_sql for value in values)
    return names, expressions


def positional_aliases(columns: Sized) -> list[str]:
    """Returns names to read a query's columns by, since their own may repeat."""
    return [f"c{index}" for index in range(len(columns))]


def check_arity(columns: Sized, values: Sized) -> None:
    if len(columns) != len(values):
        mismatch = "TOO_MANY" if len(values) > len(columns) else "NOT_ENOUGH"
        raise SqlError(
            f"INSERT_COLUMN_ARITY_MISMATCH.{mismatch}_DATA_COLUMNS",
            f"The table takes {len(columns)} columns here, and the data has {len(values)}.",
        )


def refuse_other_clauses(statement: exp.Expr, *served: str) -> None:
    """Refuses a statement that has any clause but these, which are given by sqlglot's names for them."""
    for name, value in statement.args.items():
        if value and name not in ("this", *served):
            clause = name.strip("_").replace("_", " ").upper()
            raise NotServed(f"{statement.key.upper()} with {clause} in SQL")
