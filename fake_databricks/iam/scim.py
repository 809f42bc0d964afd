"""Users, groups and service principals as SCIM shows and changes them."""

import re
from typing import Any

from fake_databricks.core.errors import ApiError
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.iam.identity import NAME_FIELDS, Identity

ENTITLEMENTS = (
    "allow-cluster-create",
    "allow-instance-pool-create",
    "databricks-sql-access",
    "workspace-access",
    "workspace-consume",
)
_TAKEN = {
    "Users": "User with username",
    "Groups": "Group with name",
    "ServicePrincipals": "Service principal with application ID",
}
_LISTS = ("members", "entitlements", "roles")
_CLAUSE = re.compile(r"""\s*(\w+) (eq|co|sw) (?:"([^"]*)"|'([^']*)'|(\S+))\s*""")


class ScimError(ApiError):
    """With a `scimType`, the provider would no longer recognise the message."""

    def body(self) -> dict[str, str]:
        return {"detail": str(self), "status": str(self.status)}


class Scim:
    def __init__(self, identity: Identity) -> None:
        self._identity = identity

    def _stored(self, kind: str, principal_id: str) -> Json:
        if not (found := self._identity.principals[kind].get(principal_id)):
            raise ScimError(f"{kind.removesuffix('s')} with id {principal_id} not found.", status=404)
        return found

    def show(self, kind: str, principal_id: str) -> Json:
        stored, groups = self._stored(kind, principal_id), self._identity.principals["Groups"].values()
        memberships = [
            {"value": group["id"], "display": group["displayName"], "type": "direct"}
            for group in groups
            if {"value": principal_id} in group.get("members", ())
        ]
        return without_empty(**stored | {"groups": memberships})

    def listing(self, kind: str, condition: str) -> list[Json]:
        clauses = [_CLAUSE.fullmatch(clause) for clause in condition.split(" and ") if clause]
        if not all(clauses):
            raise ScimError(f"The filter {condition[:100]} is not valid.")
        shown = [self.show(kind, principal_id) for principal_id in sorted(self._identity.principals[kind])]
        return [each for each in shown if all(clause and _holds(each, clause) for clause in clauses)]

    def save(self, kind: str, request: Json, principal_id: str | None = None) -> Json:
        self._require_admin()
        old, field = self._stored(kind, principal_id) if principal_id else {}, NAME_FIELDS[kind]
        name = request.get(field) or old.get(field)
        if kind == "ServicePrincipals":
            name = old.get(field) or name or self._identity.new_application_id(request.get("displayName"))
        if not name:
            raise ScimError(f"{field} cannot be empty.")
        name = name.lower() if kind == "Users" else name
        if name != old.get(field) and self._identity.kind_of(name):
            raise ScimError(f"{_TAKEN[kind]} {name} already exists.", status=409)
        lists = {key: self._values(key, request.get(key, ())) for key in _LISTS}
        own = {key: value for key, value in request.items() if key not in ("id", "groups", "meta", "password")}
        return self.show(
            kind, self._identity.put(kind, name, own | lists | without_empty(meta=old.get("meta")), principal_id)
        )

    def _values(self, key: str, entries: Any) -> list[Json]:
        """With no entitlements, the provider sends one empty entry."""
        values = sorted({str(each["value"]) for each in entries if isinstance(each, dict) and each.get("value")})
        for value in values:
            if key == "entitlements" and value not in ENTITLEMENTS:
                raise ScimError(f"Invalid entitlement {value}.")
            if key == "members" and not any(value in known for known in self._identity.principals.values()):
                raise ScimError(f"Member {value} does not exist.", status=404)
        return [{"value": value} for value in values]

    def patch(self, kind: str, principal_id: str, operations: object) -> None:
        document = dict(self._stored(kind, principal_id))
        if not isinstance(operations, list) or not all(isinstance(each, dict) for each in operations):
            raise ScimError("Operations must be a list of objects.")
        for operation in operations:
            path, value = str(operation.get("path") or ""), operation.get("value")
            for target, given in value.items() if not path and isinstance(value, dict) else [(path, value)]:
                _apply(document, str(operation.get("op")).lower(), target, given)
        self.save(kind, document, principal_id)

    def delete(self, kind: str, principal_id: str) -> None:
        self._require_admin()
        self._stored(kind, principal_id)
        self._identity.remove(kind, principal_id)

    def _require_admin(self) -> None:
        if not self._identity.is_admin:
            raise ScimError("Only admins can change users, groups and service principals.", status=403)


def _holds(document: Json, clause: re.Match[str]) -> bool:
    actual, wanted = str(document.get(clause[1], "")).lower(), (clause[3] or clause[4] or clause[5] or "").lower()
    return {"eq": actual == wanted, "co": wanted in actual, "sw": actual.startswith(wanted)}[clause[2]]


def _apply(document: Json, op: str, path: str, value: Any) -> None:
    parts = re.fullmatch(r'(\w+)(?:\[value eq "([^"]*)"\])?', path)
    if not parts or op not in ("add", "remove", "replace") or parts[1] not in (*_LISTS, "active", "displayName"):
        raise ScimError(f"The operation {op} on '{path}' is not valid.")
    key, given = (
        parts[1],
        [{"value": parts[2]}] if parts[2] else value if isinstance(value, list) else [{"value": value}],
    )
    if key not in _LISTS:
        text = str(given[0].get("value")) if given and isinstance(given[0], dict) else ""
        document[key] = text.lower() == "true" if key == "active" else text
    elif op == "remove":
        document[key] = [each for each in document.get(key, ()) if (parts[2] or value) and each not in given]
    else:
        document[key] = [*(document.get(key, ()) if op == "add" else ()), *given]
