"""Primary and foreign keys, which only inform, and checks, which are enforced."""

import dataclasses

from fake_databricks.core.sql.errors import SqlError, backticked
from fake_databricks.core.sql.tokens import Tokens
from fake_databricks.services.catalog.securables import Column, Constraint, Securable
from fake_databricks.services.sql.session import Session
from fake_databricks.services.sql.syntax import clauses

_OPTIONS = (
    "NOT ENFORCED",
    "DEFERRABLE",
    "INITIALLY DEFERRED",
    "NORELY",
    "RELY",
    "MATCH FULL",
    "ON UPDATE NO ACTION",
    "ON DELETE NO ACTION",
)


def read_key(session: Session, tokens: Tokens, table_name: str, column: Column | None = None) -> Constraint | None:
    """After a column's type, it names no columns of its own."""
    name = tokens.identifier().lower() if tokens.accept("CONSTRAINT") else ""
    clauses.refuse_clauses(tokens, "a table's definition", "CHECK (", "UNIQUE (")
    kind = tokens.accept_any("PRIMARY KEY", "FOREIGN KEY")
    if not kind and not (column and tokens.next.text.upper() == "REFERENCES"):
        return tokens.fail() if name else None
    columns = (column.name,) if column else tuple(tokens.parenthesised(tokens.identifier))
    key = Constraint(name or f"{table_name.lower()}_pk", columns)
    if kind != "PRIMARY KEY":
        tokens.expect("REFERENCES")
        parent = session.find(tokens.name())
        primary = next((each.columns for each in parent.constraints if not each.parent), ())
        named = tokens.parenthesised(tokens.identifier) if tokens.at("(") else primary
        if (
            not primary
            or sorted(map(str.lower, named)) != sorted(map(str.lower, primary))
            or len(named) != len(columns)
        ):
            raise SqlError(
                "INVALID_PARAMETER_VALUE", f"A foreign key must match the primary key of {parent.full_name}."
            )
        key = Constraint(name or f"{table_name.lower()}_{parent.name}_fk", columns, parent.full_name, tuple(named))
    while tokens.accept_any(*_OPTIONS):
        pass
    return key


def with_key(table: Securable, key: Constraint) -> list[Constraint]:
    columns = [clauses.column_of(table, name) for name in key.columns]
    if any(each.name == key.name or not (each.parent or key.parent) for each in table.constraints):
        raise SqlError(
            "DELTA_CONSTRAINT_ALREADY_EXISTS", f"The table already has the constraint {key.name}, or a primary key."
        )
    for column in (column for column in columns if column.nullable and not key.parent):
        text = f"The primary key {backticked(key.name)} has the nullable column {backticked(column.name)}."
        raise SqlError("DELTA_PRIMARY_KEY_ON_NULLABLE_COLUMN", text)
    return [*table.constraints, key._replace(columns=tuple(column.name for column in columns))]


def add(session: Session, tokens: Tokens, table: Securable) -> None:
    start = tokens.next
    if not (tokens.accept("CONSTRAINT") and (name := tokens.identifier().lower()) and tokens.accept("CHECK")):
        tokens.next = start
        key = read_key(session, tokens, table.name) or tokens.fail()
        tokens.finish()
        table.constraints = with_key(table, key)
        return
    check = tokens.enclosed()
    tokens.accept("ENFORCED")
    tokens.finish()
    if name in clauses.checks_of(table):
        raise SqlError("DELTA_CONSTRAINT_ALREADY_EXISTS", f"Constraint '{name}' already exists.")
    properties = table.info["properties"] | {clauses.CHECK_PREFIX + name: check}
    check_rows(session, dataclasses.replace(table, info=table.info | {"properties": properties}))
    table.info["properties"] = properties


def check_rows(session: Session, table: Securable) -> None:
    from fake_databricks.services.sql.statements.targets import Rules

    rules, stored = Rules(session, table), session.storage.name_of(table)
    with session.working() as cursor:
        rules.check(cursor, stored)


def drop(session: Session, tokens: Tokens, table: Securable, *, primary: bool = False) -> None:
    if_exists = tokens.accept("IF EXISTS")
    name = (
        next((each.name for each in table.constraints if not each.parent), "")
        if primary
        else tokens.identifier().lower()
    )
    tokens.accept_any("RESTRICT", "CASCADE")
    tokens.finish()
    if name not in (*clauses.checks_of(table), *(each.name for each in table.constraints)) and not if_exists:
        raise SqlError("DELTA_CONSTRAINT_DOES_NOT_EXIST", f"Cannot drop nonexistent constraint {name}.")
    table.constraints = [each for each in table.constraints if each.name != name]
    table.info["properties"] = {k: v for k, v in table.info["properties"].items() if k != clauses.CHECK_PREFIX + name}
