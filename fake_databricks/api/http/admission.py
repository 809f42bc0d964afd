"""This module decides whether a request may go on, by the host that it names and by its credential."""

import re

from flask import request

from fake_databricks.account import FIRST_WORKSPACE_ID, Account
from fake_databricks.api.http.exchange import Exchange, RouteKind
from fake_databricks.api.http.hosts import Host
from fake_databricks.core.errors import ApiError, PermissionDenied, Unauthenticated
from fake_databricks.workspace import Workspace

_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]+)?", re.IGNORECASE)
_PLAIN_BEARER = re.compile(r"Bearer ([\w.-]+)", re.ASCII)


def admit(exchange: Exchange) -> None:
    """Sets the exchange's caller, or raises the refusal."""
    # A page of another site can make a browser call us, but not under our own name. A bare probe names no host.
    if not _OWN_HOST.fullmatch(exchange.environ.get("HTTP_HOST", "localhost")):
        raise PermissionDenied("The Host header must be 127.0.0.1 or localhost.")
    if exchange.wrong_host and not exchange.is_added_route:
        raise exchange.wrong_host
    if _is_public(exchange):
        return

    host = exchange.host
    caller = host.credentials.authenticate(_token(exchange))
    exchange.caller = caller
    if not exchange.is_api_call:
        _require_admin(host, caller)
    elif not _is_active(host, caller):
        raise _refusal_of_stranger(host, caller)
    elif host is not exchange.workspace:
        _require_account_admin(host.account, caller, exchange.path)


def _is_active(host: Host, caller: str) -> bool:
    if host.identity.is_active(caller):
        return True
    with host.lock:  # A reset may be half-way through making the principals.
        return host.identity.is_active(caller)


def _refusal_of_stranger(host: Host, caller: str) -> ApiError:
    if isinstance(host, Workspace) and host.id != FIRST_WORKSPACE_ID and not host.identity.exists(caller):
        # The provider goes by the status 401 to tell that its principal is not in a workspace that it has made.
        return Unauthenticated(f"Unauthorized access to workspace: {host.id}")
    return Unauthenticated("The token's principal is no longer active.")


def _require_admin(host: Host, caller: str) -> None:
    """An admin of the account controls the fake on every host, even in a workspace that is not the admin's."""
    account = host.account
    with account.lock:
        if not host.identity.exists(caller) and account.identity.is_account_admin(caller):
            host = account
        if not host.identity.is_active(caller):
            raise _refusal_of_stranger(host, caller)
        with host.identity.acting_as(caller):
            if not host.identity.is_admin:
                raise PermissionDenied("Only an admin may use the fake's own routes and pages.")


def _require_account_admin(account: Account, caller: str, path: str) -> None:
    if path.endswith("/scim/v2/Me"):
        return
    with account.lock:
        if not account.identity.is_account_admin(caller):
            raise PermissionDenied(
                "This API is disabled for users without account admin status. "
                "Contact your administrator for more information."
            )


def _is_public(exchange: Exchange) -> bool:
    if exchange.route_kind is RouteKind.PAGE:
        return exchange.host.settings.is_open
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
