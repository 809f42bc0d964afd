"""Turns a Databricks query into DuckDB's SQL over our stored tables, or refuses it by name."""

from sqlglot import ErrorLevel, exp
from sqlglot.dialects.databricks import Databricks
from sqlglot.errors import ParseError, TokenError, UnsupportedError

from fake_databricks.catalog.securables import Securable
from fake_databricks.errors import NotServed
from fake_databricks.identity import ADMIN
from fake_databricks.sql.errors import SqlError, backticked
from fake_databricks.sql.session import Session
from fake_databricks.sql.types import parse_type

_WHOLE_NUMBERS = ("tinyint", "smallint", "int", "bigint")


def parse(statement: str) -> exp.Expr:
    try:
        trees = [tree for tree in Databricks().parse(statement) if tree and not isinstance(tree, exp.Semicolon)]
    except (ParseError, TokenError) as error:
        near = error.errors[0]["highlight"] if isinstance(error, ParseError) and error.errors else statement[-20:]
        raise SqlError("PARSE_SYNTAX_ERROR", f"Syntax error at or near '{near}'.") from None
    if len(trees) != 1:
        raise SqlError("PARSE_SYNTAX_ERROR", "Syntax error at or near ';': one statement is allowed.")
    return trees[0]


def to_duckdb(tree: exp.Expr) -> str:
    try:
        return tree.sql(dialect="duckdb", unsupported_level=ErrorLevel.RAISE, comments=False, copy=False, identify=True)
    except UnsupportedError as error:
        raise NotServed(f"this SQL: {error}") from None


def name_parts(table: exp.Table) -> list[str]:
    if not isinstance(table.this, exp.Identifier | exp.Dot):
        raise NotServed(f"the SQL table function {table.this.sql(dialect='databricks')[:100]}")
    return [part.name for part in table.parts]


def bind(tree: exp.Expr, session: Session, within: tuple[Securable, ...] = ()) -> exp.Expr:
    """Resolves names and parameters in place. `within` holds the views that are being expanded."""
    root = exp.Paren(this=tree)
    for select in tree.find_all(exp.Select):
        select.set("expressions", [_named(projection) for projection in select.expressions])
    for node in reversed(list(tree.dfs())):
        replacement = _bind_node(node, session, within)
        if replacement is not node:
            node.replace(replacement)
    bound: exp.Expr = root.this
    return bound.pop()


def _named(projection: exp.Expr) -> exp.Expr:
    """DuckDB would call `count(*)` `count_star()`."""
    if isinstance(projection, exp.Alias | exp.Aliases | exp.Column | exp.Star | exp.Dot | exp.Explode):
        return projection
    text = projection.sql(dialect="databricks", normalize_functions="lower").replace("count(*)", "count(1)")
    return exp.alias_(
        projection, projection.name if isinstance(projection, exp.Literal) and projection.name else text, quoted=True
    )


def _bind_node(node: exp.Expr, session: Session, within: tuple[Securable, ...]) -> exp.Expr:
    match node:
        case exp.Table() if not isinstance(node.this, exp.Explode | exp.GenerateSeries) and not _is_cte(node):
            return _bind_table(node, session, within)
        case exp.Column() if node.args.get("db"):
            node.set("db", None)
            node.set("catalog", None)
        case exp.Placeholder():
            return _parameter(node.name, session)
        case exp.DataType() if node.is_type("decimal") and not node.expressions:
            return exp.DataType.build("decimal(10,0)")
        case exp.Cast() if node.to.is_type(*_WHOLE_NUMBERS):
            # DuckDB rounds where Databricks cuts.
            node.set("this", exp.Anonymous(this="whole_part", expressions=[node.this]))
        case exp.CurrentUser():
            return exp.Literal.string(ADMIN)
        case exp.CurrentCatalog():
            return exp.Literal.string(session.catalog)
        case exp.CurrentSchema() | exp.CurrentDatabase():
            return exp.Literal.string(session.schema)
        case exp.CurrentTimestamp() | exp.CurrentDate():
            now = exp.cast(exp.Literal.string(session.metastore.clock.timestamp()), "timestamptz")
            return exp.cast(now, "date") if isinstance(node, exp.CurrentDate) else now
        case exp.Anonymous():
            raise NotServed(f"the SQL function {node.name}")
    return node


def _is_cte(table: exp.Table) -> bool:
    """A name is a CTE's after that CTE's definition, or inside it if it is recursive."""
    inside: exp.Expr = table
    visible: list[exp.Expr] = []
    while parent := inside.parent:
        if isinstance(parent, exp.With):
            visible += parent.expressions[: (inside.index or 0) + parent.recursive]
        elif (ctes := parent.args.get("with_")) and ctes is not inside:
            visible += ctes.expressions
        inside = parent
    return not table.db and any(cte.alias.lower() == table.name.lower() for cte in visible)


def _bind_table(node: exp.Table, session: Session, within: tuple[Securable, ...]) -> exp.Expr:
    if node.args.get("version") or node.args.get("when"):
        raise NotServed("time travel in SQL")
    table = session.table(name_parts(node))
    alias = node.args.get("alias") or exp.TableAlias(this=exp.to_identifier(table.name))
    if not table.is_view:
        return exp.Table(
            this=exp.to_identifier(session.storage.name_of(table)), alias=alias, joins=node.args.get("joins")
        )
    if table in within:
        raise SqlError("RECURSIVE_VIEW", f"The view {backticked(*table.full_name.split('.'))} refers to itself.")
    catalog, schema = table.view_context
    context = session._replace(catalog=catalog, schema=schema, parameters={})
    query = bind(parse(table.info["view_definition"]), context, (*within, table))
    if not alias.columns:
        alias.set("columns", [exp.to_identifier(column.name) for column in table.columns])
    return exp.Subquery(this=query, alias=alias, joins=node.args.get("joins"))


def _parameter(name: str, session: Session) -> exp.Expr:
    if name not in session.parameters:
        raise SqlError("UNBOUND_SQL_PARAMETER", f"Found the unbound parameter: {name}.")
    given = session.parameters[name]
    value = exp.Literal.string(given["value"]) if "value" in given else exp.Null()
    return exp.Cast(
        this=value, to=exp.DataType.build(parse_type(given.get("type", "STRING")).storage, dialect="duckdb")
    )
