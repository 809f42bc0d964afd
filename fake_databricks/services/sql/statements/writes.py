"""INSERT, UPDATE and DELETE."""

from sqlglot import exp

from fake_databricks.core.errors import NotServed
from fake_databricks.core.sql.errors import SqlError
from fake_databricks.services.sql.query import select
from fake_databricks.services.sql.query.translate import parse
from fake_databricks.services.sql.session import Result, Session, listing
from fake_databricks.services.sql.statements.merge import merge
from fake_databricks.services.sql.statements.targets import Target, check_arity, refuse_other_clauses
from fake_databricks.services.sql.syntax import clauses


def write(session: Session, statement: str) -> Result:
    match tree := parse(statement):
        case exp.Insert():
            return _insert(session, tree)
        case exp.Update() | exp.Delete():
            return _change(session, tree)
        case exp.Merge():
            return merge(session, tree)
    return select.select(session, statement)


def _insert(session: Session, insert: exp.Insert) -> Result:
    refuse_other_clauses(insert, "expression", "overwrite", "by_name", "where", "with_")
    if insert.this.find(exp.Partition):
        raise NotServed("INSERT with PARTITION in SQL")
    if not isinstance(insert.expression, exp.Query | exp.Values):
        raise SqlError("PARSE_SYNTAX_ERROR", "Syntax error at or near 'INSERT': it needs a table and rows.")
    named = insert.this.expressions if isinstance(insert.this, exp.Schema) else []
    where = insert.args.get("where")
    target = Target(session, insert.this.this if named else insert.this, insert, reads=bool(where))
    rows = target.query(insert.expression)
    given = session.storage.describe(rows)
    if insert.args.get("by_name"):
        columns = [clauses.column_of(target.table, column.name) for column in given]
    else:
        columns = [target.column(each) for each in named] or target.table.columns
    check_arity(columns, given)
    aliases = [f"c{index}" for index in range(len(given))]
    names, values = zip(*target.written(list(zip(columns, aliases, strict=True))), strict=True)
    replaced = target.sql(where) if where else "true" if insert.args.get("overwrite") else None
    with target.writing() as cursor:
        if replaced:
            # The rows may come from the table itself.
            cursor.execute(f"CREATE TEMP TABLE incoming AS {rows}")
            rows = "SELECT * FROM incoming"
            cursor.execute(f"DELETE FROM {target.aliased} WHERE {replaced}")
        source = f"SELECT {', '.join(values)} FROM ({rows}) AS _rows({', '.join(aliases)})"
        [(count,)] = cursor.execute(f"INSERT INTO {target.stored} ({', '.join(names)}) {source}").fetchall()
        if where and cursor.execute(f"SELECT count(*) FROM {target.aliased} WHERE {replaced}").fetchall() != [(count,)]:
            raise SqlError(
                "DELTA_REPLACE_WHERE_MISMATCH", "Written data does not conform to the REPLACE WHERE condition."
            )
    return listing("num_affected_rows:bigint num_inserted_rows:bigint", [(count, count)])


def _change(session: Session, statement: exp.Update | exp.Delete) -> Result:
    refuse_other_clauses(statement, "expressions", "where")
    where, is_update = statement.args.get("where"), isinstance(statement, exp.Update)
    target = Target(session, statement.this, statement, reads=True)
    if is_update:
        sql = f"UPDATE {target.aliased} {target.set_clause(target.assignments(statement.expressions))}"
    else:
        sql = f"DELETE FROM {target.aliased}"
    condition = target.sql(where.this) if where else "true"
    with target.writing() as cursor:
        return listing("num_affected_rows:bigint", cursor.execute(f"{sql} WHERE {condition}").fetchall())
