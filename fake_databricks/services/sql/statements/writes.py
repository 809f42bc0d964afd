"""This module runs INSERT, UPDATE and DELETE, and hands MERGE on."""

from sqlglot import exp

from fake_databricks.core.errors import NotServed
from fake_databricks.core.sql.errors import SqlError
from fake_databricks.services.catalog.securables import Column
from fake_databricks.services.sql.query.runner import run_query
from fake_databricks.services.sql.query.translate import parse
from fake_databricks.services.sql.session import Result, Session, result_of
from fake_databricks.services.sql.statements.merge import merge
from fake_databricks.services.sql.statements.write_target import (
    ColumnValue,
    WriteTarget,
    check_arity,
    insert_lists,
    positional_aliases,
    refuse_other_clauses,
    set_clause,
)
from fake_databricks.services.sql.syntax import tables


def run_write(session: Session, statement: str) -> Result:
    """Runs a statement that may write. One that starts with WITH can turn out to be a query."""
    tree = parse(statement)
    match tree:
        case exp.Insert():
            return _insert(session, tree)
        case exp.Update() | exp.Delete():
            return _update_or_delete(session, tree)
        case exp.Merge():
            return merge(session, tree)
    return run_query(session, statement)


def _insert(session: Session, insert: exp.Insert) -> Result:
    _check_insert(insert)
    listed_columns = insert.this.expressions if isinstance(insert.this, exp.Schema) else []
    table_node = insert.this.this if listed_columns else insert.this
    replace_where = insert.args.get("where")
    target = WriteTarget(session, table_node, insert, reads_rows=bool(replace_where))

    rows_sql = target.translate_query(insert.expression)
    columns = _columns_to_fill(target, insert, listed_columns, session.storage.describe(rows_sql))
    aliases = positional_aliases(columns)
    names, values = insert_lists([ColumnValue(column, alias) for column, alias in zip(columns, aliases, strict=True)])
    replaced_rows = _condition_of_replaced_rows(target, insert)

    with target.transaction() as cursor:
        if replaced_rows:
            # The new rows may come from the table itself, so they are set aside before any row is deleted.
            cursor.execute(f"CREATE TEMP TABLE incoming AS {rows_sql}")
            rows_sql = "SELECT * FROM incoming"
            cursor.execute(f"DELETE FROM {target.stored_name_with_alias} WHERE {replaced_rows}")
        source = f"SELECT {values} FROM ({rows_sql}) AS _rows({', '.join(aliases)})"
        [(inserted,)] = cursor.execute(f"INSERT INTO {target.stored_name} ({names}) {source}").fetchall()
        if replace_where:
            cursor.execute(f"SELECT count(*) FROM {target.stored_name_with_alias} WHERE {replaced_rows}")
            [(conforming,)] = cursor.fetchall()
            if conforming != inserted:
                raise SqlError(
                    "DELTA_REPLACE_WHERE_MISMATCH", "Written data does not conform to the REPLACE WHERE condition."
                )
    return result_of("num_affected_rows:bigint num_inserted_rows:bigint", [(inserted, inserted)])


def _check_insert(insert: exp.Insert) -> None:
    refuse_other_clauses(insert, "expression", "overwrite", "by_name", "where", "with_")
    if insert.this.find(exp.Partition):
        raise NotServed("INSERT with PARTITION in SQL")
    if not isinstance(insert.expression, exp.Query | exp.Values):
        raise SqlError("PARSE_SYNTAX_ERROR", "Syntax error at or near 'INSERT': it needs a table and rows.")


def _columns_to_fill(
    target: WriteTarget, insert: exp.Insert, listed_columns: list[exp.Expr], query_columns: list[Column]
) -> list[Column]:
    """Returns the table's column for each column of the query."""
    if insert.args.get("by_name"):
        columns = [tables.find_column(target.table, column.name) for column in query_columns]
    elif listed_columns:
        columns = [target.column(node) for node in listed_columns]
    else:
        columns = list(target.table.columns)
    check_arity(columns, query_columns)
    return columns


def _condition_of_replaced_rows(target: WriteTarget, insert: exp.Insert) -> str | None:
    if replace_where := insert.args.get("where"):
        return target.translate(replace_where)
    if insert.args.get("overwrite"):
        return "true"
    return None


def _update_or_delete(session: Session, statement: exp.Update | exp.Delete) -> Result:
    refuse_other_clauses(statement, "expressions", "where")
    target = WriteTarget(session, statement.this, statement, reads_rows=True)
    if isinstance(statement, exp.Update):
        sql = f"UPDATE {target.stored_name_with_alias} {set_clause(target.assigned_values(statement.expressions))}"
    else:
        sql = f"DELETE FROM {target.stored_name_with_alias}"
    where = statement.args.get("where")
    condition = target.translate(where.this) if where else "true"
    with target.transaction() as cursor:
        counts = cursor.execute(f"{sql} WHERE {condition}").fetchall()
    return result_of("num_affected_rows:bigint", counts)
