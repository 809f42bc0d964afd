"""Who exists in the workspace, and who is calling it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from fake_databricks.control.workspace_file import ADMIN, Settings
from fake_databricks.errors import NotFound
from fake_databricks.ids import Ids
from fake_databricks.shapes import Json

__all__ = ["ADMIN", "WORKSPACE_ID", "Identity"]

WORKSPACE_ID = 1234567890123456
_EVERYBODY = ("account users", "users")
_WORKSPACE_GROUPS = ("admins", "users")


class Identity:
    def __init__(self, settings: Settings, ids: Ids) -> None:
        self._ids = ids
        self._users = {ADMIN, *settings.users}
        self._service_principals = set(settings.service_principals)
        self._members = {name: set[str]() for name in _EVERYBODY} | {
            name: set(members) for name, members in settings.groups.items()
        }
        self._members.setdefault("admins", set()).add(ADMIN)
        self._request = threading.local()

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

    def acts_as(self, principal: str) -> bool:
        """Whether the caller is this principal, or is in this group."""
        groups = [principal]
        for group in groups:
            groups += self._members.get(group, set()) - set(groups)
        return any(name in (self.caller, *_EVERYBODY) for name in groups)

    def groups(self, *, workspace_level: bool) -> list[str]:
        return [
            name for name in self._members if self.acts_as(name) and (workspace_level or name not in _WORKSPACE_GROUPS)
        ]

    @property
    def is_admin(self) -> bool:
        return self.acts_as("admins")

    def kind_of(self, name: str) -> str | None:
        """The field that names this principal in an ACL. E-mail addresses match in any case, groups do not."""
        if name.lower() in self._users:
            return "user_name"
        return (
            "group_name"
            if name in self._members
            else "service_principal_name"
            if name in self._service_principals
            else None
        )

    def principal(self, name: str) -> str:
        """The name as Unity Catalog stores it. It does not know the workspace's own groups."""
        if not (kind := self.kind_of(name)) or name in _WORKSPACE_GROUPS:
            raise NotFound(f"Could not find principal with name {name}.", code="PRINCIPAL_DOES_NOT_EXIST")
        return name.lower() if kind == "user_name" else name

    def me(self) -> Json:
        name = self.caller
        return {
            "schemas": ["urn:ietf:params:scim:schemas:core:2.0:User"],
            "id": str(self._ids.derived("user", name)),
            "userName": name,
            "displayName": name.partition("@")[0].title(),
            "active": True,
            "emails": [{"type": "work", "value": name, "primary": True}],
            "groups": [
                {"display": group, "type": "direct"} for group, members in self._members.items() if name in members
            ],
        }
