"""This module runs MERGE.

It cannot simply hand the statement to DuckDB, which would match the columns of a `*` by position and not by name, and
would let two source rows change one target row.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from sqlglot import exp

from fake_databricks.core.sql.errors import SqlError, backticked
from fake_databricks.core.sql.types import quoted
from fake_databricks.services.sql.query.translate import select_all_from
from fake_databricks.services.sql.session import Result, Session, result_of
from fake_databricks.services.sql.statements.write_target import (
    ColumnValue,
    WriteTarget,
    check_arity,
    insert_lists,
    refuse_other_clauses,
    set_clause,
)

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Cursor

_RowMatch = Literal["MATCHED", "NOT MATCHED", "NOT MATCHED BY SOURCE"]

_HEADING = "num_affected_rows:bigint num_updated_rows:bigint num_deleted_rows:bigint num_inserted_rows:bigint"


class _WhenClause(NamedTuple):
    """A WHEN clause says what to do with some rows. Its condition and its action are in DuckDB's SQL."""

    rows: _RowMatch
    condition: str
    action: str


def merge(session: Session, statement: exp.Merge) -> Result:
    _check_merge(statement)
    target = WriteTarget(session, statement.this, statement, reads_rows=True)
    source = statement.args["using"]
    source_sql = target.translate_query(select_all_from(source.copy()))
    source_alias = quoted(source.alias_or_name or "_source")
    source_columns = {
        column.name.lower(): f"{source_alias}.{quoted(column.name)}" for column in session.storage.describe(source_sql)
    }
    join = f"incoming AS {source_alias} ON {target.translate(statement.args['on'])}"
    clauses = _translate_clauses(target, statement.args["whens"].expressions, source_columns)
    clauses_sql = " ".join(f"WHEN {clause.rows} AND ({clause.condition}) THEN {clause.action}" for clause in clauses)

    with target.transaction() as cursor:
        cursor.execute(f"CREATE TEMP TABLE incoming AS {source_sql}")
        _refuse_ambiguous_matches(cursor, target, join, clauses)
        cursor.execute(f"MERGE INTO {target.stored_name_with_alias} USING {join} {clauses_sql} RETURNING merge_action")
        counts = Counter(action for (action,) in cursor.fetchall())
    return result_of(_HEADING, [(counts.total(), counts["UPDATE"], counts["DELETE"], counts["INSERT"])])


def _check_merge(statement: exp.Merge) -> None:
    refuse_other_clauses(statement, "using", "on", "whens", "with_")
    has_all_parts = all(statement.args.get(part) for part in ("using", "on", "whens"))
    if not has_all_parts or not statement.args["whens"].expressions:
        raise SqlError("PARSE_SYNTAX_ERROR", "Syntax error at or near 'MERGE': it needs USING, ON and WHEN.")


def _refuse_ambiguous_matches(cursor: "Cursor", target: WriteTarget, join: str, clauses: list[_WhenClause]) -> None:
    """Fails if two source rows would change one target row. Delta allows it only if every match is deleted."""
    matched_clauses = [clause for clause in clauses if clause.rows == "MATCHED"]
    deletes_every_match = matched_clauses == [_WhenClause("MATCHED", "true", "DELETE")]
    if not matched_clauses or deletes_every_match:
        return
    changes_the_row = " OR ".join(f"({clause.condition})" for clause in matched_clauses)
    cursor.execute(
        f"SELECT 1 FROM {target.stored_name_with_alias} JOIN {join} WHERE {changes_the_row} "
        f"GROUP BY {quoted(target.alias)}.rowid HAVING count(*) > 1 LIMIT 1"
    )
    if cursor.fetchall():
        raise SqlError(
            "DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE",
            "Cannot perform Merge as multiple source rows matched and attempted to modify the same target row.",
        )


def _translate_clauses(
    target: WriteTarget, whens: Sequence[exp.When], source_columns: Mapping[str, str]
) -> list[_WhenClause]:
    conditions = [_condition(target, when) for when in whens]
    return [
        _WhenClause(_row_match(when), condition, _action(target, when.args["then"], source_columns))
        for when, condition in zip(whens, conditions, strict=True)
    ]


def _row_match(when: exp.When) -> _RowMatch:
    if when.args["matched"]:
        return "MATCHED"
    if when.args.get("source"):
        return "NOT MATCHED BY SOURCE"
    return "NOT MATCHED"


def _condition(target: WriteTarget, when: exp.When) -> str:
    condition = when.args.get("condition")
    return target.translate(condition) if condition else "true"


def _action(target: WriteTarget, then: exp.Expr, source_columns: Mapping[str, str]) -> str:
    match then:
        case exp.Update() if any(isinstance(node, exp.Star) for node in then.expressions):
            return f"UPDATE {set_clause(_values_by_name(target, source_columns))}"
        case exp.Update():
            return f"UPDATE {set_clause(target.assigned_values(then.expressions))}"
        case exp.Insert(this=exp.Star()):
            return _insert_action(_values_by_name(target, source_columns))
        case exp.Insert(this=exp.Tuple(expressions=columns), expression=exp.Tuple(expressions=values)):
            return _insert_action(_values_by_position(target, columns, values))
        case exp.Var() if then.name.upper() == "DELETE":
            return "DELETE"
    raise SqlError("PARSE_SYNTAX_ERROR", "Syntax error at or near 'THEN'.")


def _insert_action(values: list[ColumnValue]) -> str:
    names, expressions = insert_lists(values)
    return f"INSERT ({names}) VALUES ({expressions})"


def _values_by_position(target: WriteTarget, columns: list[exp.Expr], values: list[exp.Expr]) -> list[ColumnValue]:
    check_arity(columns, values)
    return [
        ColumnValue(target.column(column), target.translate(value))
        for column, value in zip(columns, values, strict=True)
    ]


def _values_by_name(target: WriteTarget, source_columns: Mapping[str, str]) -> list[ColumnValue]:
    """Spells out a `*`: each column takes the source's column of the same name. An identity column needs none."""
    values = []
    for column in target.table.columns:
        if source_column := source_columns.get(column.name.lower()):
            values.append(ColumnValue(column, source_column))
        elif not column.identity:
            raise SqlError(
                "DELTA_MERGE_UNRESOLVED_EXPRESSION", f"Cannot resolve {backticked(column.name)} in the source."
            )
    return values
