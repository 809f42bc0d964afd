"""This module runs the clauses of ALTER TABLE that add, drop, rename and change columns."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Literal

from fake_databricks.core.sql.errors import SqlError, backticked
from fake_databricks.core.sql.tokens import Tokens
from fake_databricks.core.sql.types import ColumnType, read_type
from fake_databricks.services.catalog.securables import Column, Securable
from fake_databricks.services.sql.session import Session
from fake_databricks.services.sql.statements import policies, tags
from fake_databricks.services.sql.syntax import clauses, tables

_WIDER_TYPES = {
    "tinyint": ("smallint", "int", "bigint", "double"),
    "smallint": ("int", "bigint", "double"),
    "int": ("bigint", "double"),
    "float": ("double",),
}


def add(session: Session, tokens: Tokens, table: Securable) -> None:
    draft = dataclasses.replace(table, columns=list(table.columns))
    tokens.optionally_parenthesised(lambda: _read_new_column(tokens, draft))
    tokens.finish()
    _reshape(session, table, draft.columns)


def _read_new_column(tokens: Tokens, draft: Securable) -> None:
    """Puts the column into the draft at once, so that the next one can be placed after it."""
    column = clauses.read_column(tokens)
    if not column.nullable or column.identity:
        raise SqlError("DELTA_OPERATION_NOT_ALLOWED", "A NOT NULL or identity column cannot be added to a table.")
    if tokens.accept("FIRST"):
        draft.columns.insert(0, column)
    elif tokens.accept("AFTER"):
        previous = tables.find_column(draft, tokens.identifier())
        draft.columns.insert(draft.columns.index(previous) + 1, column)
    else:
        draft.columns.append(column)


def drop(session: Session, tokens: Tokens, table: Securable) -> None:
    if_exists = tokens.accept("IF EXISTS")
    given_names = tokens.optionally_parenthesised(tokens.identifier)
    tokens.finish()
    if if_exists:
        given_names = [name for name in given_names if table.column(name)]
    names = {tables.find_column(table, name).name for name in given_names}
    if not names:
        return
    _require_column_mapping(table, "DROP")
    if partition_columns := names.intersection(table.partitions):
        raise SqlError(
            "DELTA_UNSUPPORTED_DROP_PARTITION_COLUMN", f"{backticked(min(partition_columns))} is a partition column."
        )
    if len(names) == len(table.columns):
        raise SqlError("DELTA_DROP_COLUMN_ON_SINGLE_FIELD_SCHEMA", "A table's last column cannot be dropped.")
    tags.check_droppable(session, [column for column in table.columns if column.name in names])
    _refuse_if_depended_on(table, names)
    _reshape(session, table, [column for column in table.columns if column.name not in names])
    table.constraints = [key for key in table.constraints if names.isdisjoint(key.columns)]


def rename(session: Session, tokens: Tokens, table: Securable) -> None:
    old = tables.find_column(table, tokens.identifier())
    tokens.expect("TO")
    new = dataclasses.replace(old, name=tokens.identifier())
    tokens.finish()
    _require_column_mapping(table, "RENAME")
    _refuse_if_depended_on(table, {old.name})
    _reshape(session, table, _columns_with(table, old, new), renamed_from={new.name: old.name})

    def renamed(name: str) -> str:
        return new.name if name == old.name else name

    table.partitions = [renamed(name) for name in table.partitions]
    table.constraints = [key._replace(columns=tuple(map(renamed, key.columns))) for key in table.constraints]


def change(session: Session, tokens: Tokens, table: Securable) -> None:
    """Runs ALTER COLUMN. It checks the caller's rights itself, since a tag needs fewer than the other changes."""
    column = tables.find_column(table, tokens.identifier())
    if tokens.accept("SET TAGS"):
        tags.set_tags(session, tokens, table, column.name)
        return
    if tokens.accept("UNSET TAGS"):
        tags.unset_tags(session, tokens, table, column.name)
        return
    if table.is_view:
        tokens.fail()
    session.metastore.access.require_owner(table)
    clauses.refuse_clauses(tokens, "ALTER COLUMN", "SET DEFAULT", "DROP DEFAULT", "FIRST", "AFTER", "SYNC IDENTITY")
    changed = _read_changed_column(session, tokens, table, column)
    has_another_change = tokens.accept(",")
    if not has_another_change:
        tokens.finish()
    columns = _columns_with(table, column, changed)
    if changed.nullable == column.nullable and changed.type == column.type:
        table.columns = columns
    else:
        _reshape(session, table, columns)
    if has_another_change:
        change(session, tokens, table)


def _read_changed_column(session: Session, tokens: Tokens, table: Securable, column: Column) -> Column:
    changed = dataclasses.replace(column)
    match tokens.expect("COMMENT", "SET NOT NULL", "DROP NOT NULL", "SET MASK", "DROP MASK", "TYPE"):
        case "COMMENT":
            changed.comment = tokens.string()
        case "SET NOT NULL":
            changed.nullable = False
        case "DROP NOT NULL":
            changed.nullable = True
        case "SET MASK":
            changed.mask = policies.read_mask(session, tokens)
            policies.check_arguments(table, changed.mask)
        case "DROP MASK":
            changed.mask = None
        case "TYPE":
            changed.type = read_type(tokens)
            _check_type_change(table, column, changed.type)
    return changed


def _check_type_change(table: Securable, column: Column, new_type: ColumnType) -> None:
    """Delta lets a type change only to a wider one, and only in a table that has turned that on."""
    if new_type.text == column.type.text:
        return
    is_wider = new_type.text in _WIDER_TYPES.get(column.type.text, ())
    if not is_wider or table.info["properties"].get("delta.enableTypeWidening") != "true":
        raise SqlError(
            "DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP",
            f"Cannot change {backticked(column.name)} from {column.type.text} to {new_type.text}.",
        )


def _reshape(
    session: Session, table: Securable, columns: list[Column], renamed_from: Mapping[str, str] | None = None
) -> None:
    """Gives the table new columns. The rows move first, so that the catalog stays as it was if they do not fit."""
    tables.check_column_names(table, columns)
    old_names = {column.name: column.name for column in table.columns}
    if renamed_from:
        old_names.update(renamed_from)
    session.storage.reshape(table, columns, old_names)
    table.columns = columns


def _columns_with(table: Securable, old: Column, new: Column) -> list[Column]:
    return [new if column is old else column for column in table.columns]


def _require_column_mapping(table: Securable, verb: Literal["DROP", "RENAME"]) -> None:
    if not tables.has_column_mapping(table):
        raise SqlError(
            f"DELTA_UNSUPPORTED_{verb}_COLUMN",
            f"{verb} COLUMN needs column mapping. Set the table property 'delta.columnMapping.mode' = 'name'.",
        )


def _refuse_if_depended_on(table: Securable, column_names: set[str]) -> None:
    used_names: set[str] = set()
    for policy in tables.policies_of(table):
        used_names.update(name.lower() for name in policy.columns)
    for condition in tables.check_constraints_of(table).values():
        used_names.update(text.lower() for text in _token_texts(condition))
    for name in sorted(column_names):
        if name.lower() in used_names:
            raise SqlError(
                "DELTA_CONSTRAINT_DEPENDENT_COLUMN_CHANGE", f"A check, a mask or a row filter uses {backticked(name)}."
            )


def _token_texts(sql: str) -> Iterator[str]:
    tokens = Tokens(sql)
    while not tokens.at_end():
        yield tokens.take().text
