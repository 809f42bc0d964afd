"""MERGE. DuckDB's own would match `*` by position, and let two source rows change one target row."""

from collections import Counter

from sqlglot import exp

from fake_databricks.core.sql.errors import SqlError, backticked
from fake_databricks.core.sql.types import quoted
from fake_databricks.services.catalog.securables import Column
from fake_databricks.services.sql.session import Result, Session, listing
from fake_databricks.services.sql.statements.targets import Target, check_arity, refuse_other_clauses

_COUNTS = "num_affected_rows:bigint num_updated_rows:bigint num_deleted_rows:bigint num_inserted_rows:bigint"


def merge(session: Session, statement: exp.Merge) -> Result:
    refuse_other_clauses(statement, "using", "on", "whens", "with_")
    if (
        not all(statement.args.get(part) for part in ("using", "on", "whens"))
        or not statement.args["whens"].expressions
    ):
        raise SqlError("PARSE_SYNTAX_ERROR", "Syntax error at or near 'MERGE': it needs USING, ON and WHEN.")
    target, using = Target(session, statement.this, statement, reads=True), statement.args["using"]
    rows, alias = (
        target.query(exp.select("*").from_(using.copy(), copy=False)),
        quoted(using.alias_or_name or "_source"),
    )
    given = {column.name.lower(): f"{alias}.{quoted(column.name)}" for column in session.storage.describe(rows)}
    on, whens = target.sql(statement.args["on"]), statement.args["whens"].expressions
    conditions = [target.sql(when.args["condition"]) if when.args.get("condition") else "true" for when in whens]
    clauses = " ".join(
        f"WHEN {_which(when)} AND ({condition}) THEN {_action(target, when.args['then'], given)}"
        for when, condition in zip(whens, conditions, strict=True)
    )
    matched = [(when, condition) for when, condition in zip(whens, conditions, strict=True) if when.args["matched"]]
    only_deletes = [(when.args["then"].name.upper(), condition) for when, condition in matched] == [("DELETE", "true")]
    with target.writing() as cursor:
        cursor.execute(f"CREATE TEMP TABLE incoming AS {rows}")
        if matched and not only_deletes:
            changing = " OR ".join(f"({condition})" for _, condition in matched)
            pairs = f"FROM {target.aliased} JOIN incoming AS {alias} ON {on} WHERE {changing}"
            if cursor.execute(
                f"SELECT 1 {pairs} GROUP BY {quoted(target.alias)}.rowid HAVING count(*) > 1 LIMIT 1"
            ).fetchall():
                raise SqlError(
                    "DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE",
                    "Cannot perform Merge as multiple source rows matched and attempted to modify the same target row.",
                )
        cursor.execute(
            f"MERGE INTO {target.aliased} USING incoming AS {alias} ON {on} {clauses} RETURNING merge_action"
        )
        done = Counter(action for (action,) in cursor.fetchall())
    return listing(_COUNTS, [(done.total(), done["UPDATE"], done["DELETE"], done["INSERT"])])


def _which(when: exp.Expr) -> str:
    return "MATCHED" if when.args["matched"] else "NOT MATCHED BY SOURCE" if when.args.get("source") else "NOT MATCHED"


def _by_name(target: Target, given: dict[str, str]) -> list[tuple[Column, str]]:
    columns = [column for column in target.table.columns if not column.identity or column.name.lower() in given]
    for column in (column for column in columns if column.name.lower() not in given):
        raise SqlError("DELTA_MERGE_UNRESOLVED_EXPRESSION", f"Cannot resolve {backticked(column.name)} in the source.")
    return [(column, given[column.name.lower()]) for column in columns]


def _action(target: Target, then: exp.Expr, given: dict[str, str]) -> str:
    if isinstance(then, exp.Update):
        is_star = any(isinstance(each, exp.Star) for each in then.expressions)
        return "UPDATE " + target.set_clause(
            _by_name(target, given) if is_star else target.assignments(then.expressions)
        )
    if isinstance(then, exp.Insert) and isinstance(then.this, exp.Star):
        pairs = _by_name(target, given)
    elif isinstance(then, exp.Insert) and isinstance(then.this, exp.Tuple) and isinstance(then.expression, exp.Tuple):
        check_arity(then.this.expressions, then.expression.expressions)
        pairs = list(
            zip(map(target.column, then.this.expressions), map(target.sql, then.expression.expressions), strict=True)
        )
    elif isinstance(then, exp.Var) and then.name.upper() == "DELETE":
        return "DELETE"
    else:
        raise SqlError("PARSE_SYNTAX_ERROR", "Syntax error at or near 'THEN'.")
    written = target.written(pairs)
    return f"INSERT ({', '.join(name for name, _ in written)}) VALUES ({', '.join(value for _, value in written)})"
