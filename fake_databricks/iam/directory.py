"""This module holds the records of principals: those of the account, or those of one workspace."""

from bisect import insort
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Literal

from fake_databricks.core.json_objects import Json
from fake_databricks.core.privileges import HeldPrivilege
from fake_databricks.core.rules import Subject
from fake_databricks.core.state import State, Table

PrincipalKind = Literal["Users", "Groups", "ServicePrincipals"]
"""The word that SCIM's paths have for each kind of principal."""

NAME_FIELDS: dict[PrincipalKind, str] = {
    "Users": "userName",
    "Groups": "displayName",
    "ServicePrincipals": "applicationId",
}
"""The field of a SCIM document that holds the principal's name."""
ACCOUNT_GROUP_META = {"resourceType": "Group"}
WORKSPACE_GROUP_META = {"resourceType": "WorkspaceGroup"}
_INVENTORY_KINDS = {"members": "group member", "roles": "role", "entitlements": "entitlement"}


@dataclass(frozen=True)
class Principal:
    """This names one user, group or service principal."""

    kind: PrincipalKind
    id: str


class Directory:
    """A directory is where principals are read and written. It checks no rule."""

    def __init__(self, state: State) -> None:
        self.documents: dict[PrincipalKind, Table[str, Json]] = {
            "Users": state.table("users", str, Json),
            "Groups": state.table("groups", str, Json),
            "ServicePrincipals": state.table("service principals", str, Json),
        }
        """The SCIM documents of each kind, by id."""
        # A workspace file may give one name to two kinds, and then the documents do not say which was written last.
        self._by_name = state.table("principal names", str, Principal)
        state.on_load(self._build_indexes)

    def _build_indexes(self) -> None:
        self.sorted_ids = {kind: sorted(documents) for kind, documents in self.documents.items()}
        """The ids of each kind, in order."""
        self._by_lower_name: dict[str, set[Principal]] = {}
        for principal in self.all():
            self._index_name(principal)
        self._group_ids_by_member: dict[str, set[str]] = {}
        self._group_ages = count()
        self._age_by_group: dict[str, int] = {}
        for group_id in self.documents["Groups"]:
            self._age_by_group[group_id] = next(self._group_ages)
            self._index_members(group_id, [], self.member_ids(group_id))

    def _index_name(self, principal: Principal) -> None:
        self._by_lower_name.setdefault(self.name_of(principal).lower(), set()).add(principal)

    def _index_members(self, group_id: str, old_ids: list[str], new_ids: list[str]) -> None:
        for member_id in old_ids:
            self._group_ids_by_member.get(member_id, set()).discard(group_id)
        for member_id in new_ids:
            self._group_ids_by_member.setdefault(member_id, set()).add(group_id)

    def named(self, name: str) -> Principal | None:
        return self._by_name.get(name)

    def ids_named_in_any_case(self, kind: PrincipalKind, name: str) -> list[str]:
        return sorted(each.id for each in self._by_lower_name.get(name.lower(), ()) if each.kind == kind)

    def with_id(self, principal_id: str) -> Principal | None:
        for kind, documents in self.documents.items():
            if principal_id in documents:
                return Principal(kind, principal_id)
        return None

    def all(self) -> list[Principal]:
        return [Principal(kind, each_id) for kind, documents in self.documents.items() for each_id in documents]

    def document(self, principal: Principal) -> Json:
        return self.documents[principal.kind][principal.id]

    def document_named(self, name: str) -> Json | None:
        """A request is admitted without the lock, so the principal may be removed between the two reads."""
        principal = self._by_name.get(name)
        if principal is None:
            return None
        return self.documents[principal.kind].get(principal.id)

    def name_of(self, principal: Principal) -> str:
        name: str = self.document(principal)[NAME_FIELDS[principal.kind]]
        return name

    def write(self, principal: Principal, document: Json) -> None:
        """Adds or replaces a principal. Its document holds its id and its name."""
        name_field = NAME_FIELDS[principal.kind]
        old = self.documents[principal.kind].get(principal.id)
        if old and old[name_field] != document[name_field]:
            self._forget_name(principal)
        old_member_ids = self.member_ids(principal.id)
        self.documents[principal.kind][principal.id] = document
        if old is None:
            insort(self.sorted_ids[principal.kind], principal.id)
        if principal.kind == "Groups":
            self._age_by_group.setdefault(principal.id, next(self._group_ages))
            self._index_members(principal.id, old_member_ids, self.member_ids(principal.id))
        self._by_name[document[name_field]] = principal
        self._index_name(principal)

    def remove(self, principal: Principal) -> None:
        """Removes a principal, from every group too."""
        self._forget_name(principal)
        for group_id in self.group_ids_of(principal.id):
            self.leave(group_id, principal.id)
        self._index_members(principal.id, self.member_ids(principal.id), [])
        del self.documents[principal.kind][principal.id]
        self.sorted_ids[principal.kind].remove(principal.id)
        self._group_ids_by_member.pop(principal.id, None)
        self._age_by_group.pop(principal.id, None)

    def group_ids_of(self, principal_id: str) -> list[str]:
        """Gives the groups that a principal is a direct member of, the oldest first."""
        return sorted(self._group_ids_by_member.get(principal_id, ()), key=self._age_by_group.__getitem__)

    def member_ids(self, group_id: str) -> list[str]:
        group = self.documents["Groups"].get(group_id, {})
        return [member["value"] for member in group.get("members", ())]

    def set_members(self, group_id: str, member_ids: list[str]) -> None:
        if member_ids != self.member_ids(group_id):
            self._index_members(group_id, self.member_ids(group_id), member_ids)
            groups = self.documents["Groups"]
            groups[group_id] = groups[group_id] | {"members": [{"value": each_id} for each_id in member_ids]}

    def join(self, group_id: str, principal_id: str) -> None:
        member_ids = self.member_ids(group_id)
        if principal_id not in member_ids:
            self.set_members(group_id, [*member_ids, principal_id])

    def leave(self, group_id: str, principal_id: str) -> None:
        self.set_members(group_id, [each_id for each_id in self.member_ids(group_id) if each_id != principal_id])

    def ids_within(self, *principal_ids: str) -> set[str]:
        """Gives these ids and those of their members at any depth. Groups may hold each other in a circle."""
        reached = set(principal_ids)
        to_visit = list(principal_ids)
        while to_visit:
            for member_id in self.member_ids(to_visit.pop()):
                if member_id not in reached:
                    reached.add(member_id)
                    to_visit.append(member_id)
        return reached

    def is_within(self, name: str, group_name: str) -> bool:
        """Says whether a principal is in a group, directly or through other groups."""
        member = self._by_name.get(name)
        group = self._by_name.get(group_name)
        return member is not None and group is not None and group.id in self.ids_above(member.id)

    def ids_above(self, *principal_ids: str) -> set[str]:
        """Gives these ids and those of the groups that hold them, at any depth."""
        reached = set(principal_ids)
        to_visit = list(principal_ids)
        while to_visit:
            new_ids = self._group_ids_by_member.get(to_visit.pop(), set()) - reached
            reached |= new_ids
            to_visit += new_ids
        return reached

    def inventory(self) -> Iterator[tuple[str, str]]:
        """Gives each membership, role and entitlement, under its principal's id and its own value."""
        for principal in self.all():
            for field, kind in _INVENTORY_KINDS.items():
                for entry in self.document(principal).get(field, ()):
                    yield kind, f"{principal.id}|{entry['value']}"

    def privileges(self, host: Subject) -> Iterator[HeldPrivilege]:
        """Gives each membership, and each role and entitlement on `host`, which is the account or the workspace."""
        for principal in self.all():
            name = self.name_of(principal)
            document = self.document(principal)
            for entry in (*document.get("roles", ()), *document.get("entitlements", ())):
                yield HeldPrivilege(name, entry["value"], host)
            for entry in document.get("members", ()):
                if member := self.with_id(entry["value"]):
                    yield HeldPrivilege(self.name_of(member), "MEMBER", Subject("group", name), principal.id)

    def _forget_name(self, principal: Principal) -> None:
        name = self.name_of(principal)
        self._by_lower_name[name.lower()].discard(principal)
        if self._by_name.get(name) == principal:
            del self._by_name[name]


def is_local_group(document: Json) -> bool:
    """A workspace's own groups are unknown to the account, and so to Unity Catalog."""
    return document.get("meta") == WORKSPACE_GROUP_META
