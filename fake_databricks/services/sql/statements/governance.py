"""GRANT, REVOKE and tags in SQL. They reach the same operations as REST does."""

from fake_databricks.core.sql.tokens import Tokens
from fake_databricks.services.catalog import grants
from fake_databricks.services.catalog.securables import Securable
from fake_databricks.services.catalog.tags import EntityTags
from fake_databricks.services.sql.session import Session
from fake_databricks.services.sql.statements.objects import KINDS
from fake_databricks.services.sql.syntax import clauses


def read_securable(session: Session, tokens: Tokens) -> Securable:
    if tokens.accept("METASTORE"):
        return session.metastore.root
    clauses.refuse_clauses(
        tokens, "a grant", "EXTERNAL LOCATION", "STORAGE CREDENTIAL", "CONNECTION", "SHARE", "ANY FILE"
    )
    kind = KINDS[tokens.accept_any(*KINDS) or "TABLE"]
    return session.find(session.qualify(tokens.name(), kind), kind)


def grant(session: Session, tokens: Tokens, revoke: bool) -> None:
    def privilege() -> str:
        words = [tokens.identifier()]
        while tokens.next.kind == "word" and tokens.next.text.upper() != "ON":
            words.append(tokens.identifier())
        return "ALL_PRIVILEGES" if (name := "_".join(words).upper()) == "ALL" else name

    privileges = tokens.separated(privilege)
    tokens.expect("ON")
    target = read_securable(session, tokens)
    tokens.expect("FROM" if revoke else "TO")
    principal = session.metastore.identity.principal(tokens.identifier())
    tokens.finish()
    if revoke and "ALL_PRIVILEGES" in privileges:
        privileges += target.grants.get(principal, set()) - {"MANAGE", "EXTERNAL_USE_SCHEMA"}
    grants.change(session.metastore, target, [{"principal": principal, "remove" if revoke else "add": privileges}])


def tags_of(session: Session, target: Securable, column: str | None = None) -> EntityTags:
    if column:
        return EntityTags(session.metastore, "columns", f"{target.full_name}.{clauses.column_of(target, column).name}")
    return EntityTags(session.metastore, f"{target.kind}s", target.full_name)


def alter_tags(tokens: Tokens, tags: EntityTags, *, unset: bool) -> None:
    """Unlike `SET TAG ON`, it overwrites a key that is there and ignores one that is not."""
    pairs = dict(
        tokens.parenthesised(lambda: (tokens.string(), tokens.string() if not unset and tokens.accept("=") else ""))
    )
    tokens.finish()
    if not unset:
        return tags.set_all(pairs)
    for key in pairs.keys() & tags.keys():
        tags.delete(key)


def tag_on(session: Session, tokens: Tokens, unset: bool) -> None:
    keyword, name = tokens.expect(*KINDS, "COLUMN"), tokens.name()
    key, value = tokens.identifier(), tokens.identifier() if not unset and tokens.accept("=") else ""
    tokens.finish()
    column = name.pop() if keyword == "COLUMN" and len(name) > 1 else None
    kind = KINDS.get(keyword, "table")
    tags = tags_of(session, session.find(session.qualify(name, kind), kind), column)
    if unset:
        tags.delete(key)
    else:
        tags.create(key, value)


def create_governed_tag(session: Session, tokens: Tokens) -> None:
    key = tokens.identifier()
    description = tokens.string() if tokens.accept("DESCRIPTION") else ""
    values = tokens.parenthesised(tokens.string) if tokens.accept("VALUES") else []
    tokens.finish()
    session.metastore.tag_policies.create(
        {"tag_key": key, "description": description, "values": [{"name": each} for each in values]}
    )


def drop_governed_tag(session: Session, tokens: Tokens) -> None:
    key = tokens.identifier()
    tokens.finish()
    session.metastore.tag_policies.delete(key)
