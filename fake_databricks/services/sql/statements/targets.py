"""The table that a statement writes to, and the rules that its rows must keep."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sqlglot import exp

from fake_databricks.core.errors import NotServed
from fake_databricks.core.sql.errors import SqlError, backticked
from fake_databricks.core.sql.types import quoted, stored_as
from fake_databricks.services.catalog.securables import Column, Securable
from fake_databricks.services.sql.query.binding import Binder
from fake_databricks.services.sql.query.translate import name_parts, parse_reading
from fake_databricks.services.sql.session import Session
from fake_databricks.services.sql.syntax import clauses

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Cursor


class Rules:
    """Check constraints and the lengths of VARCHARs, which the stored table knows nothing of."""

    def __init__(self, session: Session, table: Securable) -> None:
        self._broken_by: dict[str, SqlError] = {}
        for name, check in clauses.checks_of(table).items():
            error = SqlError("DELTA_VIOLATE_CONSTRAINT_WITH_VALUES", f"CHECK constraint {name} ({check}) violated.")
            # Delta takes a check that comes out null as broken.
            self._broken_by[f"({Binder(session).sql(parse_reading(check))}) IS NOT TRUE"] = error
        for column in table.columns:
            if length := re.fullmatch(r"(?:var)?char\(([0-9]+)\)", column.type.text):
                error = SqlError(
                    "DELTA_EXCEED_CHAR_VARCHAR_LIMIT",
                    f"A value of {backticked(column.name)} exceeds {column.type.text}.",
                )
                self._broken_by[f"length(rtrim({quoted(column.name)})) > {length[1]}"] = error

    def check(self, cursor: "Cursor", stored: str) -> None:
        for condition, error in self._broken_by.items():
            if cursor.execute(f"SELECT 1 FROM {stored} WHERE {condition} LIMIT 1").fetchall():
                raise error


class Target:
    def __init__(self, session: Session, node: exp.Expr, statement: exp.Expr, *, reads: bool) -> None:
        self._session = session
        self._ctes = statement.args.get("with_")
        self._operation = "WRITE" if isinstance(statement, exp.Insert) else statement.key.upper()
        self.table = table = session.find(name_parts(node))
        clauses.check_kind(table, "TABLE")
        session.metastore.access.require(table, "MODIFY", "SELECT")
        if reads and (table.row_filter or any(column.mask for column in table.columns)):
            raise NotServed(f"{statement.key.upper()} with a condition on a table that has a mask or a row filter")
        self.stored = session.storage.name_of(table)
        self.alias = node.alias or table.name
        self.aliased = f"{self.stored} AS {quoted(self.alias)}"

    def sql(self, node: exp.Expr) -> str:
        return Binder(self._session).sql(node.copy())

    def query(self, node: exp.Expr) -> str:
        """With the CTEs that stand in front of the whole statement."""
        if self._ctes:
            node = exp.select("*").from_(exp.Subquery(this=node.copy()), copy=False)
            node.set("with_", self._ctes.copy())
        return self.sql(node)

    def column(self, node: exp.Expr) -> Column:
        if isinstance(node, exp.Column) and node.table.lower() not in ("", self.alias.lower()):
            raise NotServed(f"assigning to the field {node.sql(dialect='databricks')} in SQL")
        return clauses.column_of(self.table, node.name)

    def written(self, pairs: Sequence[tuple[Column, str]]) -> list[tuple[str, str]]:
        """Each column's name, and its value as it will be stored."""
        if len({column.name for column, _ in pairs}) != len(pairs):
            raise SqlError("COLUMN_ALREADY_EXISTS", "A column is given two values.")
        for column in (column for column, _ in pairs if column.identity == "always"):
            text = f"A value cannot be given for the GENERATED ALWAYS AS IDENTITY column {backticked(column.name)}."
            raise SqlError("DELTA_IDENTITY_COLUMNS_EXPLICIT_INSERT_NOT_SUPPORTED", text)
        return [(quoted(column.name), stored_as(value, column.type)) for column, value in pairs]

    def assignments(self, nodes: Sequence[exp.Expr]) -> list[tuple[Column, str]]:
        if not nodes or not all(isinstance(node, exp.EQ) for node in nodes):
            raise SqlError("PARSE_SYNTAX_ERROR", "Syntax error at or near 'SET': it needs column = value.")
        return [(self.column(node.this), self.sql(node.expression)) for node in nodes]

    def set_clause(self, pairs: Sequence[tuple[Column, str]]) -> str:
        return "SET " + ", ".join(f"{name} = {value}" for name, value in self.written(pairs))

    @contextmanager
    def writing(self) -> Iterator["Cursor"]:
        rules = Rules(self._session, self.table)
        with self._session.working() as cursor:
            yield cursor
            rules.check(cursor, self.stored)
        self._session.metastore.commit(self.table, self._operation)


def check_arity(columns: Sequence[object], values: Sequence[object]) -> None:
    if len(columns) != len(values):
        which = "TOO_MANY" if len(values) > len(columns) else "NOT_ENOUGH"
        text = f"The table takes {len(columns)} columns here, and the data has {len(values)}."
        raise SqlError(f"INSERT_COLUMN_ARITY_MISMATCH.{which}_DATA_COLUMNS", text)


def refuse_other_clauses(statement: exp.Expr, *served: str) -> None:
    for name, value in statement.args.items():
        if value and name not in ("this", *served):
            raise NotServed(f"{statement.key.upper()} with {name.strip('_').replace('_', ' ').upper()} in SQL")
