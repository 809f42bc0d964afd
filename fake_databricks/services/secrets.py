"""Secret scopes, their values and their ACLs."""

import base64
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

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
from fake_databricks.core.json_objects import Json, from_base64, pick, required
from fake_databricks.iam.identity import Identity

MAX_VALUE_BYTES = 128 * 1024
MAX_ENTRIES = 1000
_LEVELS = ("READ", "WRITE", "MANAGE")


class Secret(NamedTuple):
    key: str
    value: bytes
    updated: int


@dataclass
class Scope:
    name: str
    acls: dict[str, str]
    secrets: dict[str, Secret] = field(default_factory=dict)


class Secrets:
    """Names match in any case. `hide` is given each value, so that the journal never shows it."""

    def __init__(self, identity: Identity, clock: Clock, hide: Callable[[str], None]) -> None:
        self._identity = identity
        self._clock = clock
        self._hide = hide
        self._scopes: dict[str, Scope] = {}

    def _scope(self, request: Json, needs: str) -> Scope:
        name = required(request, "scope")
        if not (scope := self._scopes.get(name.lower())):
            raise NotFound(f"Scope {name} does not exist!")
        held = [_LEVELS.index(level) for who, level in scope.acls.items() if self._identity.acts_as(who)]
        if not self._identity.is_admin and max(held, default=-1) < _LEVELS.index(needs):
            raise PermissionDenied(f"User {self._identity.caller} does not have {needs} permission on scope {name}")
        return scope

    def create_scope(self, request: Json) -> None:
        name, manager = _name(request, "scope"), request.get("initial_manage_principal")
        if request.get("scope_backend_type", "DATABRICKS") != "DATABRICKS":
            raise NotServed(f"secret scopes backed by {request['scope_backend_type']}")
        if manager not in (None, "", "users"):
            raise InvalidParameter("initial_manage_principal can only be 'users'.")
        if name.lower() in self._scopes:
            raise AlreadyExists(f"Scope {name} already exists!")
        _check_room(self._scopes, "scopes")
        self._scopes[name.lower()] = Scope(name, {manager or self._identity.caller: "MANAGE"})

    def delete_scope(self, request: Json) -> None:
        del self._scopes[self._scope(request, "MANAGE").name.lower()]

    def list_scopes(self) -> list[Json]:
        return [{"name": scope.name, "backend_type": "DATABRICKS"} for _, scope in sorted(self._scopes.items())]

    def put(self, request: Json) -> None:
        scope, key, given = (
            self._scope(request, "WRITE"),
            _name(request, "key"),
            pick(request, "string_value", "bytes_value"),
        )
        if len(given) != 1:
            raise Malformed("Exactly one of string_value and bytes_value must be given")
        value = given["string_value"].encode() if "string_value" in given else from_base64(given, "bytes_value")
        if len(value) > MAX_VALUE_BYTES:
            raise InvalidParameter(f"A secret cannot exceed {MAX_VALUE_BYTES} bytes.")
        if key.lower() not in scope.secrets:
            _check_room(scope.secrets, "secrets in a scope")
        self._hide(value.decode(errors="replace"))
        scope.secrets[key.lower()] = Secret(key, value, self._clock.now)

    def _secret(self, request: Json, needs: str) -> Secret:
        scope, key = self._scope(request, needs), required(request, "key")
        if key.lower() not in scope.secrets:
            raise NotFound(f"Failed to get secret {key} for scope {scope.name}.")
        return scope.secrets[key.lower()]

    def get(self, request: Json) -> Json:
        secret = self._secret(request, "READ")
        return {"key": secret.key, "value": base64.b64encode(secret.value).decode()}

    def delete(self, request: Json) -> None:
        del self._scope(request, "WRITE").secrets[self._secret(request, "WRITE").key.lower()]

    def list_secrets(self, request: Json) -> list[Json]:
        secrets = self._scope(request, "READ").secrets
        return [{"key": secret.key, "last_updated_timestamp": secret.updated} for _, secret in sorted(secrets.items())]

    def put_acl(self, request: Json) -> None:
        scope, principal = self._scope(request, "MANAGE"), required(request, "principal")
        if required(request, "permission") not in _LEVELS:
            raise InvalidParameter(f"permission must be one of {', '.join(_LEVELS)}.")
        if not self._identity.kind_of(principal):
            raise InvalidParameter(f"User or Group {principal} does not exist.")
        scope.acls[principal] = request["permission"]

    def get_acl(self, request: Json) -> Json:
        scope, principal = self._scope(request, "MANAGE"), required(request, "principal")
        if principal not in scope.acls:
            raise NotFound(f"Failed to get secret acl for principal {principal} for scope {scope.name}.")
        return {"principal": principal, "permission": scope.acls[principal]}

    def delete_acl(self, request: Json) -> None:
        del self._scope(request, "MANAGE").acls[self.get_acl(request)["principal"]]

    def list_acls(self, request: Json) -> list[Json]:
        return [
            {"principal": who, "permission": level}
            for who, level in sorted(self._scope(request, "MANAGE").acls.items())
        ]

    def inventory(self) -> Iterator[tuple[str, str]]:
        for name, scope in self._scopes.items():
            yield "secret scope", name
            yield from (("secret", f"{name}/{key}") for key in scope.secrets)


def _name(request: Json, field_name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_.@/-]{1,128}", name := required(request, field_name)):
        raise InvalidParameter(f"A {field_name} name has 1 to 128 letters, digits, dashes, underscores and periods.")
    return str(name)


def _check_room(entries: dict[str, Scope] | dict[str, Secret], what: str) -> None:
    if len(entries) >= MAX_ENTRIES:
        raise ApiError(f"Cannot have more than {MAX_ENTRIES} {what}.", code="RESOURCE_LIMIT_EXCEEDED")
