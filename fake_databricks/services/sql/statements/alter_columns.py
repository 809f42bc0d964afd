"""This module runs the clauses of ALTER TABLE that add, drop, rename and change columns.

Each gives a changed copy of the table, for the caller to save.
"""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Literal

from fake_databricks.core.sql.errors import SqlError, backticked
from fake_databricks.core.sql.tokens import Tokens
from fake_databricks.core.sql.types import WIDER_TYPES, ColumnType, read_type
from fake_databricks.services.catalog.securables import Column, Securable
from fake_databricks.services.sql.session import Session
from fake_databricks.services.sql.statements import policies, table_rules, tags
from fake_databricks.services.sql.syntax import clauses, tables


def add(session: Session, tokens: Tokens, table: Securable) -> Securable:
    columns = list(table.columns)
    tokens.optionally_parenthesised(lambda: _read_new_column(session, tokens, table, columns))
    tokens.finish()
    return _reshape(session, table, table.with_columns(columns))


def _read_new_column(session: Session, tokens: Tokens, table: Securable, columns: list[Column]) -> None:
    """Puts the column among `columns` at once, so that the next one can be placed after it."""
    column = clauses.read_column(tokens)
    if not column.nullable or column.identity:
        problem = "A NOT NULL or identity column cannot be added to a table."
        table_rules.broken(session, table_rules.ADDED_COLUMNS_ARE_NULLABLE, problem, table)
    if tokens.accept("FIRST"):
        columns.insert(0, column)
    elif tokens.accept("AFTER"):
        previous = tables.find_column(table.with_columns(columns), tokens.identifier())
        columns.insert(columns.index(previous) + 1, column)
    else:
        columns.append(column)


def drop(session: Session, tokens: Tokens, table: Securable) -> Securable:
    if_exists = tokens.accept("IF EXISTS")
    given_names = tokens.optionally_parenthesised(tokens.identifier)
    tokens.finish()
    if if_exists:
        given_names = [name for name in given_names if table.column(name)]
    names = {tables.find_column(table, name).name for name in given_names}
    if not names:
        return table
    _require_column_mapping(session, table, "DROP")
    if partition_columns := names.intersection(table.partitions):
        problem = f"{backticked(min(partition_columns))} is a partition column."
        table_rules.broken(session, table_rules.PARTITION_COLUMNS_STAY, problem, table)
    if len(names) == len(table.columns):
        raise SqlError("DELTA_DROP_COLUMN_ON_SINGLE_FIELD_SCHEMA", "A table's last column cannot be dropped.")
    tags.check_droppable(session, [column for column in table.columns if column.name in names])
    _refuse_if_depended_on(table, names)
    columns = tuple(column for column in table.columns if column.name not in names)
    keys = tuple(key for key in table.constraints if names.isdisjoint(key.columns))
    partitions = tuple(name for name in table.partitions if name not in names)
    changed = dataclasses.replace(table, columns=columns, constraints=keys, partitions=partitions)
    return _reshape(session, table, changed)


def rename(session: Session, tokens: Tokens, table: Securable) -> Securable:
    old = tables.find_column(table, tokens.identifier())
    tokens.expect("TO")
    new = dataclasses.replace(old, name=tokens.identifier())
    tokens.finish()
    _require_column_mapping(session, table, "RENAME")
    _refuse_if_depended_on(table, {old.name})

    def renamed(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(new.name if name == old.name else name for name in names)

    changed = dataclasses.replace(
        table.with_column_replaced(old, new),
        partitions=renamed(table.partitions),
        constraints=tuple(dataclasses.replace(key, columns=renamed(key.columns)) for key in table.constraints),
    )
    return _reshape(session, table, changed, renamed_from={new.name: old.name})


def change(session: Session, tokens: Tokens, table: Securable) -> Securable:
    """Runs ALTER COLUMN. It checks the caller's rights itself, since a tag needs fewer than the other changes."""
    changed = _read_change(session, tokens, table)
    while tokens.accept(","):
        changed = _read_change(session, tokens, changed)
    tokens.finish()
    pairs = zip(table.columns, changed.columns, strict=True)
    if all(old.nullable == new.nullable and old.type == new.type for old, new in pairs):
        return changed
    return _reshape(session, table, changed)


def _read_change(session: Session, tokens: Tokens, table: Securable) -> Securable:
    """Reads the change to one column. A change to its tags must be the statement's last."""
    column = tables.find_column(table, tokens.identifier())
    if tokens.accept("SET TAGS"):
        return tags.set_tags(session, tokens, table, column)
    if tokens.accept("UNSET TAGS"):
        return tags.unset_tags(session, tokens, table, column)
    if table.is_view:
        tokens.fail()
    session.metastore.access.require_owner(table)
    clauses.refuse_clauses(tokens, "ALTER COLUMN", "SET DEFAULT", "DROP DEFAULT", "FIRST", "AFTER", "SYNC IDENTITY")
    return table.with_column_replaced(column, _read_changed_column(session, tokens, table, column))


def _read_changed_column(session: Session, tokens: Tokens, table: Securable, column: Column) -> Column:
    match tokens.expect("COMMENT", "SET NOT NULL", "DROP NOT NULL", "SET MASK", "DROP MASK", "TYPE"):
        case "COMMENT":
            return dataclasses.replace(column, comment=tokens.string())
        case "SET NOT NULL":
            return dataclasses.replace(column, nullable=False)
        case "DROP NOT NULL":
            return dataclasses.replace(column, nullable=True)
        case "SET MASK":
            mask = policies.read_mask(session, tokens)
            policies.check_arguments(table, mask)
            return dataclasses.replace(column, mask=mask)
        case "DROP MASK":
            return dataclasses.replace(column, mask=None)
        case _:
            new_type = read_type(tokens)
            _check_type_change(session, table, column, new_type)
            return dataclasses.replace(column, type=new_type)


def _check_type_change(session: Session, table: Securable, column: Column, new_type: ColumnType) -> None:
    """Delta lets a type change only to a wider one, and only in a table that has turned that on."""
    if new_type.text == column.type.text:
        return
    is_wider = new_type.text in WIDER_TYPES.get(column.type.text, ())
    if not is_wider or table.info["properties"].get("delta.enableTypeWidening") != "true":
        problem = f"Cannot change {backticked(column.name)} from {column.type.text} to {new_type.text}."
        table_rules.broken(session, table_rules.TYPES_ONLY_WIDEN, problem, table)


def _reshape(
    session: Session, table: Securable, changed: Securable, renamed_from: Mapping[str, str] | None = None
) -> Securable:
    """Moves the rows into the columns of `changed`, and gives that back. It must be a statement's last check."""
    tables.check_column_names(changed)
    old_names = {column.name: column.name for column in table.columns}
    if renamed_from:
        old_names.update(renamed_from)
    session.storage.reshape(changed, old_names)
    return changed


def _require_column_mapping(session: Session, table: Securable, verb: Literal["DROP", "RENAME"]) -> None:
    if not tables.has_column_mapping(table):
        problem = SqlError(
            f"DELTA_UNSUPPORTED_{verb}_COLUMN",
            f"{verb} COLUMN needs column mapping. Set the table property 'delta.columnMapping.mode' = 'name'.",
        )
        table_rules.broken(session, table_rules.COLUMN_MAPPING_IS_ON, problem, table)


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
