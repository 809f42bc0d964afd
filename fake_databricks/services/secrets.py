"""This module holds secret scopes, with their secrets and their access control lists."""

import base64
import re
from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from fake_databricks.core.clock import Clock
from fake_databricks.core.errors import (
    AlreadyExists,
    ApiError,
    InvalidParameter,
    Malformed,
    NotFound,
    NotServed,
    PermissionDenied,
)
from fake_databricks.core.json_objects import Json, from_base64, required
from fake_databricks.core.state import State
from fake_databricks.iam.identity import Identity

ScopePermission = Literal["READ", "WRITE", "MANAGE"]
"""Each permission includes those before it."""

MAX_VALUE_BYTES = 128 * 1024
MAX_ENTRIES = 1000
"""The limit on the scopes of a workspace, and on the secrets of a scope."""
_PERMISSIONS: tuple[ScopePermission, ...] = get_args(ScopePermission)
_NAME = re.compile(r"[A-Za-z0-9_.@/-]{1,128}")


class StoredSecret(NamedTuple):
    """This is one secret, with its key in the case that it was given in."""

    key: str
    value: bytes
    updated_at: int


@dataclass
class StoredScope:
    """This is one scope, with its name in the case that it was given in."""

    name: str
    acls: dict[str, ScopePermission]
    """The permission of each principal."""
    secrets: dict[str, StoredSecret] = field(default_factory=dict)
    """The secrets, by their keys in lower case."""


class Secrets:
    """This serves the Secrets API. The names of scopes and the keys of secrets match in any case.

    `hide` is given each value, so that the journal never shows it.
    """

    def __init__(self, state: State, identity: Identity, clock: Clock, hide: Callable[[str], None]) -> None:
        self._identity = identity
        self._clock = clock
        self._hide = hide
        self._scopes: dict[str, StoredScope] = {}

    def create_scope(self, request: Json) -> None:
        name = _read_name(request, "scope")
        backend = request.get("scope_backend_type", "DATABRICKS")
        if backend != "DATABRICKS":
            raise NotServed(f"secret scopes backed by {backend}")
        manager = request.get("initial_manage_principal")
        if manager not in (None, "", "users"):
            raise InvalidParameter("initial_manage_principal can only be 'users'.")
        if name.lower() in self._scopes:
            raise AlreadyExists(f"Scope {name} already exists!")
        _check_room(self._scopes, "scopes")
        self._scopes[name.lower()] = StoredScope(name, acls={manager or self._identity.caller: "MANAGE"})

    def delete_scope(self, request: Json) -> None:
        scope = self._open_scope(request, "MANAGE")
        del self._scopes[scope.name.lower()]

    def list_scopes(self) -> list[Json]:
        return [{"name": scope.name, "backend_type": "DATABRICKS"} for _, scope in sorted(self._scopes.items())]

    def put(self, request: Json) -> None:
        scope = self._open_scope(request, "WRITE")
        key = _read_name(request, "key")
        value = _read_value(request)
        if key.lower() not in scope.secrets:
            _check_room(scope.secrets, "secrets in a scope")
        self._hide(value.decode(errors="replace"))
        scope.secrets[key.lower()] = StoredSecret(key, value, self._clock.now)

    def get(self, request: Json) -> Json:
        scope = self._open_scope(request, "READ")
        secret = _find_secret(scope, required(request, "key"))
        return {"key": secret.key, "value": base64.b64encode(secret.value).decode()}

    def delete(self, request: Json) -> None:
        scope = self._open_scope(request, "WRITE")
        secret = _find_secret(scope, required(request, "key"))
        del scope.secrets[secret.key.lower()]

    def list_secrets(self, request: Json) -> list[Json]:
        scope = self._open_scope(request, "READ")
        return [
            {"key": secret.key, "last_updated_timestamp": secret.updated_at}
            for _, secret in sorted(scope.secrets.items())
        ]

    def put_acl(self, request: Json) -> None:
        scope = self._open_scope(request, "MANAGE")
        principal = required(request, "principal")
        permission = required(request, "permission")
        if permission not in _PERMISSIONS:
            raise InvalidParameter(f"permission must be one of {', '.join(_PERMISSIONS)}.")
        if not self._identity.exists(principal):
            raise InvalidParameter(f"User or Group {principal} does not exist.")
        scope.acls[principal] = permission

    def get_acl(self, request: Json) -> Json:
        scope = self._open_scope(request, "MANAGE")
        principal = required(request, "principal")
        _check_has_acl(scope, principal)
        return {"principal": principal, "permission": scope.acls[principal]}

    def delete_acl(self, request: Json) -> None:
        scope = self._open_scope(request, "MANAGE")
        principal = required(request, "principal")
        _check_has_acl(scope, principal)
        del scope.acls[principal]

    def list_acls(self, request: Json) -> list[Json]:
        scope = self._open_scope(request, "MANAGE")
        return [{"principal": principal, "permission": scope.acls[principal]} for principal in sorted(scope.acls)]

    def inventory(self) -> Iterator[tuple[str, str]]:
        for name, scope in self._scopes.items():
            yield "secret scope", name
            for key in scope.secrets:
                yield "secret", f"{name}/{key}"

    def _open_scope(self, request: Json, needed: ScopePermission) -> StoredScope:
        """Gives the scope that the request names, if the caller has the needed permission on it."""
        name = required(request, "scope")
        scope = self._scopes.get(name.lower())
        if scope is None:
            raise NotFound(f"Scope {name} does not exist!")
        if not self._caller_has(needed, scope):
            raise PermissionDenied(f"User {self._identity.caller} does not have {needed} permission on scope {name}")
        return scope

    def _caller_has(self, needed: ScopePermission, scope: StoredScope) -> bool:
        if self._identity.is_admin:
            return True
        sufficient = _PERMISSIONS[_PERMISSIONS.index(needed) :]
        return any(held in sufficient and self._identity.acts_as(principal) for principal, held in scope.acls.items())


def _read_name(request: Json, field_name: str) -> str:
    name: str = required(request, field_name)
    if not _NAME.fullmatch(name):
        raise InvalidParameter(f"A {field_name} name has 1 to 128 letters, digits, dashes, underscores and periods.")
    return name


def _read_value(request: Json) -> bytes:
    value: bytes
    if "string_value" in request and "bytes_value" not in request:
        value = request["string_value"].encode()
    elif "bytes_value" in request and "string_value" not in request:
        value = from_base64(request, "bytes_value")
    else:
        raise Malformed("Exactly one of string_value and bytes_value must be given")
    if len(value) > MAX_VALUE_BYTES:
        raise InvalidParameter(f"A secret cannot exceed {MAX_VALUE_BYTES} bytes.")
    return value


def _find_secret(scope: StoredScope, key: str) -> StoredSecret:
    if key.lower() not in scope.secrets:
        raise NotFound(f"Failed to get secret {key} for scope {scope.name}.")
    return scope.secrets[key.lower()]


def _check_has_acl(scope: StoredScope, principal: str) -> None:
    if principal not in scope.acls:
        raise NotFound(f"Failed to get secret acl for principal {principal} for scope {scope.name}.")


def _check_room(entries: Sized, what: str) -> None:
    if len(entries) >= MAX_ENTRIES:
        raise ApiError(f"Cannot have more than {MAX_ENTRIES} {what}.", code="RESOURCE_LIMIT_EXCEEDED")
