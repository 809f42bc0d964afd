"""This module shows and changes users, groups and service principals as the SCIM API does."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from fake_databricks.core.errors import ApiError
from fake_databricks.core.json_objects import Json, omit, without_empty
from fake_databricks.iam.account_identity import AccountIdentity
from fake_databricks.iam.identity import NAME_FIELDS, PrincipalKind
from fake_databricks.iam.workspace_identity import WorkspaceIdentity

ENTITLEMENTS = (
    "allow-cluster-create",
    "allow-instance-pool-create",
    "databricks-sql-access",
    "workspace-access",
    "workspace-consume",
)
_DUPLICATE_LABELS: dict[PrincipalKind, str] = {
    "Users": "User with username",
    "Groups": "Group with name",
    "ServicePrincipals": "Service principal with application ID",
}
_LIST_FIELDS = ("members", "entitlements", "roles")
_PATCHABLE_FIELDS = (*_LIST_FIELDS, "active", "displayName")
_FIELDS_NOT_STORED = ("id", "groups", "meta", "password")
_MAX_QUOTED_LENGTH = 100
_FILTER_CLAUSE = re.compile(
    r"""\s*(?P<field>\w+) (?P<operator>eq|co|sw) """
    r"""(?:"(?P<double_quoted>[^"]*)"|'(?P<single_quoted>[^']*)'|(?P<bare>\S+))\s*"""
)
_PATCH_PATH = re.compile(r'(?P<field>\w+)(?:\[value eq "(?P<selected>[^"]*)"\])?')


class ScimError(ApiError):
    """SCIM has an error body of its own. It has no `scimType` here, or the provider would not recognise the message."""

    def body(self) -> dict[str, str]:
        return {"detail": str(self), "status": str(self.status)}


class _FilterClause(NamedTuple):
    """This is one comparison of a filter, such as `userName eq "ana@example.com"`. It ignores case."""

    field: str
    operator: str
    """`eq` is equals, `co` is contains, and `sw` is starts with."""
    value: str

    def matches(self, document: Json) -> bool:
        actual = str(document.get(self.field, "")).lower()
        wanted = self.value.lower()
        if self.operator == "eq":
            return actual == wanted
        if self.operator == "co":
            return wanted in actual
        return actual.startswith(wanted)


class Scim:
    """This serves the SCIM API. Anybody may read, and only an admin may change anything."""

    def __init__(self, identity: AccountIdentity | WorkspaceIdentity) -> None:
        self._identity = identity

    def show(self, kind: PrincipalKind, principal_id: str) -> Json:
        """Describes a principal, with the groups that it is a direct member of."""
        document = self._find(kind, principal_id)
        memberships = [
            {"value": group["id"], "display": group["displayName"], "type": "direct"}
            for group in self._identity.principals["Groups"].values()
            if {"value": principal_id} in group.get("members", ())
        ]
        fields = document | {"groups": memberships}
        return without_empty(**fields)

    def listing(self, kind: PrincipalKind, condition: str) -> list[Json]:
        """Lists the principals that pass a filter, by id. An empty filter passes them all."""
        clauses = _read_filter(condition)
        matching = []
        for principal_id in sorted(self._identity.principals[kind]):
            document = self.show(kind, principal_id)
            if all(clause.matches(document) for clause in clauses):
                matching.append(document)
        return matching

    def save(self, kind: PrincipalKind, request: Json, principal_id: str | None = None) -> Json:
        """Creates a principal, or replaces the one whose id is given."""
        self._require_admin()
        old = self._find(kind, principal_id) if principal_id else {}
        name = self._read_name(kind, request, old)
        if name != old.get(NAME_FIELDS[kind]) and self._identity.exists(name):
            raise ScimError(f"{_DUPLICATE_LABELS[kind]} {name} already exists.", status=409)

        document = omit(request, *_FIELDS_NOT_STORED)
        for field in _LIST_FIELDS:
            document[field] = self._read_list(field, request.get(field, ()))
        if "meta" in old:
            document["meta"] = old["meta"]
        principal_id = self._identity.put(kind, name, document, principal_id)
        return self.show(kind, principal_id)

    def patch(self, kind: PrincipalKind, principal_id: str, operations: object) -> None:
        """Applies all the operations or none."""
        document = dict(self._find(kind, principal_id))
        if not isinstance(operations, list) or not all(isinstance(operation, dict) for operation in operations):
            raise ScimError("Operations must be a list of objects.")
        for operation in operations:
            verb = str(operation.get("op")).lower()
            for path, value in _values_by_path(operation).items():
                _apply(document, verb, path, value)
        self.save(kind, document, principal_id)

    def delete(self, kind: PrincipalKind, principal_id: str) -> None:
        self._require_admin()
        self._find(kind, principal_id)
        self._identity.remove(kind, principal_id)

    def _find(self, kind: PrincipalKind, principal_id: str) -> Json:
        document = self._identity.principals[kind].get(principal_id)
        if document is None:
            raise ScimError(f"{kind.removesuffix('s')} with id {principal_id} not found.", status=404)
        return document

    def _require_admin(self) -> None:
        if not self._identity.is_admin:
            raise ScimError("Only admins can change users, groups and service principals.", status=403)

    def _read_name(self, kind: PrincipalKind, request: Json, old: Json) -> str:
        field = NAME_FIELDS[kind]
        name: str | None
        if kind == "ServicePrincipals":
            # An application id never changes, and is made up if none is given.
            name = old.get(field) or request.get(field) or self._identity.new_application_id(request.get("displayName"))
        else:
            name = request.get(field) or old.get(field)
        if not name:
            raise ScimError(f"{field} cannot be empty.")
        return name.lower() if kind == "Users" else name

    def _read_list(self, field: str, entries: Iterable[object]) -> list[Json]:
        """Gives the entries in order, each once. The provider sends an empty one for no entitlements; it is skipped."""
        values = sorted({str(entry["value"]) for entry in entries if isinstance(entry, dict) and entry.get("value")})
        for value in values:
            if field == "entitlements" and value not in ENTITLEMENTS:
                raise ScimError(f"Invalid entitlement {value}.")
            if field == "members" and not self._is_principal_id(value):
                raise ScimError(f"Member {value} does not exist.", status=404)
        return [{"value": value} for value in values]

    def _is_principal_id(self, value: str) -> bool:
        return any(value in documents for documents in self._identity.principals.values())


def _read_filter(condition: str) -> list[_FilterClause]:
    clauses = []
    for text in condition.split(" and "):
        if not text:
            continue
        parts = _FILTER_CLAUSE.fullmatch(text)
        if not parts:
            raise ScimError(f"The filter {condition[:_MAX_QUOTED_LENGTH]} is not valid.")
        value = parts["double_quoted"] or parts["single_quoted"] or parts["bare"] or ""
        clauses.append(_FilterClause(parts["field"], parts["operator"], value))
    return clauses


def _values_by_path(operation: Json) -> Json:
    """An operation has a path and a value, or no path and an object of values by path."""
    path = str(operation.get("path") or "")
    value = operation.get("value")
    if not path and isinstance(value, dict):
        return value
    return {path: value}


def _apply(document: Json, verb: str, path: str, value: object) -> None:
    """Applies one operation. A path is a field, or one entry of it, as in `members[value eq "42"]`."""
    parts = _PATCH_PATH.fullmatch(path)
    if not parts or verb not in ("add", "remove", "replace") or parts["field"] not in _PATCHABLE_FIELDS:
        raise ScimError(f"The operation {verb} on '{path}' is not valid.")
    field = parts["field"]
    value = parts["selected"] or value
    entries: list[object] = value if isinstance(value, list) else [{"value": value}]

    if field == "active":
        document[field] = _first_value(entries).lower() == "true"
    elif field == "displayName":
        document[field] = _first_value(entries)
    elif verb == "add":
        document[field] = [*document.get(field, ()), *entries]
    elif verb == "replace":
        document[field] = list(entries)
    elif value:
        document[field] = [entry for entry in document.get(field, ()) if entry not in entries]
    else:  # A removal that names no entry removes them all.
        document[field] = []


def _first_value(entries: list[object]) -> str:
    if entries and isinstance(entries[0], dict):
        return str(entries[0].get("value"))
    return ""
