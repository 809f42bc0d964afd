"""This module holds the account's principals, which every workspace and every metastore draws on."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Protocol

from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, omit
from fake_databricks.core.state import State
from fake_databricks.iam.callers import Callers
from fake_databricks.iam.directory import (
    ACCOUNT_GROUP_META,
    NAME_FIELDS,
    Directory,
    Principal,
    PrincipalKind,
    is_local_group,
)
from fake_databricks.iam.identity import ACCOUNT_USERS, ADMIN, Identity, check_removable, default_fields

ACCOUNT_ADMIN = "account_admin"
OWN_FIELDS = ("entitlements", "roles", "active", "members", "meta")
"""The account and each workspace have their own values for these fields of a principal, and share all the others."""


class Federation(Protocol):
    """This stands for the account's workspaces, and for all else that refers to its principals."""

    def principal_changed(self, principal: Principal, old: Json) -> None:
        """A principal was changed or removed. `old` is the document that it had before."""

    def is_in_a_workspace(self, principal: Principal) -> bool: ...


class AccountIdentity(Identity):
    """This holds the account's users, groups and service principals."""

    def __init__(self, state: State, callers: Callers, ids: Ids, federation: Federation) -> None:
        super().__init__(Directory(state), callers)
        self._ids = ids
        self._federation = federation
        self._made_here = state.table("principals made in the account", str, bool)

    @property
    def is_admin(self) -> bool:
        return self.is_account_admin(self.caller)

    def is_account_admin(self, name: str) -> bool:
        """Says whether a principal has the role `account_admin`, by itself or through a group."""
        if name == ADMIN:
            return True
        principal = self.directory.named(name)
        if principal is None:
            return False
        if _has_admin_role(self.directory.document(principal)):
            return True
        admin_group_ids = [group["id"] for group in self.principals["Groups"].values() if _has_admin_role(group)]
        return principal.id in self.directory.ids_within(*admin_group_ids)

    def new_id(self, name: str) -> str:
        return str(self._ids.number("user", name))

    def new_application_id(self, display_name: object) -> str:
        return self._ids.uuid("application", display_name)

    def check_may_change_members(self, group_id: str) -> None:
        """The account may change the members of any of its groups."""

    def was_made_here(self, principal_id: str) -> bool:
        """The other principals came from the workspace file, or from the SCIM API of a workspace."""
        return principal_id in self._made_here

    def claim(self, name: str) -> Principal | None:
        """Gives the principal that holds a name which a workspace wants to use.

        One that a workspace made and deleted, and that is in no group, makes way. So a user who is made again has a
        new id, as users' tests expect.
        """
        principal = self.directory.named(name)
        if principal is None or self.was_made_here(principal.id) or self.directory.group_ids_of(principal.id):
            return principal
        if self._federation.is_in_a_workspace(principal):
            return principal
        self.remove(principal.kind, principal.id)
        return None

    def put(self, kind: PrincipalKind, name: str, document: Json, principal_id: str | None = None) -> str:
        """Adds a principal, or replaces the one whose id is given. It gives the principal's id."""
        if principal_id is None:
            principal_id = self.new_id(name)
            self._made_here[principal_id] = True
        fields = default_fields(kind, name) | document | {"id": principal_id, NAME_FIELDS[kind]: name}
        if kind == "Groups":
            fields["meta"] = ACCOUNT_GROUP_META
        self.write(Principal(kind, principal_id), fields)
        return principal_id

    def put_as_made_here(self, kind: PrincipalKind, name: str, document: Json, principal_id: str) -> None:
        """Adds a principal as the account's API does, but with this id."""
        self._made_here[principal_id] = True
        self.put(kind, name, document, principal_id)

    def write(self, principal: Principal, document: Json) -> None:
        old = self.principals[principal.kind].get(principal.id)
        name_field = NAME_FIELDS[principal.kind]
        if old and old[name_field] != document[name_field]:
            check_removable(old[name_field], (ACCOUNT_USERS,))
        self.directory.write(principal, document)
        if old and old != document:
            self._federation.principal_changed(principal, old)

    def remove(self, kind: PrincipalKind, principal_id: str) -> None:
        """Removes a principal from the account, from its groups and from every workspace."""
        principal = Principal(kind, principal_id)
        old = self.directory.document(principal)
        check_removable(old[NAME_FIELDS[kind]], (ACCOUNT_USERS,))
        self.directory.remove(principal)
        self._made_here.pop(principal_id, None)
        self._federation.principal_changed(principal, old)

    def adopt(self, first_workspace: Directory, admin_ids: list[str]) -> None:
        """Takes in the principals that the first workspace starts with. Its admins administer the account too."""
        shared = [each for each in first_workspace.all() if not is_local_group(first_workspace.document(each))]
        shared_ids = {principal.id for principal in shared}
        for principal in shared:
            document = first_workspace.document(principal)
            fields = default_fields(principal.kind, "") | omit(document, *OWN_FIELDS)
            if principal.kind == "Groups":
                members = [member for member in document.get("members", ()) if member["value"] in shared_ids]
                fields |= {"meta": ACCOUNT_GROUP_META, "members": members}
            if principal.id in admin_ids:
                fields["roles"] = [{"value": ACCOUNT_ADMIN}]
            self.directory.write(principal, fields)

    def inventory(self) -> Iterator[tuple[str, str]]:
        """The provider only deactivates a user or a service principal of the account, so that counts as gone."""
        yield from self.directory.inventory()
        for principal in self.directory.all():
            if self.was_made_here(principal.id) and self.directory.document(principal).get("active", True):
                yield "principal", principal.id


class CatalogIdentity(Identity):
    """Unity Catalog knows the account's principals. Whoever is an admin where the call came in is its admin too."""

    def __init__(self, account: AccountIdentity, callers: Callers) -> None:
        super().__init__(account.directory, callers)
        self._account = account

    @property
    def _host(self) -> Identity:
        return self._callers.host or self._account

    def acting_as(self, principal: str | None) -> AbstractContextManager[None]:
        return self._host.acting_as(principal)

    @property
    def is_admin(self) -> bool:
        return self._host.is_admin

    @property
    def workspace_id(self) -> int | None:
        return self._host.workspace_id

    def acts_as(self, principal: str) -> bool:
        if super().acts_as(principal):
            return True
        # A group of the workspace file may hold one of the workspace's own groups, which the account cannot see.
        host = self._host
        return host.directory.named(principal) == self.directory.named(principal) and host.acts_as(principal)

    def groups(self, *, workspace_level: bool) -> list[str]:
        if workspace_level:
            return self._host.groups(workspace_level=True)
        return super().groups(workspace_level=False)


def _has_admin_role(document: Json) -> bool:
    return {"value": ACCOUNT_ADMIN} in document.get("roles", ())
