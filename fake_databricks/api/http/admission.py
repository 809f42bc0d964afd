"""Who may call: the host that a request names, and its credential."""

import re

from fake_databricks.api.http.exchange import Exchange
from fake_databricks.core.errors import PermissionDenied, Unauthenticated

OWN_SERVICES = ("control", "pages")
"""A real workspace has no such routes."""
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]+)?", re.IGNORECASE)
_PLAIN_BEARER = re.compile(r"Bearer ([\w.-]+)", re.ASCII)


def admit(exchange: Exchange) -> None:
    # A page of another site can make a browser call us, but not under our own name. A bare probe names no host.
    if not _OWN_HOST.fullmatch(exchange.environ.get("HTTP_HOST", "localhost")):
        raise PermissionDenied("The Host header must be 127.0.0.1 or localhost.")
    if _is_public(exchange):
        return
    identity = exchange.workspace.identity
    exchange.caller = exchange.workspace.credentials.authenticate(_token(exchange))
    if not identity.is_active(exchange.caller):
        raise Unauthenticated("The token's principal is no longer active.")
    if exchange.service in OWN_SERVICES:
        with identity.acting_as(exchange.caller):
            if not identity.is_admin:
                raise PermissionDenied("Only an admin may use the fake's own routes and pages.")


def _is_public(exchange: Exchange) -> bool:
    if exchange.service == "pages":
        return exchange.workspace.settings.is_open
    return exchange.service in ("oauth", "downloads") or exchange.path.rstrip("/") == "/_fake/health"


def _token(exchange: Exchange) -> str | None:
    if plain := _PLAIN_BEARER.fullmatch(exchange.environ.get("HTTP_AUTHORIZATION", "")):
        return plain[1]
    credential = exchange.request.authorization
    # Basic auth carries a token as the password.
    return (credential.token or credential.password) if credential else None
