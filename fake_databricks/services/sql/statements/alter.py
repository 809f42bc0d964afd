"""ALTER, of every kind of object."""

import dataclasses
from collections.abc import Callable
from functools import partial

from fake_databricks.core.sql.errors import SqlError
from fake_databricks.core.sql.tokens import Tokens
from fake_databricks.services.catalog.securables import Securable
from fake_databricks.services.sql.session import Session
from fake_databricks.services.sql.statements import alter_columns, constraints, governance, masks, objects, views
from fake_databricks.services.sql.syntax import clauses

Action = Callable[[Session, Tokens, Securable], None]


def alter(session: Session, tokens: Tokens, keyword: str) -> None:
    kind = objects.KINDS[keyword]
    target = session.find(session.qualify(tokens.name(), kind), kind)
    if keyword == "TABLE" and tokens.accept_any("ALTER COLUMN", "CHANGE COLUMN", "ALTER", "CHANGE"):
        return alter_columns.change(session, tokens, target)
    if action := tokens.accept_any("SET TAGS", "UNSET TAGS"):
        return governance.alter_tags(tokens, governance.tags_of(session, target), unset=action != "SET TAGS")
    session.metastore.access.require_owner(target)
    unserved = (
        "DROP FEATURE",
        "ADD PARTITION",
        "DROP PARTITION",
        "REPLACE COLUMNS",
        "WITH SCHEMA",
        "ENABLE",
        "DISABLE",
        "INHERIT",
    )
    clauses.refuse_clauses(tokens, f"ALTER {keyword}", *unserved)
    actions = _ACTIONS.get(keyword, {}) | dict.fromkeys(("OWNER TO", "SET OWNER TO"), objects.set_owner)
    phrase = tokens.expect(*actions)
    if kind == "table" and (keyword == "VIEW" or phrase not in _ALSO_FOR_A_VIEW):
        clauses.check_kind(target, keyword)
    actions[phrase](session, tokens, target)
    session.metastore.commit(target, phrase)


def _unset_properties(session: Session, tokens: Tokens, table: Securable) -> None:
    if_exists = tokens.accept("IF EXISTS")
    keys = set(tokens.parenthesised(lambda: clauses.read_property_key(tokens)))
    tokens.finish()
    properties = table.info.get("properties", {})
    if (missing := sorted(keys - properties.keys())) and not if_exists:
        raise SqlError("UNSET_NONEXISTENT_PROPERTIES", f"The table has no property {missing[0]}.")
    table.info["properties"] = {key: value for key, value in properties.items() if key not in keys}


def _redefine(session: Session, tokens: Tokens, view: Securable) -> None:
    draft = dataclasses.replace(view, info=dict(view.info))
    views.define_view(session, draft, tokens.rest(), view)
    for column in draft.columns:
        column.tags = old.tags if (old := view.column(column.name)) else {}
    view.columns, view.definition, view.info = draft.columns, draft.definition, draft.info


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


def _set_row_filter(session: Session, tokens: Tokens, table: Securable, *, drop: bool = False) -> None:
    policy = None if drop else masks.read_row_filter(session, tokens)
    tokens.finish()
    masks.check_arguments(dataclasses.replace(table, row_filter=policy))
    table.row_filter = policy


_SHARED: dict[str, Action] = {
    "RENAME TO": objects.rename,
    "SET TBLPROPERTIES": objects.set_properties,
    "UNSET TBLPROPERTIES": _unset_properties,
}
_ALSO_FOR_A_VIEW = ("RENAME TO", "OWNER TO", "SET OWNER TO")
_ACTIONS: dict[str, dict[str, Action]] = {
    "SCHEMA": {"SET DBPROPERTIES": objects.set_properties},
    "DATABASE": {"SET DBPROPERTIES": objects.set_properties},
    "VOLUME": {"RENAME TO": objects.rename},
    "VIEW": _SHARED | {"AS": _redefine},
    "TABLE": {
        **_SHARED,
        "SET LOCATION": _set_location,
        "CLUSTER BY": _cluster_by,
        "SET ROW FILTER": _set_row_filter,
        "DROP ROW FILTER": partial(_set_row_filter, drop=True),
        **dict.fromkeys(("ADD COLUMN", "ADD COLUMNS"), alter_columns.add),
        **dict.fromkeys(("DROP COLUMN", "DROP COLUMNS"), alter_columns.drop),
        "RENAME COLUMN": alter_columns.rename,
        "ADD": constraints.add,
        "DROP CONSTRAINT": constraints.drop,
        "DROP PRIMARY KEY": partial(constraints.drop, primary=True),
    },
}
