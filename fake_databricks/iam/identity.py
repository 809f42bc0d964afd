"""Who exists in the workspace, and who is calling it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from fake_databricks.control.workspace_file import ADMIN, Settings
from fake_databricks.core.errors import InvalidParameter, NotFound
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json

__all__ = ["ADMIN", "NAME_FIELDS", "WORKSPACE_ID", "Identity", "PrincipalKind"]

PrincipalKind = Literal["Users", "Groups", "ServicePrincipals"]
"""The word that SCIM's paths have for each kind of principal."""

WORKSPACE_ID = 1234567890123456
NAME_FIELDS = {"Users": "userName", "Groups": "displayName", "ServicePrincipals": "applicationId"}
_ACL_FIELDS = {"Users": "user_name", "Groups": "group_name", "ServicePrincipals": "service_principal_name"}
_EVERYBODY = ("account users", "users")
_ACCOUNT_GROUP = {"meta": {"resourceType": "Group"}}


class Identity:
    def __init__(self, settings: Settings, ids: Ids) -> None:
        self._ids = ids
        self._request = threading.local()
        self.principals: dict[str, dict[str, Json]] = {kind: {} for kind in NAME_FIELDS}
        """Their SCIM documents, by id."""
        self._by_name: dict[str, tuple[str, Json]] = {}
        members = {"admins": (), "users": (), "account users": (), **settings.groups}
        named = {
            "Users": (ADMIN, *settings.users),
            "ServicePrincipals": settings.service_principals,
            "Groups": tuple(members),
        }
        for kind, names in named.items():
            for name in dict.fromkeys(names):
                self.put(kind, name, _ACCOUNT_GROUP if kind == "Groups" and name not in ("admins", "users") else {})
        for group, listed in members.items():
            self._by_name[group][1]["members"] = [
                {"value": self._by_name[name][1]["id"]} for name in (*listed, *[ADMIN] * (group == "admins"))
            ]

    def put(self, kind: str, name: str, document: Json, principal_id: str | None = None) -> str:
        """A group is the workspace's own unless its `meta` says otherwise."""
        if principal_id and (old_name := self.principals[kind][principal_id][NAME_FIELDS[kind]]) != name:
            self._check_removable(old_name)
            del self._by_name[old_name]
        principal_id = principal_id or str(self._ids.number("user", name))
        defaults: Json = (
            {"meta": {"resourceType": "WorkspaceGroup"}}
            if kind == "Groups"
            else {"displayName": name.partition("@")[0].title(), "active": True}
        )
        stored = self.principals[kind][principal_id] = (
            defaults | document | {"id": principal_id, NAME_FIELDS[kind]: name}
        )
        self._by_name[name] = kind, stored
        return principal_id

    def _check_removable(self, name: str) -> None:
        if name in (ADMIN, "admins", *_EVERYBODY):
            raise InvalidParameter(f"{name} cannot be renamed or removed.")

    def remove(self, kind: str, principal_id: str) -> None:
        self._check_removable(name := self.principals[kind][principal_id][NAME_FIELDS[kind]])
        del self.principals[kind][principal_id], self._by_name[name]
        for group in self.principals["Groups"].values():
            group["members"] = [each for each in group.get("members", ()) if each["value"] != principal_id]

    def new_application_id(self, display_name: object) -> str:
        return self._ids.uuid("application", display_name)

    @property
    def caller(self) -> str:
        """Whom this thread is working for. Python calls and timers act as the admin."""
        return getattr(self._request, "caller", ADMIN)

    @contextmanager
    def acting_as(self, principal: str) -> Iterator[None]:
        before, self._request.caller = self.caller, principal
        try:
            yield
        finally:
            self._request.caller = before

    def is_active(self, name: str) -> bool:
        return name in self._by_name and self._by_name[name][1].get("active", True)

    def acts_as(self, principal: str) -> bool:
        """Whether the caller is this principal, or is in this group."""
        if principal in (self.caller, *_EVERYBODY):
            return True
        if principal not in self._by_name or self.caller not in self._by_name:
            return False
        reached = [self._by_name[principal][1]["id"]]
        for group_id in reached:
            members = self.principals["Groups"].get(group_id, {}).get("members", ())
            reached += [each["value"] for each in members if each["value"] not in reached]
        return self._by_name[self.caller][1]["id"] in reached

    def groups(self, *, workspace_level: bool) -> list[str]:
        names = (group["displayName"] for group in self.principals["Groups"].values())
        return [name for name in names if self.acts_as(name) and (workspace_level or not self._is_local(name))]

    @property
    def is_admin(self) -> bool:
        return self.caller == ADMIN or self.acts_as("admins")

    def _is_local(self, name: str) -> bool:
        return name in self._by_name and self._by_name[name][1].get("meta") == {"resourceType": "WorkspaceGroup"}

    def kind_of(self, name: str) -> str | None:
        """The field that names this principal in an ACL. E-mail addresses match in any case, groups do not."""
        if name in self._by_name:
            return _ACL_FIELDS[self._by_name[name][0]]
        return "user_name" if self._by_name.get(name.lower(), [None])[0] == "Users" else None

    def principal(self, name: str) -> str:
        """The name as Unity Catalog stores it. It does not know the workspace's own groups."""
        if not (kind := self.kind_of(name)) or self._is_local(name):
            raise NotFound(f"Could not find principal with name {name}.", code="PRINCIPAL_DOES_NOT_EXIST")
        return name.lower() if kind == "user_name" else name

    def me(self) -> tuple[str, str]:
        kind, document = self._by_name[self.caller]
        return kind, document["id"]

    def inventory(self) -> Iterator[tuple[str, str]]:
        return (("principal", principal_id) for known in self.principals.values() for principal_id in known)
