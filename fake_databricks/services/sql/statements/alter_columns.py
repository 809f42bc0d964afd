"""The clauses of ALTER TABLE that change its columns."""

import dataclasses
from collections.abc import Iterator

from fake_databricks.core.sql.errors import SqlError, backticked
from fake_databricks.core.sql.tokens import Tokens
from fake_databricks.core.sql.types import read_type
from fake_databricks.services.catalog.securables import Column, Securable
from fake_databricks.services.sql.session import Session
from fake_databricks.services.sql.statements import governance, masks
from fake_databricks.services.sql.syntax import clauses

_WIDENINGS = (("tinyint", "smallint", "int", "bigint"), ("tinyint", "smallint", "int", "double"), ("float", "double"))


def _reshape(session: Session, table: Securable, columns: list[Column], renamed: dict[str, str] | None = None) -> None:
    """Rows move first: if they do not fit the new columns, the catalog stays as it was."""
    clauses.check_columns(table, columns)
    session.storage.reshape(table, columns, {column.name: column.name for column in table.columns} | (renamed or {}))
    table.columns = columns


def add(session: Session, tokens: Tokens, table: Securable) -> None:
    columns = list(table.columns)

    def add_one() -> None:
        column, position = clauses.read_column(tokens), len(columns)
        if not column.nullable or column.identity:
            raise SqlError("DELTA_OPERATION_NOT_ALLOWED", "A NOT NULL or identity column cannot be added to a table.")
        if tokens.accept("FIRST"):
            position = 0
        elif tokens.accept("AFTER"):
            position = (
                columns.index(clauses.column_of(dataclasses.replace(table, columns=columns), tokens.identifier())) + 1
            )
        columns.insert(position, column)

    (tokens.parenthesised if tokens.at("(") else tokens.separated)(add_one)
    tokens.finish()
    _reshape(session, table, columns)


def _require_mapping(table: Securable, verb: str) -> None:
    if not clauses.maps_columns(table):
        text = f"{verb} COLUMN needs column mapping. Set the table property 'delta.columnMapping.mode' = 'name'."
        raise SqlError(f"DELTA_UNSUPPORTED_{verb}_COLUMN", text)


def drop(session: Session, tokens: Tokens, table: Securable) -> None:
    if_exists = tokens.accept("IF EXISTS")
    names = (tokens.parenthesised if tokens.at("(") else tokens.separated)(tokens.identifier)
    tokens.finish()
    dropped = {clauses.column_of(table, name).name for name in names if table.column(name) or not if_exists}
    if not dropped:
        return
    _require_mapping(table, "DROP")
    for name in sorted(dropped & set(table.partitions)):
        raise SqlError("DELTA_UNSUPPORTED_DROP_PARTITION_COLUMN", f"{backticked(name)} is a partition column.")
    if len(dropped) == len(table.columns):
        raise SqlError("DELTA_DROP_COLUMN_ON_SINGLE_FIELD_SCHEMA", "A table's last column cannot be dropped.")
    masks.check_droppable(session, (column for column in table.columns if column.name in dropped))
    _refuse_if_depended_on(table, dropped)
    _reshape(session, table, [column for column in table.columns if column.name not in dropped])
    table.constraints = [key for key in table.constraints if not dropped & set(key.columns)]


def _refuse_if_depended_on(table: Securable, names: set[str]) -> None:
    policies = filter(None, (table.row_filter, *(column.mask for column in table.columns)))
    used = {name.lower() for policy in policies for name in policy.columns}
    used |= {word.lower() for check in clauses.checks_of(table).values() for word in _words(check)}
    for name in sorted(name for name in names if name.lower() in used):
        raise SqlError(
            "DELTA_CONSTRAINT_DEPENDENT_COLUMN_CHANGE", f"A check, a mask or a row filter uses {backticked(name)}."
        )


def _words(text: str) -> Iterator[str]:
    tokens = Tokens(text)
    while (token := tokens.take()).kind != "end":
        yield token.text


def _replacing(table: Securable, old: Column, new: Column) -> list[Column]:
    return [new if column is old else column for column in table.columns]


def rename(session: Session, tokens: Tokens, table: Securable) -> None:
    old = clauses.column_of(table, tokens.identifier())
    tokens.expect("TO")
    new = dataclasses.replace(old, name=tokens.identifier())
    tokens.finish()
    _require_mapping(table, "RENAME")
    _refuse_if_depended_on(table, {old.name})
    _reshape(session, table, _replacing(table, old, new), {new.name: old.name})
    renamed = {old.name: new.name}
    table.partitions = [renamed.get(name, name) for name in table.partitions]
    table.constraints = [
        key._replace(columns=tuple(renamed.get(name, name) for name in key.columns)) for key in table.constraints
    ]


def change(session: Session, tokens: Tokens, table: Securable) -> None:
    """It checks the caller's rights itself, since a tag needs fewer than the rest."""
    column = clauses.column_of(table, tokens.identifier())
    if action := tokens.accept_any("SET TAGS", "UNSET TAGS"):
        return governance.alter_tags(
            tokens, governance.tags_of(session, table, column.name), unset=action != "SET TAGS"
        )
    if table.is_view:
        tokens.fail()
    session.metastore.access.require_owner(table)
    clauses.refuse_clauses(tokens, "ALTER COLUMN", "SET DEFAULT", "DROP DEFAULT", "FIRST", "AFTER", "SYNC IDENTITY")
    changed = _read_change(session, tokens, table, column)
    more = tokens.accept(",")
    if not more:
        tokens.finish()
    if (changed.nullable, changed.type) == (column.nullable, column.type):
        table.columns = _replacing(table, column, changed)
    else:
        _reshape(session, table, _replacing(table, column, changed))
    if more:
        change(session, tokens, table)


def _read_change(session: Session, tokens: Tokens, table: Securable, column: Column) -> Column:
    changed = dataclasses.replace(column)
    match tokens.expect("COMMENT", "SET NOT NULL", "DROP NOT NULL", "SET MASK", "DROP MASK", "TYPE"):
        case "COMMENT":
            changed.comment = tokens.string()
        case "SET MASK":
            changed.mask = masks.read_mask(session, tokens)
            masks.check_arguments(table, changed.mask)
        case "DROP MASK":
            changed.mask = None
        case "TYPE":
            changed.type = read_type(tokens)
            old, new = column.type.text, changed.type.text
            widens = any(old in chain and new in chain[chain.index(old) :] for chain in _WIDENINGS)
            if old != new and not (widens and table.info["properties"].get("delta.enableTypeWidening") == "true"):
                raise SqlError(
                    "DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP",
                    f"Cannot change {backticked(column.name)} from {old} to {new}.",
                )
        case nullability:
            changed.nullable = nullability == "DROP NOT NULL"
    return changed
