"""SHOW."""

from collections.abc import Callable
from fnmatch import fnmatchcase

from fake_databricks.core.sql.tokens import Tokens
from fake_databricks.services.catalog.grants import applicable
from fake_databricks.services.catalog.securables import Securable
from fake_databricks.services.sql.session import Result, Session, listing
from fake_databricks.services.sql.statements import governance
from fake_databricks.services.sql.syntax import clauses


def _pattern(tokens: Tokens) -> Callable[[str], bool]:
    """`*` matches anything, and `|` separates choices."""
    pattern = tokens.string().strip().lower() if tokens.accept("LIKE") or tokens.next.kind == "string" else "*"
    tokens.finish()
    return lambda name: any(fnmatchcase(name, choice) for choice in pattern.split("|"))


def _children(session: Session, tokens: Tokens, kind: str) -> tuple[list[Securable], Callable[[str], bool]]:
    parent_kind = "catalog" if kind == "schema" else "schema"
    name = (
        tokens.name() if tokens.accept_any("IN", "FROM") else [session.catalog if kind == "schema" else session.schema]
    )
    parent = session.metastore.root if kind == "catalog" else session.find(name, parent_kind)
    wanted = _pattern(tokens)
    return [child for child in session.metastore.visible(parent, kind) if wanted(child.name)], wanted


def _schema_name(item: Securable) -> str:
    return item.parent.name if item.parent else ""


def names(session: Session, tokens: Tokens, kind: str) -> Result:
    found, _ = _children(session, tokens, kind)
    if kind == "volume":
        return listing("database volume_name", ((_schema_name(each), each.name) for each in found))
    heading = "databaseName" if kind == "schema" else kind
    return listing(heading, ((each.full_name if kind == "function" else each.name,) for each in found))


def tables(session: Session, tokens: Tokens, views: bool) -> Result:
    found, wanted = _children(session, tokens, "table")
    found += [view for name, view in sorted(session.temporary.items()) if wanted(name)]
    if views:
        rows = ((_schema_name(each), each.name, not each.parent, False) for each in found if each.is_view)
        return listing("namespace viewName isTemporary:boolean isMaterialized:boolean", rows)
    return listing(
        "database tableName isTemporary:boolean", ((_schema_name(each), each.name, not each.parent) for each in found)
    )


def visible_table(session: Session, name: list[str]) -> Securable:
    if (table := session.find(name)).parent:
        session.metastore.access.require_visible(table)
    return table


def columns(session: Session, tokens: Tokens) -> Result:
    tokens.expect("IN", "FROM")
    name = tokens.name()
    table = visible_table(session, [*tokens.name(), name[-1]] if tokens.accept_any("IN", "FROM") else name)
    tokens.finish()
    return listing("col_name", ((column.name,) for column in table.columns))


def properties(session: Session, tokens: Tokens) -> Result:
    held = visible_table(session, tokens.name()).info.get("properties", {})
    keys = tokens.parenthesised(lambda: clauses.read_property_key(tokens)) if tokens.at("(") else sorted(held)
    tokens.finish()
    return listing("key value", ((key, held.get(key)) for key in keys))


def grants(session: Session, tokens: Tokens) -> Result:
    """It includes what is inherited, under the object that it was granted on."""
    principal = None if tokens.accept("ON") else tokens.identifier()
    if principal:
        tokens.expect("ON")
    target = governance.read_securable(session, tokens)
    tokens.finish()
    session.metastore.access.require_visible(target)
    rows = (
        (who, privilege.replace("_", " "), source.kind.upper(), source.full_name or source.name)
        for source in reversed(target.lineage or [target])
        for who, held in sorted(source.grants.items())
        for privilege in sorted(held & applicable(target))
        if principal in (None, who)
    )
    return listing("Principal ActionType ObjectType ObjectKey", rows)
