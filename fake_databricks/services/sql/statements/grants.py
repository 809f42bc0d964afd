"""This module runs GRANT, REVOKE and SHOW GRANTS, through the same operations as the REST API."""

from typing import Literal, NamedTuple

from fake_databricks.core.sql.tokens import Tokens
from fake_databricks.services.catalog import grants as catalog_grants
from fake_databricks.services.catalog.securables import Securable
from fake_databricks.services.sql.session import Result, Session, result_of
from fake_databricks.services.sql.statements.objects import KINDS_BY_KEYWORD
from fake_databricks.services.sql.syntax import clauses

_NOT_IN_ALL_PRIVILEGES = {"MANAGE", "EXTERNAL_USE_SCHEMA"}


class _GrantStatement(NamedTuple):
    privileges: list[str]
    securable: Securable
    principal: str


def grant(session: Session, tokens: Tokens) -> None:
    privileges, securable, principal = _read_statement(session, tokens, "TO")
    catalog_grants.change(session.metastore, securable, [{"principal": principal, "add": privileges}])


def revoke(session: Session, tokens: Tokens) -> None:
    privileges, securable, principal = _read_statement(session, tokens, "FROM")
    if "ALL_PRIVILEGES" in privileges:
        privileges += securable.grants.get(principal, frozenset()) - _NOT_IN_ALL_PRIVILEGES
    catalog_grants.change(session.metastore, securable, [{"principal": principal, "remove": privileges}])


def show_grants(session: Session, tokens: Tokens) -> Result:
    """Lists the inherited grants too, each under the object that it was granted on."""
    wanted_principal = None
    if not tokens.accept("ON"):
        wanted_principal = tokens.identifier()
        tokens.expect("ON")
    securable = _read_securable(session, tokens)
    tokens.finish()
    session.metastore.access.require_visible(securable)
    applicable = catalog_grants.applicable(securable)
    rows = []
    for source in reversed(session.metastore.tree.grant_sources(securable)):
        source_name = session.full_name(source) or source.name
        for principal, privileges in sorted(source.grants.items()):
            if wanted_principal and principal != wanted_principal:
                continue
            for privilege in sorted(privileges & applicable):
                rows.append((principal, privilege.replace("_", " "), source.kind.upper(), source_name))
    return result_of("Principal ActionType ObjectType ObjectKey", rows)


def _read_statement(session: Session, tokens: Tokens, preposition: Literal["TO", "FROM"]) -> _GrantStatement:
    privileges = tokens.separated(lambda: _read_privilege(tokens))
    tokens.expect("ON")
    securable = _read_securable(session, tokens)
    tokens.expect(preposition)
    principal = session.metastore.identity.principal(tokens.identifier())
    tokens.finish()
    return _GrantStatement(privileges, securable, principal)


def _read_privilege(tokens: Tokens) -> str:
    """Reads a privilege such as `USE CATALOG` as REST spells it: `USE_CATALOG`."""
    words = [tokens.identifier()]
    while tokens.next.kind == "word" and tokens.next.text.upper() != "ON":
        words.append(tokens.identifier())
    privilege = "_".join(words).upper()
    return "ALL_PRIVILEGES" if privilege == "ALL" else privilege


def _read_securable(session: Session, tokens: Tokens) -> Securable:
    if tokens.accept("METASTORE"):
        return session.metastore.root
    clauses.refuse_clauses(
        tokens, "a grant", "EXTERNAL LOCATION", "STORAGE CREDENTIAL", "CONNECTION", "SHARE", "ANY FILE"
    )
    keyword = tokens.accept_any(*KINDS_BY_KEYWORD)
    kind = KINDS_BY_KEYWORD[keyword or "TABLE"]
    return session.find_permanent(tokens.name(), kind)
