"""This module holds secret scopes, with their secrets and their access control lists."""

import base64
import re
from collections.abc import Callable, Hashable, Iterator, Sized
from dataclasses import dataclass, replace
from typing import Literal, get_args

from fake_databricks.control.workspace_file import Cloud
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
from fake_databricks.core.json_objects import Json, from_base64, omit, required
from fake_databricks.core.judge import Judge
from fake_databricks.core.privileges import HeldPrivilege
from fake_databricks.core.rules import Rule, Subject, documented
from fake_databricks.core.state import State
from fake_databricks.iam.identity import Identity

ScopePermission = Literal["READ", "WRITE", "MANAGE"]
"""Each permission includes those before it."""

MAX_VALUE_BYTES = 128 * 1024
MAX_ENTRIES = 1000
"""The limit on the scopes of a workspace, and on the secrets of a scope."""
_PERMISSIONS: tuple[ScopePermission, ...] = get_args(ScopePermission)
_KEY_VAULT = "AZURE_KEYVAULT"
_NAME = re.compile(r"[A-Za-z0-9_.@/-]{1,128}")
_SDK = documented("SDK, workspace.SecretsAPI")

VALID_NAME = Rule(
    "secret-name",
    "A scope's name and a secret's key have 1 to 128 letters, digits, dashes, underscores and periods.",
    _SDK,
    "Choose a name of those characters.",
    is_original=True,
)
WITHIN_LIMITS = Rule(
    "secret-limits",
    f"A secret has at most 128 KB. A scope has at most {MAX_ENTRIES:,} secrets, and a workspace as many scopes.",
    _SDK,
    "Keep less in the secret, or delete those that are no longer used.",
    is_original=True,
)
KNOWN_PRINCIPAL = Rule(
    "secret-scope-principal",
    "A scope's ACL names a principal of the workspace, and its `initial_manage_principal` can only be `users`.",
    _SDK,
    "Correct the name (a service principal's is its application id), or list the principal in the workspace file.",
    is_original=True,
)
KEY_VAULT_IS_ON_AZURE = Rule(
    "secret-scope-cloud",
    "Only a workspace on Azure has a secret scope that a Key Vault backs.",
    documented("The provider's secret_scope.md, keyvault_metadata"),
    "Remove `keyvault_metadata`, or set `cloud: azure` in the workspace file.",
    "strict",
)
SCOPE_PERMISSION = Rule(
    "secret-scope-permission",
    "Reading a scope's secrets takes READ, changing them WRITE, and its ACLs and its deletion take MANAGE.",
    _SDK,
    "Give the principal that permission, with `databricks_secret_acl`.",
    error=PermissionDenied,
    is_original=True,
)


@dataclass(frozen=True)
class StoredSecret:
    """This is one secret, with its key in the case that it was given in."""

    key: str
    value: bytes
    updated_at: int

    @property
    def text(self) -> str:
        return self.value.decode(errors="replace")


@dataclass(frozen=True)
class StoredScope:
    """This is one scope, with its name in the case that it was given in."""

    name: str
    acls: dict[str, ScopePermission]
    """The permission of each principal."""

    @property
    def id(self) -> str:
        return self.name.lower()


def arrival_of_secret(scope_name: str, key: str) -> Hashable:
    """Gives what the judge is told when this secret is put."""
    return ("secret", scope_name.lower(), key.lower())


class Secrets:
    """This serves the Secrets API. The names of scopes and the keys of secrets match in any case.

    `hide` is given each value, so that the journal never shows it.
    """

    def __init__(
        self, state: State, identity: Identity, clock: Clock, hide: Callable[..., None], judge: Judge, cloud: Cloud
    ) -> None:
        self._cloud = cloud
        self._judge = judge
        self._identity = identity
        self._clock = clock
        self._hide = hide
        self._scopes = state.table("secret scopes", str, StoredScope)
        # The key is the scope's name and the secret's key, both in lower case.
        self._secrets = state.table("secrets", tuple[str, str], StoredSecret)
        self._key_vaults = state.table("key vaults of secret scopes", str, Json)
        state.on_load(self._load)
        identity.on_group_renamed.append(self._follow_group)
        identity.on_group_deleted.append(self._forget_group)
        hide(*(secret.text for secret in self._secrets.values()))

    def _load(self) -> None:
        self._keys_by_scope: dict[str, set[str]] = {scope_id: set() for scope_id in self._scopes}
        for scope_id, key in self._secrets:
            self._keys_by_scope[scope_id].add(key)

    def _follow_group(self, name: str, new_name: str) -> None:
        for scope in [scope for scope in self._scopes.values() if name in scope.acls]:
            self._scopes[scope.id] = replace(scope, acls=omit(scope.acls, name) | {new_name: scope.acls[name]})

    def _forget_group(self, name: str) -> None:
        for scope in [scope for scope in self._scopes.values() if name in scope.acls]:
            self._scopes[scope.id] = replace(scope, acls=omit(scope.acls, name))

    def create_scope(self, request: Json) -> None:
        name = self._read_name(request, "scope")
        key_vault = _read_key_vault(request)
        if key_vault and self._cloud != "azure":
            problem = f"Azure Key Vault is not available to a workspace on {self._cloud}."
            self._judge.broken(KEY_VAULT_IS_ON_AZURE, problem, _subject(name))
        manager = request.get("initial_manage_principal")
        if manager not in (None, "", "users"):
            self._judge.broken(KNOWN_PRINCIPAL, "initial_manage_principal can only be 'users'.", _subject(name))
        if name.lower() in self._scopes:
            raise AlreadyExists(f"Scope {name} already exists!")
        self._check_room(self._scopes, "scopes", name)
        scope = StoredScope(name, acls={manager or self._identity.caller: "MANAGE"})
        self._scopes[scope.id] = scope
        self._keys_by_scope[scope.id] = set()
        if key_vault:
            self._key_vaults[scope.id] = key_vault

    def delete_scope(self, request: Json) -> None:
        scope = self._open_scope(request, "MANAGE")
        for key in self._keys_by_scope.pop(scope.id):
            del self._secrets[scope.id, key]
        del self._scopes[scope.id]
        self._key_vaults.pop(scope.id, None)

    def list_scopes(self) -> list[Json]:
        return [self._describe(scope) for _, scope in sorted(self._scopes.items())]

    def _describe(self, scope: StoredScope) -> Json:
        if key_vault := self._key_vaults.get(scope.id):
            return {"name": scope.name, "backend_type": _KEY_VAULT, "keyvault_metadata": key_vault}
        return {"name": scope.name, "backend_type": "DATABRICKS"}

    def put(self, request: Json) -> None:
        scope = self._open_secrets(request, "WRITE")
        key = self._read_name(request, "key")
        secret = StoredSecret(key, _read_value(request), self._clock.now)
        if len(secret.value) > MAX_VALUE_BYTES:
            self._judge.broken(
                WITHIN_LIMITS, f"A secret cannot exceed {MAX_VALUE_BYTES} bytes.", Subject("secret", key)
            )
        keys = self._keys_by_scope[scope.id]
        if key.lower() not in keys:
            self._check_room(keys, "secrets in a scope", scope.name)
        self._hide(secret.text)
        self._secrets[scope.id, key.lower()] = secret
        keys.add(key.lower())
        self._judge.arrived(arrival_of_secret(scope.id, key))

    def scope_named(self, name: str) -> StoredScope | None:
        return self._scopes.get(name.lower())

    def holds(self, scope_name: str, key: str) -> bool:
        """Says whether a secret exists. A Key Vault may have any."""
        return scope_name.lower() in self._key_vaults or (scope_name.lower(), key.lower()) in self._secrets

    def require_use(self, scope_name: str, subject: Subject) -> None:
        """Has the judge deal with a caller who refers to a secret of a scope that they may not read."""
        scope = self._scopes.get(scope_name.lower())
        if scope and not self._caller_has("READ", scope):
            from fake_databricks.iam.access_rules import SECRET_SCOPE_USE

            self._judge.broken(SECRET_SCOPE_USE, self._lack("READ", scope_name), subject)

    def get(self, request: Json) -> Json:
        scope = self._open_secrets(request, "READ")
        secret = self._find_secret(scope, required(request, "key"))
        return {"key": secret.key, "value": base64.b64encode(secret.value).decode()}

    def delete(self, request: Json) -> None:
        scope = self._open_secrets(request, "WRITE")
        key = self._find_secret(scope, required(request, "key")).key.lower()
        del self._secrets[scope.id, key]
        self._keys_by_scope[scope.id].remove(key)

    def list_secrets(self, request: Json) -> list[Json]:
        scope = self._open_secrets(request, "READ")
        secrets = (self._secrets[scope.id, key] for key in sorted(self._keys_by_scope[scope.id]))
        return [{"key": secret.key, "last_updated_timestamp": secret.updated_at} for secret in secrets]

    def put_acl(self, request: Json) -> None:
        scope = self._open_scope(request, "MANAGE")
        principal = required(request, "principal")
        permission = required(request, "permission")
        if permission not in _PERMISSIONS:
            raise InvalidParameter(f"permission must be one of {', '.join(_PERMISSIONS)}.")
        if not self._identity.exists(principal):
            self._judge.broken(KNOWN_PRINCIPAL, f"User or Group {principal} does not exist.", _subject(scope.name))
        self._scopes[scope.id] = replace(scope, acls=scope.acls | {principal: permission})

    def get_acl(self, request: Json) -> Json:
        scope = self._open_scope(request, "MANAGE")
        principal = required(request, "principal")
        _check_has_acl(scope, principal)
        return {"principal": principal, "permission": scope.acls[principal]}

    def delete_acl(self, request: Json) -> None:
        scope = self._open_scope(request, "MANAGE")
        principal = required(request, "principal")
        _check_has_acl(scope, principal)
        self._scopes[scope.id] = replace(scope, acls=omit(scope.acls, principal))

    def list_acls(self, request: Json) -> list[Json]:
        scope = self._open_scope(request, "MANAGE")
        return [{"principal": principal, "permission": scope.acls[principal]} for principal in sorted(scope.acls)]

    def inventory(self) -> Iterator[tuple[str, str]]:
        for scope in self._scopes.values():
            yield "secret scope", scope.id
            for principal in scope.acls:
                yield "secret acl", f"{scope.id}/{principal}"
        for scope_id, key in self._secrets:
            yield "secret", f"{scope_id}/{key}"

    def privileges(self) -> Iterator[HeldPrivilege]:
        for scope in self._scopes.values():
            for principal, permission in scope.acls.items():
                yield HeldPrivilege(principal, permission, _subject(scope.name))

    def _find_secret(self, scope: StoredScope, key: str) -> StoredSecret:
        secret = self._secrets.get((scope.id, key.lower()))
        if secret is None:
            raise NotFound(f"Failed to get secret {key} for scope {scope.name}.")
        return secret

    def _open_secrets(self, request: Json, needed: ScopePermission) -> StoredScope:
        """The secrets of a Key Vault are Azure's, and the fake has none of them."""
        scope = self._open_scope(request, needed)
        if scope.id not in self._key_vaults:
            return scope
        if needed == "WRITE":
            raise ApiError(f"Cannot write secrets to Azure KeyVault-backed scope {scope.name}")
        raise NotServed("the secrets in an Azure Key Vault")

    def _open_scope(self, request: Json, needed: ScopePermission) -> StoredScope:
        """Gives the scope that the request names, if the caller has the needed permission on it."""
        name = required(request, "scope")
        scope = self._scopes.get(name.lower())
        if scope is None:
            raise NotFound(f"Scope {name} does not exist!")
        if not self._caller_has(needed, scope):
            self._judge.broken(SCOPE_PERMISSION, self._lack(needed, name), _subject(name))
        return scope

    def _lack(self, needed: ScopePermission, scope_name: str) -> str:
        return f"User {self._identity.caller} does not have {needed} permission on scope {scope_name}"

    def _caller_has(self, needed: ScopePermission, scope: StoredScope) -> bool:
        if self._identity.is_admin:
            return True
        sufficient = _PERMISSIONS[_PERMISSIONS.index(needed) :]
        return any(held in sufficient and self._is_caller(principal) for principal, held in scope.acls.items())

    def _is_caller(self, principal: str) -> bool:
        return self._identity.acts_as(self._identity.as_stored(principal))

    def _read_name(self, request: Json, field_name: str) -> str:
        name: str = required(request, field_name)
        if not _NAME.fullmatch(name):
            problem = f"A {field_name} name has 1 to 128 letters, digits, dashes, underscores and periods."
            self._judge.broken(VALID_NAME, problem, Subject("secret" if field_name == "key" else "secret scope", name))
        return name

    def _check_room(self, entries: Sized, what: str, scope_name: str) -> None:
        if len(entries) >= MAX_ENTRIES:
            error = ApiError(f"Cannot have more than {MAX_ENTRIES} {what}.", code="RESOURCE_LIMIT_EXCEEDED")
            self._judge.broken(WITHIN_LIMITS, error, _subject(scope_name))


def _subject(scope_name: str) -> Subject:
    return Subject("secret scope", scope_name)


def _read_key_vault(request: Json) -> Json | None:
    if request.get("scope_backend_type", "").upper() != _KEY_VAULT:
        return None
    metadata = required(request, "backend_azure_keyvault")
    return {name: required(metadata, name, "backend_azure_keyvault.") for name in ("resource_id", "dns_name")}


def _read_value(request: Json) -> bytes:
    value: bytes
    if "string_value" in request and "bytes_value" not in request:
        value = request["string_value"].encode()
    elif "bytes_value" in request and "string_value" not in request:
        value = from_base64(request, "bytes_value")
    else:
        raise Malformed("Exactly one of string_value and bytes_value must be given")
    return value


def _check_has_acl(scope: StoredScope, principal: str) -> None:
    if principal not in scope.acls:
        raise NotFound(f"Failed to get secret acl for principal {principal} for scope {scope.name}.")
