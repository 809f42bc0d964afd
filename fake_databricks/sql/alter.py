"""ALTER TABLE, ALTER VIEW and COMMENT ON."""

import dataclasses

from fake_databricks.catalog.securables import Column, Securable
from fake_databricks.sql import clauses
from fake_databricks.sql.errors import SqlError, backticked
from fake_databricks.sql.session import Session
from fake_databricks.sql.tokens import Tokens


def comment_on(session: Session, tokens: Tokens, keyword: str) -> None:
    name = tokens.name()
    tokens.expect("IS")
    comment = "" if tokens.accept("NULL") else tokens.string()
    tokens.finish()
    if keyword != "COLUMN":
        session.metastore.change(session.table(name), comment=comment)
    elif len(name) > 1:
        clauses.column_of(session.table(name[:-1]), name[-1]).comment = comment
    else:
        tokens.fail()


def alter(session: Session, tokens: Tokens, keyword: str) -> None:
    table = session.table(tokens.name())
    clauses.check_kind(table, keyword)
    clauses.refuse_clauses(
        tokens,
        f"ALTER {keyword}",
        *("RENAME TO", "SET TAGS", "UNSET TAGS", "OWNER TO", "SET OWNER", "ADD CONSTRAINT", "DROP CONSTRAINT"),
        *("SET ROW FILTER", "DROP ROW FILTER", "DROP FEATURE", "ADD PARTITION", "DROP PARTITION"),
    )
    actions = _VIEW_ACTIONS if table.is_view else _TABLE_ACTIONS
    actions[tokens.expect(*actions)](session, tokens, table)
    session.metastore.change(table)


def _set_properties(session: Session, tokens: Tokens, table: Securable) -> None:
    properties = clauses.read_properties(tokens)
    tokens.finish()
    table.info["properties"] = table.info.get("properties", {}) | properties


def _unset_properties(session: Session, tokens: Tokens, table: Securable) -> None:
    if_exists = tokens.accept("IF EXISTS")
    keys = set(tokens.parenthesised(lambda: clauses.read_property_key(tokens)))
    tokens.finish()
    properties = table.info.get("properties", {})
    if (missing := sorted(keys - properties.keys())) and not if_exists:
        raise SqlError("UNSET_NONEXISTENT_PROPERTIES", f"The table has no property {missing[0]}.")
    table.info["properties"] = {key: value for key, value in properties.items() if key not in keys}


def _redefine(session: Session, tokens: Tokens, view: Securable) -> None:
    from fake_databricks.sql.queries import describe_view

    definition = tokens.rest()
    columns = describe_view(session, definition, view)
    clauses.check_columns(view, columns)
    for column in columns:
        column.tags = old.tags if (old := view.column(column.name)) else {}
    view.columns, view.view_context = columns, (session.catalog, session.schema)
    view.info["view_definition"] = definition


def _set_location(session: Session, tokens: Tokens, table: Securable) -> None:
    location = clauses.read_location(tokens)
    tokens.finish()
    if table.info["table_type"] == "MANAGED":
        raise SqlError("UC_COMMAND_NOT_SUPPORTED", "The location of a managed table cannot be changed.")
    table.info |= location


def _cluster_by(session: Session, tokens: Tokens, table: Securable) -> None:
    clustering = clauses.read_clustering(tokens)
    tokens.finish()
    table.info["properties"] = clauses.with_clustering(table.info["properties"], clustering, table)


def _reshape(session: Session, table: Securable, columns: list[Column], renamed: dict[str, str] | None = None) -> None:
    """Rows move first: if they do not fit the new columns, the catalog stays as it was."""
    clauses.check_columns(table, columns)
    session.storage.reshape(table, columns, {column.name: column.name for column in table.columns} | (renamed or {}))
    table.columns = columns


def _add_columns(session: Session, tokens: Tokens, table: Securable) -> None:
    columns = list(table.columns)

    def add() -> None:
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

    (tokens.parenthesised if tokens.next.text == "(" else tokens.separated)(add)
    tokens.finish()
    _reshape(session, table, columns)


def _require_mapping(table: Securable, verb: str) -> None:
    if not clauses.maps_columns(table):
        text = f"{verb} COLUMN needs column mapping. Set the table property 'delta.columnMapping.mode' = 'name'."
        raise SqlError(f"DELTA_UNSUPPORTED_{verb}_COLUMN", text)


def _drop_columns(session: Session, tokens: Tokens, table: Securable) -> None:
    if_exists = tokens.accept("IF EXISTS")
    names = (tokens.parenthesised if tokens.next.text == "(" else tokens.separated)(tokens.identifier)
    tokens.finish()
    dropped = {clauses.column_of(table, name).name for name in names if table.column(name) or not if_exists}
    if not dropped:
        return
    _require_mapping(table, "DROP")
    for name in sorted(dropped & set(table.partitions)):
        raise SqlError("DELTA_UNSUPPORTED_DROP_PARTITION_COLUMN", f"{backticked(name)} is a partition column.")
    if len(dropped) == len(table.columns):
        raise SqlError("DELTA_DROP_COLUMN_ON_SINGLE_FIELD_SCHEMA", "A table's last column cannot be dropped.")
    _reshape(session, table, [column for column in table.columns if column.name not in dropped])


def _replacing(table: Securable, old: Column, new: Column) -> list[Column]:
    return [new if column is old else column for column in table.columns]


def _rename_column(session: Session, tokens: Tokens, table: Securable) -> None:
    old = clauses.column_of(table, tokens.identifier())
    tokens.expect("TO")
    new = dataclasses.replace(old, name=tokens.identifier())
    tokens.finish()
    _require_mapping(table, "RENAME")
    _reshape(session, table, _replacing(table, old, new), {new.name: old.name})
    table.partitions = [new.name if name == old.name else name for name in table.partitions]


def _alter_column(session: Session, tokens: Tokens, table: Securable) -> None:
    column = clauses.column_of(table, tokens.identifier())
    clauses.refuse_clauses(
        tokens,
        "ALTER COLUMN",
        "TYPE",
        "SET TAGS",
        "UNSET TAGS",
        "SET MASK",
        "DROP MASK",
        "SET DEFAULT",
        "FIRST",
        "AFTER",
    )
    action = tokens.expect("COMMENT", "SET NOT NULL", "DROP NOT NULL")
    comment = tokens.string() if action == "COMMENT" else None
    tokens.finish()
    if comment is None:
        _reshape(
            session, table, _replacing(table, column, dataclasses.replace(column, nullable=action == "DROP NOT NULL"))
        )
    else:
        column.comment = comment


_SHARED_ACTIONS = {"SET TBLPROPERTIES": _set_properties, "UNSET TBLPROPERTIES": _unset_properties}
_VIEW_ACTIONS = _SHARED_ACTIONS | {"AS": _redefine}
_TABLE_ACTIONS = _SHARED_ACTIONS | {
    "SET LOCATION": _set_location,
    "CLUSTER BY": _cluster_by,
    "ADD COLUMN": _add_columns,
    "ADD COLUMNS": _add_columns,
    "DROP COLUMN": _drop_columns,
    "DROP COLUMNS": _drop_columns,
    "RENAME COLUMN": _rename_column,
    "ALTER COLUMN": _alter_column,
    "CHANGE COLUMN": _alter_column,
}
