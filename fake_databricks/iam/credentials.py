"""The tokens that the workspace accepts, and for whom each stands."""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from fake_databricks.control.workspace_file import ADMIN, Settings
from fake_databricks.core.clock import Clock
from fake_databricks.core.errors import InvalidParameter, NotFound, Unauthenticated
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, without_empty

_OAUTH_SECONDS = 3600


class _Token(NamedTuple):
    principal: str
    has_expired: Callable[[], bool] = lambda: False
    info: Json | None = None


class Credentials:
    def __init__(self, settings: Settings, clock: Clock, ids: Ids, hide: Callable[[str], None]) -> None:
        self._settings = settings
        self._clock = clock
        self._ids = ids
        self._hide = hide
        self._tokens = {token: _Token(principal) for token, principal in settings.tokens.items()}

    def authenticate(self, token: str | None) -> str:
        if not token:
            raise Unauthenticated("Credential was not sent or was of an unsupported type for this API.")
        known = self._tokens.get(token)
        if known.has_expired() if known else not self._settings.is_open:
            raise Unauthenticated("Token is expired." if known else "Invalid access token.")
        return known.principal if known else ADMIN

    def _issue(self, prefix: str, token: _Token) -> str:
        """It follows from the workspace file's secrets, so it is as hard to guess as they are."""
        seed = self._ids.uuid(prefix, sorted(self._settings.tokens), sorted(self._settings.oauth_clients.items()))
        text = prefix + seed.replace("-", "")
        self._tokens[text] = token
        return text

    def oauth_token(self, client_id: str, secret: str) -> Json:
        if (
            not client_id
            or not secret
            or not (self._settings.is_open or self._settings.oauth_clients.get(client_id) == secret)
        ):
            raise Unauthenticated("Client authentication failed")
        # A client renews by its own watch, so time that passed only because it polled must not count.
        clock = self._clock
        expires = clock.now - clock.skipped + _OAUTH_SECONDS * 1000
        principal = client_id if client_id in self._settings.service_principals else ADMIN
        token = self._issue("fake-oauth-", _Token(principal, lambda: clock.now - clock.skipped >= expires))
        return {"access_token": token, "token_type": "Bearer", "expires_in": _OAUTH_SECONDS, "scope": "all-apis"}

    def for_task(self, principal: str) -> tuple[str, Callable[[], None]]:
        """A token, and what revokes it."""
        token = self._issue("fake-task-", _Token(principal))
        self._hide(token)
        return token, partial(self._tokens.__delitem__, token)

    def create(self, principal: str, request: Json) -> Json:
        if (lifetime := request.get("lifetime_seconds", 0)) < -1:
            raise InvalidParameter("lifetime_seconds must not be negative.")
        expires = self._clock.now + lifetime * 1000 if lifetime > 0 else -1
        token_id = hashlib.sha256(self._ids.uuid("token id", principal, request.get("comment")).encode()).hexdigest()
        info = without_empty(
            token_id=token_id, creation_time=self._clock.now, expiry_time=expires, comment=request.get("comment")
        )
        token = self._issue("fake-pat-", _Token(principal, lambda: 0 <= expires <= self._clock.now, info))
        self._hide(token)
        return {"token_value": token, "token_info": info}

    def listing(self, principal: str) -> list[Json]:
        return [
            each.info
            for each in self._tokens.values()
            if each.info and each.principal == principal and not each.has_expired()
        ]

    def revoke(self, principal: str, token_id: str) -> None:
        for text, token in self._tokens.items():
            if token.info and (token.principal, token.info["token_id"]) == (principal, token_id):
                self._tokens[text] = _Token(principal, lambda: True)
                return
        raise NotFound(f"Token {token_id} does not exist.")
