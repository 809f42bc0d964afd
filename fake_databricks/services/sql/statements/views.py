"""CREATE VIEW, and what ALTER VIEW shares with it."""

import dataclasses

from fake_databricks.core.sql.errors import SqlError, backticked
from fake_databricks.core.sql.tokens import Tokens
from fake_databricks.core.sql.types import read_type
from fake_databricks.services.catalog.securables import Definition, Securable
from fake_databricks.services.sql.session import Session
from fake_databricks.services.sql.statements.create import in_the_way, save
from fake_databricks.services.sql.syntax import clauses


def create_view(session: Session, tokens: Tokens, replace: bool, temporary: bool = False) -> None:
    if_absent = not replace and tokens.accept("IF NOT EXISTS")
    name = tokens.name() if temporary else session.qualify(tokens.name())
    declared = tokens.parenthesised(lambda: _read_view_column(tokens)) if tokens.at("(") else []
    draft = Securable("table", name[-1].lower(), "", None, {"table_type": "VIEW"})
    while clause := tokens.accept_any("COMMENT", "TBLPROPERTIES", "WITH SCHEMA BINDING", "WITH SCHEMA COMPENSATION"):
        if not clause.startswith("WITH"):
            draft.info |= (
                {"comment": tokens.string()} if clause == "COMMENT" else {"properties": clauses.read_properties(tokens)}
            )
    clauses.refuse_clauses(tokens, "CREATE VIEW", "WITH", "USING")
    tokens.expect("AS")
    existing = session.temporary.get(draft.name) if temporary else in_the_way(session, name, draft, replace, if_absent)
    if existing and if_absent:
        return
    define_view(session, draft, tokens.rest(), existing, temporary=temporary)
    if declared and len(declared) != len(draft.columns):
        text = f"The view names {len(declared)} columns, and its query gives {len(draft.columns)}."
        raise SqlError("CREATE_VIEW_COLUMN_ARITY_MISMATCH", text)
    for (alias, comment), column in zip(declared, draft.columns, strict=False):
        column.name, column.comment = alias, comment
    clauses.check_columns(draft, draft.columns)
    if not temporary:
        save(session, name, draft, replace)
    elif len(name) > 1:
        raise SqlError(
            "TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", f"A temporary view's name has one part, not {backticked(*name)}."
        )
    elif existing and not replace:
        raise SqlError("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", f"The temporary view {backticked(*name)} already exists.")
    else:
        session.temporary[draft.name] = draft


def define_view(
    session: Session, draft: Securable, query: str, replaces: Securable | None, *, temporary: bool = False
) -> None:
    from fake_databricks.services.sql.query import select

    scope = dataclasses.replace(session, parameters={}, temporary=session.temporary if temporary else {})
    draft.columns = select.columns_of(scope, query, replaces)
    clauses.check_columns(draft, draft.columns)
    draft.definition = Definition(session.catalog, session.schema, tuple(column.name for column in draft.columns))
    draft.info["view_definition"] = query


def _read_view_column(tokens: Tokens) -> tuple[str, str | None]:
    """The provider writes a type here if it has one. The query decides the type all the same."""
    name = tokens.identifier()
    if tokens.next.kind == "word" and tokens.next.text.upper() not in ("COMMENT", "NOT"):
        read_type(tokens)
    return name, tokens.string() if tokens.accept("COMMENT") else None
