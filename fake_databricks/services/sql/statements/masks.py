"""Column masks and row filters as SQL sets them, and what keeps a column from being dropped."""

from collections.abc import Iterable

from fake_databricks.core.errors import NotServed
from fake_databricks.core.sql.errors import SqlError, backticked
from fake_databricks.core.sql.tokens import Tokens
from fake_databricks.services.catalog.securables import Column, Policy, Securable
from fake_databricks.services.sql.session import Session
from fake_databricks.services.sql.syntax import clauses


def _read(session: Session, tokens: Tokens, phrase: str, implied: int) -> tuple[Securable, Policy]:
    function = session.find(tokens.name(), "function")
    session.metastore.access.require(function, "EXECUTE")

    def column() -> str:
        if tokens.next.kind == "string":
            raise NotServed("a constant as an argument of a mask or a row filter")
        return tokens.identifier()

    columns = tokens.parenthesised(column) if tokens.accept(phrase) and not tokens.accept("( )") else []
    if len(columns) + implied != len(function.columns):
        text = f"{backticked(function.name)} takes {len(function.columns)} arguments, not {len(columns) + implied}."
        raise SqlError("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", text)
    return function, Policy(function.full_name, tuple(columns))


def read_mask(session: Session, tokens: Tokens) -> Policy:
    return _read(session, tokens, "USING COLUMNS", 1)[1]


def read_row_filter(session: Session, tokens: Tokens) -> Policy:
    function, policy = _read(session, tokens, "ON", 0)
    if function.info["full_data_type"] != "BOOLEAN":
        raise SqlError("ROW_LEVEL_SECURITY_FUNCTION_RETURN_TYPE", f"{backticked(function.name)} must return a BOOLEAN.")
    return policy


def check_arguments(table: Securable, *more: Policy) -> None:
    for policy in filter(None, (table.row_filter, *(column.mask for column in table.columns), *more)):
        for name in policy.columns:
            clauses.column_of(table, name)


def check_droppable(session: Session, columns: Iterable[Column]) -> None:
    if any(session.metastore.tag_policies.governs(key) for column in columns for key in column.tags):
        raise SqlError(
            "INVALID_PARAMETER_VALUE.CANNOT_DROP_TAGGED_COLUMN",
            "Column cannot be dropped because it has one or more governed tags assigned.",
        )
