"""The statements on catalogs, schemas and volumes, and those that every kind of object shares."""

from fake_databricks.core.json_objects import Json
from fake_databricks.core.sql.errors import SqlError, backticked
from fake_databricks.core.sql.tokens import Tokens
from fake_databricks.services.catalog.metastore import SYSTEM_CATALOG
from fake_databricks.services.catalog.securables import Securable
from fake_databricks.services.sql.session import Session
from fake_databricks.services.sql.syntax import clauses

KINDS = {
    "CATALOG": "catalog",
    "SCHEMA": "schema",
    "DATABASE": "schema",
    "TABLE": "table",
    "VIEW": "table",
    "VOLUME": "volume",
    "FUNCTION": "function",
}


def create(session: Session, tokens: Tokens, kind: str, external: bool = False) -> None:
    if_absent = tokens.accept("IF NOT EXISTS")
    name = session.qualify(tokens.name(), kind)
    request: Json = {"name": name[-1], **dict(zip(("catalog_name", "schema_name"), name[:-1], strict=False))}
    texts = {"COMMENT": "comment", "MANAGED LOCATION": "storage_root", "LOCATION": "storage_location"}
    while clause := tokens.accept_any(*texts, "WITH DBPROPERTIES", "WITH PROPERTIES"):
        request |= (
            {texts[clause]: tokens.string()} if clause in texts else {"properties": clauses.read_properties(tokens)}
        )
    clauses.refuse_clauses(tokens, f"CREATE {kind.upper()}", "USING", "OPTIONS", "DEFAULT COLLATION")
    tokens.finish()
    session.parent_of(name, kind)
    if if_absent and session.lookup(name, kind):
        return
    if kind == "volume":
        session.metastore.create_volume(request | {"volume_type": "EXTERNAL" if external else "MANAGED"})
    else:
        (session.metastore.create_catalog if kind == "catalog" else session.metastore.create_schema)(request)


def drop(session: Session, tokens: Tokens, keyword: str) -> None:
    if_exists = tokens.accept("IF EXISTS")
    name, kind = tokens.name(), KINDS[keyword]
    cascade = tokens.accept_any("CASCADE", "RESTRICT", "PURGE") == "CASCADE"
    tokens.finish()
    if not (target := session.lookup(name, kind) if if_exists else session.find(name, kind)):
        return
    if not target.parent:
        del session.temporary[target.name]
        return
    if kind == "table":
        clauses.check_kind(target, keyword)
    session.metastore.drop(target, force=cascade)


def use(session: Session, tokens: Tokens, kind: str) -> None:
    name = [tokens.string()] if tokens.next.kind == "string" else tokens.name()
    tokens.finish()
    names = session.qualify(name, kind)
    if names[0] != SYSTEM_CATALOG:
        session.metastore.access.require(session.find(name, kind), f"USE_{kind.upper()}")
    session.catalog, session.schema = [*names, "default"][:2]


def comment_on(session: Session, tokens: Tokens) -> None:
    keyword, name = tokens.expect(*KINDS, "COLUMN"), tokens.name()
    tokens.expect("IS")
    comment = "" if tokens.accept("NULL") else tokens.string()
    tokens.finish()
    if keyword != "COLUMN":
        session.metastore.change(session.owned(name, KINDS[keyword]), comment=comment)
    elif len(name) > 1:
        clauses.column_of(session.owned(name[:-1]), name[-1]).comment = comment
    else:
        tokens.fail()


def set_owner(session: Session, tokens: Tokens, target: Securable) -> None:
    owner = tokens.identifier()
    tokens.finish()
    session.metastore.update(target, {"owner": owner})


def rename(session: Session, tokens: Tokens, target: Securable) -> None:
    """A name with no schema stays in the object's own."""
    name = tokens.name()
    tokens.finish()
    old = target.full_name.split(".")
    if len(name) > len(old) or (new := [*old[: len(old) - len(name)], *map(str.lower, name)])[0] != old[0]:
        raise SqlError("UC_COMMAND_NOT_SUPPORTED", f"{backticked(*old)} cannot be moved to another catalog.")
    if target.kind == "table" and session.lookup(new):
        raise SqlError(
            "TABLE_OR_VIEW_ALREADY_EXISTS",
            f"Cannot create table or view {backticked(*new[1:])} because it already exists.",
        )
    parent = session.parent_of(new, target.kind)
    session.metastore.access.require_to_create(parent, target.kind)
    session.metastore.move(target, parent, new[-1])


def set_properties(session: Session, tokens: Tokens, target: Securable) -> None:
    properties = clauses.read_properties(tokens)
    tokens.finish()
    target.info["properties"] = target.info.get("properties", {}) | properties


def maintain(session: Session, tokens: Tokens) -> None:
    """OPTIMIZE, VACUUM and their like change files and statistics, and no row."""
    session.metastore.access.require(session.find(tokens.name()), "MODIFY")


def truncate(session: Session, tokens: Tokens) -> None:
    table = session.find(tokens.name())
    clauses.refuse_clauses(tokens, "TRUNCATE", "PARTITION")
    tokens.finish()
    clauses.check_kind(table, "TABLE")
    session.metastore.access.require(table, "MODIFY")
    stored = session.storage.name_of(table)
    with session.working() as cursor:
        cursor.execute(f"DELETE FROM {stored}")
    session.metastore.commit(table, "TRUNCATE")
