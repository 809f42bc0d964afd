"""This module knows which principals exist in the workspace, and which of them is calling it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Literal

from fake_databricks.control.workspace_file import ADMIN, Settings
from fake_databricks.core.errors import InvalidParameter, NotFound
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json
from fake_databricks.core.state import State, Table

__all__ = ["ADMIN", "NAME_FIELDS", "WORKSPACE_ID", "AclField", "Identity", "PrincipalKind"]

PrincipalKind = Literal["Users", "Groups", "ServicePrincipals"]
"""The word that SCIM's paths have for each kind of principal."""
AclField = Literal["user_name", "group_name", "service_principal_name"]
"""The field that names each kind of principal in an access control list."""

WORKSPACE_ID = 1234567890123456
NAME_FIELDS: dict[PrincipalKind, str] = {
    "Users": "userName",
    "Groups": "displayName",
    "ServicePrincipals": "applicationId",
}
"""The field of a SCIM document that holds the principal's name."""
_ACL_FIELDS: dict[PrincipalKind, AclField] = {
    "Users": "user_name",
    "Groups": "group_name",
    "ServicePrincipals": "service_principal_name",
}
_ADMINS = "admins"
_GROUPS_OF_EVERYBODY = ("account users", "users")
_BUILT_IN_WORKSPACE_GROUPS = (_ADMINS, "users")
_ACCOUNT_GROUP_META = {"resourceType": "Group"}
_WORKSPACE_GROUP_META = {"resourceType": "WorkspaceGroup"}


@dataclass(frozen=True)
class _Principal:
    kind: PrincipalKind
    id: str


class _ThreadState(threading.local):
    """Each thread has its own caller. Python calls and timers act as the admin."""

    caller = ADMIN


class Identity:
    """This holds a workspace's users, groups and service principals, and says whom the current thread works for."""

    def __init__(self, state: State, settings: Settings, ids: Ids) -> None:
        self.principals: dict[PrincipalKind, Table[str, Json]] = {
            "Users": state.table("users", str, Json),
            "Groups": state.table("groups", str, Json),
            "ServicePrincipals": state.table("service principals", str, Json),
        }
        """The SCIM documents of each kind, by id."""
        # A workspace file may give one name to two kinds, and then the documents do not say which was written last.
        self._by_name = state.table("principal names", str, _Principal)
        self._ids = ids
        self._thread = _ThreadState()
        state.once("principals", partial(self._add_first_principals, settings))

    def _add_first_principals(self, settings: Settings) -> None:
        for name in dict.fromkeys((ADMIN, *settings.users)):
            self.put("Users", name, {})
        for name in dict.fromkeys(settings.service_principals):
            self.put("ServicePrincipals", name, {})
        self._add_groups({_ADMINS: (), "users": (), "account users": (), **settings.groups})

    def _add_groups(self, members_by_group: dict[str, tuple[str, ...]]) -> None:
        for group in members_by_group:
            meta = _WORKSPACE_GROUP_META if group in _BUILT_IN_WORKSPACE_GROUPS else _ACCOUNT_GROUP_META
            self.put("Groups", group, {"meta": meta})
        # A member may be another group, so members are added once all the groups exist.
        for group, listed_members in members_by_group.items():
            members = list(listed_members)
            if group == _ADMINS:
                members.append(ADMIN)
            self._set_members(self._by_name[group].id, [{"value": self._by_name[name].id} for name in members])

    def _set_members(self, group_id: str, members: list[Json]) -> None:
        groups = self.principals["Groups"]
        groups[group_id] = groups[group_id] | {"members": members}

    def put(self, kind: PrincipalKind, name: str, document: Json, principal_id: str | None = None) -> str:
        """Adds a principal, or replaces the one whose id is given. It gives the principal's id."""
        if principal_id:
            old_name = self._name_of(kind, principal_id)
            if old_name != name:
                _check_removable(old_name)
                del self._by_name[old_name]
        else:
            principal_id = str(self._ids.number("user", name))
        stored = _default_fields(kind, name) | document | {"id": principal_id, NAME_FIELDS[kind]: name}
        self.principals[kind][principal_id] = stored
        self._by_name[name] = _Principal(kind, principal_id)
        return principal_id

    def remove(self, kind: PrincipalKind, principal_id: str) -> None:
        """Removes a principal from the workspace and from every group."""
        name = self._name_of(kind, principal_id)
        _check_removable(name)
        del self.principals[kind][principal_id]
        del self._by_name[name]
        for group_id, group in list(self.principals["Groups"].items()):
            remaining = [member for member in group["members"] if member["value"] != principal_id]
            if remaining != group["members"]:
                self._set_members(group_id, remaining)

    def new_application_id(self, display_name: object) -> str:
        return self._ids.uuid("application", display_name)

    @property
    def caller(self) -> str:
        """This is the name of the principal that the current thread works for."""
        return self._thread.caller

    @contextmanager
    def acting_as(self, principal: str) -> Iterator[None]:
        """Makes `principal` the current thread's caller inside the block."""
        previous_caller = self._thread.caller
        self._thread.caller = principal
        try:
            yield
        finally:
            self._thread.caller = previous_caller

    @property
    def is_admin(self) -> bool:
        return self.caller == ADMIN or self.acts_as(_ADMINS)

    def acts_as(self, principal: str) -> bool:
        """Says whether the caller is this principal, or is in this group, directly or through other groups."""
        if principal == self.caller or principal in _GROUPS_OF_EVERYBODY:
            return True
        caller = self._by_name.get(self.caller)
        wanted = self._by_name.get(principal)
        if caller is None or wanted is None:
            return False
        return caller.id in self._ids_within(wanted.id)

    def groups(self, *, workspace_level: bool) -> list[str]:
        """Names the account's groups that the caller is in, and with `workspace_level` the workspace's own too."""
        names = [group["displayName"] for group in self.principals["Groups"].values()]
        if not workspace_level:
            names = [name for name in names if not self._is_workspace_group(name)]
        return [name for name in names if self.acts_as(name)]

    def me(self) -> tuple[PrincipalKind, str]:
        """Gives the caller's kind and id."""
        caller = self._by_name[self.caller]
        return caller.kind, caller.id

    def is_active(self, name: str) -> bool:
        document = self._document_of(name)
        return document is not None and document.get("active", True)

    def exists(self, name: str) -> bool:
        return self.acl_field_of(name) is not None

    def acl_field_of(self, name: str) -> AclField | None:
        """Gives the field that names this principal in an ACL. A user's name matches in any case; no other does."""
        if name in self._by_name:
            return _ACL_FIELDS[self._by_name[name].kind]
        in_lower_case = self._by_name.get(name.lower())
        if in_lower_case and in_lower_case.kind == "Users":
            return "user_name"
        return None

    def principal(self, name: str) -> str:
        """Gives the name as Unity Catalog stores it. Unity Catalog does not know the workspace's own groups."""
        acl_field = self.acl_field_of(name)
        if acl_field is None or self._is_workspace_group(name):
            raise NotFound(f"Could not find principal with name {name}.", code="PRINCIPAL_DOES_NOT_EXIST")
        return name.lower() if acl_field == "user_name" else name

    def inventory(self) -> Iterator[tuple[str, str]]:
        for documents in self.principals.values():
            for principal_id in documents:
                yield "principal", principal_id

    def _name_of(self, kind: PrincipalKind, principal_id: str) -> str:
        name: str = self.principals[kind][principal_id][NAME_FIELDS[kind]]
        return name

    def _document_of(self, name: str) -> Json | None:
        """A request is admitted without the workspace's lock, so the principal may be removed between the two reads."""
        principal = self._by_name.get(name)
        if principal is None:
            return None
        return self.principals[principal.kind].get(principal.id)

    def _is_workspace_group(self, name: str) -> bool:
        document = self._document_of(name)
        return document is not None and document.get("meta") == _WORKSPACE_GROUP_META

    def _ids_within(self, principal_id: str) -> set[str]:
        """Gives this id and those of its members at any depth. Groups may hold each other in a circle."""
        reached = {principal_id}
        to_visit = [principal_id]
        while to_visit:
            group = self.principals["Groups"].get(to_visit.pop(), {})
            for member in group.get("members", ()):
                if member["value"] not in reached:
                    reached.add(member["value"])
                    to_visit.append(member["value"])
        return reached


def _default_fields(kind: PrincipalKind, name: str) -> Json:
    """A group is the workspace's own unless its document says otherwise."""
    if kind == "Groups":
        return {"meta": _WORKSPACE_GROUP_META}
    before_the_at_sign, _, _ = name.partition("@")
    return {"displayName": before_the_at_sign.title(), "active": True}


def _check_removable(name: str) -> None:
    if name in (ADMIN, _ADMINS, *_GROUPS_OF_EVERYBODY):
        raise InvalidParameter(f"{name} cannot be renamed or removed.")
