"""This module runs CREATE VIEW, CREATE TEMPORARY VIEW and the ALTER VIEW that gives a view a new query."""

import dataclasses
from typing import NamedTuple

from fake_databricks.core.json_objects import Json
from fake_databricks.core.sql.errors import SqlError, backticked
from fake_databricks.core.sql.tokens import Tokens
from fake_databricks.core.sql.types import read_type
from fake_databricks.services.catalog.securables import RoutineDefinition, Securable
from fake_databricks.services.sql.session import Session
from fake_databricks.services.sql.statements import drafts
from fake_databricks.services.sql.syntax import clauses, tables


class _DeclaredColumn(NamedTuple):
    name: str
    comment: str | None


def create_view(session: Session, tokens: Tokens, *, replace: bool) -> None:
    if_not_exists = not replace and tokens.accept("IF NOT EXISTS")
    name = session.qualify(tokens.name())
    declared_columns = _read_declared_columns(tokens)
    draft = _read_draft(tokens, name[-1])
    existing = drafts.check_may_create(session, name, draft, replace=replace, if_not_exists=if_not_exists)
    if existing and if_not_exists:
        return
    draft = _with_query(_without_temporary_views(session), draft, tokens.rest(), existing)
    draft = _with_declared_columns(draft, declared_columns)
    drafts.save(session, name, draft, replace=replace)


def create_temporary_view(session: Session, tokens: Tokens, *, replace: bool) -> None:
    if_not_exists = not replace and tokens.accept("IF NOT EXISTS")
    name = tokens.name()
    declared_columns = _read_declared_columns(tokens)
    draft = _read_draft(tokens, name[-1])
    existing = session.temporary_views.get(draft.name)
    if existing and if_not_exists:
        return
    draft = _with_query(session, draft, tokens.rest(), existing)
    draft = _with_declared_columns(draft, declared_columns)
    if len(name) > 1:
        raise SqlError(
            "TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", f"A temporary view's name has one part, not {backticked(*name)}."
        )
    if existing and not replace:
        raise SqlError("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", f"The temporary view {backticked(*name)} already exists.")
    session.temporary_views[draft.name] = draft


def redefine(session: Session, tokens: Tokens, view: Securable) -> Securable:
    """Gives a copy of the view with a new query. The columns that stay keep their tags."""
    changed = _with_query(_without_temporary_views(session), view, tokens.rest(), view)
    columns = []
    for column in changed.columns:
        old = view.column(column.name)
        columns.append(dataclasses.replace(column, tags=old.tags) if old else column)
    return changed.with_columns(columns)


def _read_declared_columns(tokens: Tokens) -> list[_DeclaredColumn]:
    def read_column() -> _DeclaredColumn:
        name = tokens.identifier()
        # The provider writes a type here if it has one. The query decides the type all the same.
        if tokens.next.kind == "word" and tokens.next.text.upper() not in ("COMMENT", "NOT"):
            read_type(tokens)
        return _DeclaredColumn(name, clauses.read_optional_comment(tokens))

    return tokens.parenthesised(read_column) if tokens.at("(") else []


def _read_draft(tokens: Tokens, name: str) -> Securable:
    """Reads the view's clauses, up to where its query starts."""
    info: Json = {"table_type": "VIEW"}
    while clause := tokens.accept_any("COMMENT", "TBLPROPERTIES", "WITH SCHEMA BINDING", "WITH SCHEMA COMPENSATION"):
        if clause == "COMMENT":
            info["comment"] = tokens.string()
        elif clause == "TBLPROPERTIES":
            info["properties"] = clauses.read_properties(tokens)
    clauses.refuse_clauses(tokens, "CREATE VIEW", "WITH", "USING")
    tokens.expect("AS")
    return drafts.new_draft("table", name, info)


def _without_temporary_views(session: Session) -> Session:
    """A view in the catalog outlives the session, so it cannot read the session's temporary views."""
    return dataclasses.replace(session, temporary_views={})


def _with_query(session: Session, draft: Securable, query: str, redefined_view: Securable | None) -> Securable:
    from fake_databricks.services.sql.query.runner import query_columns

    without_parameters = dataclasses.replace(session, parameters={})  # A later reader would not have them.
    draft = draft.with_columns(query_columns(without_parameters, query, redefined_view))
    tables.check_column_names(draft)
    definition = RoutineDefinition(session.catalog, session.schema, tuple(column.name for column in draft.columns))
    return dataclasses.replace(draft, definition=definition).with_info({"view_definition": query})


def _with_declared_columns(draft: Securable, declared_columns: list[_DeclaredColumn]) -> Securable:
    if not declared_columns:
        return draft
    if len(declared_columns) != len(draft.columns):
        raise SqlError(
            "CREATE_VIEW_COLUMN_ARITY_MISMATCH",
            f"The view names {len(declared_columns)} columns, and its query gives {len(draft.columns)}.",
        )
    draft = draft.with_columns(
        dataclasses.replace(column, name=declared.name, comment=declared.comment)
        for column, declared in zip(draft.columns, declared_columns, strict=True)
    )
    tables.check_column_names(draft)
    return draft
