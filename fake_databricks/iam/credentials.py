"""This module knows which tokens the workspace accepts, and for whom each stands."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from fake_databricks.control.workspace_file import ADMIN, Settings
from fake_databricks.core.clock import Clock
from fake_databricks.core.errors import InvalidParameter, NotFound, Unauthenticated
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.core.state import State

_OAUTH_SECONDS = 3600
_NEVER = -1
"""The Token API gives this as the expiry of a token that has none."""


@dataclass
class _PersonalDetails:
    token_id: str
    comment: str | None
    created_at: int
    behind_real_time: int
    """The workspace's clock was this many milliseconds behind real time when the token was made."""


@dataclass
class _Token:
    principal: str
    expires_at: int | None = None
    ignores_polls: bool = False
    """Whether time that passed only because somebody polled a run leaves the token as fresh as it was."""
    is_revoked: bool = False
    personal: _PersonalDetails | None = None


class Credentials:
    """This issues and checks tokens. `hide` is given each token that must stay out of the journal."""

    def __init__(self, state: State, settings: Settings, clock: Clock, ids: Ids, hide: Callable[[str], None]) -> None:
        self._settings = settings
        self._clock = clock
        self._ids = ids
        self._hide = hide
        self._tokens = {text: _Token(principal) for text, principal in settings.tokens.items()}

    def authenticate(self, text: str | None) -> str:
        """Returns the principal that a token stands for."""
        if not text:
            raise Unauthenticated("Credential was not sent or was of an unsupported type for this API.")
        token = self._tokens.get(text)
        if token is None:
            if self._settings.is_open:
                return ADMIN
            raise Unauthenticated("Invalid access token.")
        if self._has_expired(token):
            raise Unauthenticated("Token is expired.")
        return token.principal

    def _has_expired(self, token: _Token) -> bool:
        if token.is_revoked:
            return True
        if token.expires_at is None:
            return False
        now = self._now_without_polls() if token.ignores_polls else self._clock.now
        return now >= token.expires_at

    def _now_without_polls(self) -> int:
        return self._clock.now - self._clock.skipped

    def _issue(self, prefix: str, token: _Token) -> str:
        """The text follows from the workspace file's secrets, so it is as hard to guess as they are."""
        seed = self._ids.uuid(prefix, sorted(self._settings.tokens), sorted(self._settings.oauth_clients.items()))
        text = prefix + seed.replace("-", "")
        self._tokens[text] = token
        return text

    def oauth_token(self, client_id: str, secret: str) -> Json:
        is_accepted = self._settings.is_open or self._settings.oauth_clients.get(client_id) == secret
        if not client_id or not secret or not is_accepted:
            raise Unauthenticated("Client authentication failed")
        principal = client_id if client_id in self._settings.service_principals else ADMIN
        # A client renews by its own watch, so time that passed only because it polled must not count.
        token = _Token(principal, self._now_without_polls() + _OAUTH_SECONDS * 1000, ignores_polls=True)
        text = self._issue("fake-oauth-", token)
        return {"access_token": text, "token_type": "Bearer", "expires_in": _OAUTH_SECONDS, "scope": "all-apis"}

    def for_task(self, principal: str) -> tuple[str, Callable[[], None]]:
        """Returns a token for a task that really runs, and a function that withdraws it."""
        text = self._issue("fake-task-", _Token(principal))
        self._hide(text)
        return text, partial(self._withdraw, text)

    def _withdraw(self, text: str) -> None:
        del self._tokens[text]

    def create(self, principal: str, request: Json, *, in_real_time: bool = False) -> Json:
        """Makes a personal access token. For `in_real_time`, see `listing`."""
        lifetime_seconds = request.get("lifetime_seconds", 0)
        if lifetime_seconds < _NEVER:
            raise InvalidParameter("lifetime_seconds must not be negative.")
        now = self._clock.now
        comment = request.get("comment")
        token_id = hashlib.sha256(self._ids.uuid("token id", principal, comment).encode()).hexdigest()
        details = _PersonalDetails(token_id, comment, now, behind_real_time=max(int(time.time() * 1000) - now, 0))
        expires_at = now + lifetime_seconds * 1000 if lifetime_seconds > 0 else None
        text = self._issue("fake-pat-", _Token(principal, expires_at, personal=details))
        self._hide(text)
        return {"token_value": text, "token_info": _token_info(details, expires_at, in_real_time=in_real_time)}

    def listing(self, principal: str, *, in_real_time: bool = False) -> list[Json]:
        """Lists the principal's personal tokens that still work.

        `in_real_time` is for a client that compares an expiry with its own watch, and so would find every token
        expired. It is told times that count from the real moment of creation.
        """
        return [
            _token_info(token.personal, token.expires_at, in_real_time=in_real_time)
            for token in self._tokens.values()
            if token.personal and token.principal == principal and not self._has_expired(token)
        ]

    def revoke(self, principal: str, token_id: str) -> None:
        for token in self._tokens.values():
            is_named = token.personal is not None and token.personal.token_id == token_id
            if is_named and token.principal == principal and not token.is_revoked:
                token.is_revoked = True
                return
        raise NotFound(f"Token {token_id} does not exist.")


def _token_info(details: _PersonalDetails, expires_at: int | None, *, in_real_time: bool) -> Json:
    created_at = details.created_at
    if expires_at is None:
        expires_at = _NEVER
    elif in_real_time:
        created_at += details.behind_real_time
        expires_at += details.behind_real_time
    return without_empty(
        token_id=details.token_id, creation_time=created_at, expiry_time=expires_at, comment=details.comment
    )
