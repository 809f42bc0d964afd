"""SELECT and INSERT."""

from sqlglot import exp

from fake_databricks.catalog.securables import Column, Securable
from fake_databricks.errors import NotServed
from fake_databricks.sql import cells, clauses
from fake_databricks.sql.errors import SqlError, backticked
from fake_databricks.sql.session import Result, Session
from fake_databricks.sql.translate import bind, name_parts, parse, to_duckdb
from fake_databricks.sql.types import SCALARS, quoted

MAX_RESULT_BYTES = 25 * 2**20


def run(session: Session, statement: str) -> Result:
    tree = parse(statement)
    if isinstance(tree, exp.Insert):
        return _insert(session, tree)
    sql = _query_sql(session, tree)
    with session.storage.connection() as cursor:
        cursor.execute(sql)
        result, size = Result([Column(name, cells.column_type(kind)) for name, kind, *_ in cursor.description], []), 0
        while batch := cursor.fetchmany(1000):
            rows = [[cells.cell(value) for value in row] for row in batch]
            result.rows.extend(rows)
            size += sum(len(value or "") + 3 for row in rows for value in row)
            if size > MAX_RESULT_BYTES:
                raise SqlError("INLINE_RESULT_TOO_LARGE", "An inline result cannot exceed 25 MiB.")
    return result


def describe_view(session: Session, definition: str, view: Securable | None) -> list[Column]:
    sql = _query_sql(session._replace(parameters={}), parse(definition), (view,) if view else ())
    with session.storage.connection() as cursor:
        relation = cursor.sql(sql)
        return [
            Column(name, cells.column_type(kind)) for name, kind in zip(relation.columns, relation.types, strict=True)
        ]


def _query_sql(session: Session, tree: exp.Expr, within: tuple[Securable, ...] = ()) -> str:
    if not isinstance(tree, exp.Query | exp.Values) or tree.find(exp.Into, exp.Command, exp.DML, exp.Create):
        raise NotServed(f"the SQL statement {tree.key.upper()} here")
    return to_duckdb(bind(tree, session, within))


def _insert(session: Session, insert: exp.Insert) -> Result:
    for clause in ("where", "partition", "returning", "conflict", "alternative", "source"):
        if insert.args.get(clause) or (insert.this.find(exp.Partition)):
            raise NotServed(f"INSERT with a {clause.upper()} clause")
    target = insert.this.this if isinstance(insert.this, exp.Schema) else insert.this
    if not isinstance(target, exp.Table) or not insert.expression:
        raise SqlError("PARSE_SYNTAX_ERROR", "Syntax error at or near 'INSERT': it needs a table and rows.")
    table = session.table(name_parts(target))
    clauses.check_kind(table, "TABLE")
    named = [clauses.column_of(table, each.name) for each in insert.this.expressions]
    for column in named or table.columns:
        if column.identity == "always" and not insert.args.get("by_name"):
            text = f"A value cannot be given for the GENERATED ALWAYS AS IDENTITY column {backticked(column.name)}."
            raise SqlError("DELTA_IDENTITY_COLUMNS_EXPLICIT_INSERT_NOT_SUPPORTED", text)
    source = insert.expression.pop()
    if ctes := insert.args.get("with_"):
        source.set("with_", ctes)
    rows, name = _query_sql(session, source), session.storage.name_of(table)
    columns = (
        "BY NAME"
        if insert.args.get("by_name")
        else f"({', '.join(quoted(each.name) for each in named or table.columns)})"
    )
    with session.storage.connection() as cursor:
        if insert.args.get("overwrite"):
            # The rows may come from the table itself.
            cursor.execute(f"CREATE TEMP TABLE staged AS {rows}").execute(f"DELETE FROM {name}")
            rows = "SELECT * FROM staged"
        [(count,)] = cursor.execute(f"INSERT INTO {name} {columns} {rows}").fetchall()
    counts = [Column(label, SCALARS["bigint"]) for label in ("num_affected_rows", "num_inserted_rows")]
    return Result(counts, [[str(count)] * 2])
