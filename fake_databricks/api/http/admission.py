"""This module decides whether a request may go on, by the host that it names and by its credential."""

import re

from flask import request

from fake_databricks.api.http.exchange import Exchange, RouteKind
from fake_databricks.core.errors import PermissionDenied, Unauthenticated

_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]+)?", re.IGNORECASE)
_PLAIN_BEARER = re.compile(r"Bearer ([\w.-]+)", re.ASCII)


def admit(exchange: Exchange) -> None:
    """Sets the exchange's caller, or raises the refusal."""
    # A page of another site can make a browser call us, but not under our own name. A bare probe names no host.
    if not _OWN_HOST.fullmatch(exchange.environ.get("HTTP_HOST", "localhost")):
        raise PermissionDenied("The Host header must be 127.0.0.1 or localhost.")
    if _is_public(exchange):
        return

    identity = exchange.workspace.identity
    exchange.caller = exchange.workspace.credentials.authenticate(_token(exchange))
    if not identity.is_active(exchange.caller):
        raise Unauthenticated("The token's principal is no longer active.")
    if not exchange.is_api_call:
        with identity.acting_as(exchange.caller):
            if not identity.is_admin:
                raise PermissionDenied("Only an admin may use the fake's own routes and pages.")


def _is_public(exchange: Exchange) -> bool:
    if exchange.route_kind is RouteKind.PAGE:
        return exchange.workspace.settings.is_open
    if exchange.route_kind in (RouteKind.PUBLIC_API, RouteKind.PLAIN):
        return True
    return exchange.path.rstrip("/") == "/_fake/health"


def _token(exchange: Exchange) -> str | None:
    # Nearly every call has a plain bearer token, which is quicker to match than to have Werkzeug parse.
    plain_bearer = _PLAIN_BEARER.fullmatch(exchange.environ.get("HTTP_AUTHORIZATION", ""))
    if plain_bearer:
        return plain_bearer[1]
    credential = request.authorization
    if credential is None:
        return None
    # Basic auth carries a token as the password.
    return credential.token or credential.password
