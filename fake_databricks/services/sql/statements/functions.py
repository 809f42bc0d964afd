"""CREATE FUNCTION, for scalar functions written in SQL."""

import dataclasses

from fake_databricks.core.sql.errors import SqlError, backticked
from fake_databricks.core.sql.tokens import Tokens
from fake_databricks.core.sql.types import read_type
from fake_databricks.services.catalog.securables import Column, Definition, Securable
from fake_databricks.services.sql.session import Session
from fake_databricks.services.sql.syntax import clauses

_TRAITS = ("LANGUAGE SQL", "DETERMINISTIC", "NOT DETERMINISTIC", "CONTAINS SQL", "READS SQL DATA", "COMMENT")


def create_function(session: Session, tokens: Tokens, replace: bool) -> None:
    from fake_databricks.services.sql.query.binding import Binder

    if_absent = not replace and tokens.accept("IF NOT EXISTS")
    name = tokens.name()
    draft = Securable("function", name[-1].lower(), "", None, {"routine_body": "SQL", "is_deterministic": True})
    draft.columns = [] if tokens.accept("( )") else tokens.parenthesised(lambda: _read_parameter(tokens))
    clauses.check_columns(draft, draft.columns)
    clauses.refuse_clauses(tokens, "CREATE FUNCTION", "RETURNS TABLE")
    returns = read_type(tokens) if tokens.accept("RETURNS") else None
    while trait := tokens.accept_any(*_TRAITS):
        draft.info |= {"comment": tokens.string()} if trait == "COMMENT" else {}
        draft.info["is_deterministic"] &= trait != "NOT DETERMINISTIC"
    clauses.refuse_clauses(tokens, "CREATE FUNCTION", "LANGUAGE", "AS")
    tokens.expect("RETURN")
    draft.info["routine_definition"] = tokens.rest()
    draft.definition = Definition(session.catalog, session.schema, returns=returns)

    schema, existing = session.parent_of(name, "function"), session.lookup(name, "function")
    if existing and not replace:
        if if_absent:
            return
        raise SqlError(
            "ROUTINE_ALREADY_EXISTS", f"Cannot create the routine {backticked(*name)} because it already exists."
        )
    binder = Binder(dataclasses.replace(session, temporary={}), (existing,) if existing else ())
    [result] = session.storage.describe("SELECT " + binder.inlined(draft, ["NULL"] * len(draft.columns)))
    returns = returns or result.type
    info = draft.info | {"data_type": returns.name, "full_data_type": returns.text.upper(), "specific_name": draft.name}
    if existing:
        session.metastore.access.require_owner(existing)
        session.metastore.change(existing, **{"comment": ""} | info)
    function = existing or session.metastore.add(schema, "function", draft.name, info)
    function.columns, function.definition = draft.columns, draft.definition._replace(returns=returns)


def _read_parameter(tokens: Tokens) -> Column:
    name, kind = tokens.identifier(), read_type(tokens)
    clauses.refuse_clauses(tokens, "a function's parameter", "DEFAULT")
    return Column(name, kind, comment=tokens.string() if tokens.accept("COMMENT") else None)
