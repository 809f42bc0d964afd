"""Between Databricks' SQL, sqlglot's trees and DuckDB's SQL."""

from sqlglot import ErrorLevel, exp
from sqlglot.dialects.databricks import Databricks
from sqlglot.errors import ParseError, TokenError, UnsupportedError

from fake_databricks.core.errors import NotServed
from fake_databricks.core.sql.errors import SqlError

MAX_QUERY_CHARACTERS = 4 * 2**20
_DIALECT = Databricks()


def parse(statement: str) -> exp.Expr:
    if len(statement) > MAX_QUERY_CHARACTERS:
        raise NotServed(f"queries of more than {MAX_QUERY_CHARACTERS} characters")
    try:
        trees = [tree for tree in _DIALECT.parse(statement) if tree and not isinstance(tree, exp.Semicolon)]
    except (
        ParseError,
        TokenError,
        ValueError,
        TypeError,
        AttributeError,
        IndexError,
        KeyError,
        AssertionError,
    ) as error:
        # Some of sqlglot's function builders trip over wrong arguments instead of reporting them.
        near = error.errors[0]["highlight"] if isinstance(error, ParseError) and error.errors else statement[-20:]
        raise SqlError("PARSE_SYNTAX_ERROR", f"Syntax error at or near '{near}'.") from None
    if len(trees) != 1:
        raise SqlError("PARSE_SYNTAX_ERROR", "Syntax error at or near ';': one statement is allowed.")
    return trees[0]


def parse_reading(text: str) -> exp.Expr:
    """A query or an expression, which can change nothing."""
    tree = parse(text)
    if found := tree.find(
        exp.Into, exp.Command, exp.DML, exp.Create, exp.Drop, exp.Alter, exp.Set, exp.Use, exp.Pragma
    ):
        raise SqlError("PARSE_SYNTAX_ERROR", f"Syntax error at or near '{found.key.upper()}'.")
    return tree


def parse_query(text: str) -> exp.Expr:
    if not isinstance(tree := parse_reading(text), exp.Query | exp.Values):
        raise SqlError("PARSE_SYNTAX_ERROR", f"Syntax error at or near '{text[:20]}': a query is needed.")
    return exp.select("*").from_(tree, copy=False) if isinstance(tree, exp.Values) else tree


def to_duckdb(tree: exp.Expr) -> str:
    try:
        return tree.sql(dialect="duckdb", unsupported_level=ErrorLevel.RAISE, comments=False, copy=False, identify=True)
    except (UnsupportedError, ValueError) as error:
        raise NotServed(f"this SQL: {error}") from None


def verbatim(sql: str) -> exp.Expr:
    """DuckDB's SQL that we wrote ourselves, as a node of a tree."""
    return exp.Var(this=sql)


def name_parts(table: exp.Expr) -> list[str]:
    if not isinstance(table, exp.Table) or not isinstance(table.this, exp.Identifier | exp.Dot):
        raise NotServed(f"{table.sql(dialect='databricks')[:100]} as a table in SQL")
    return [part.name for part in table.parts]
