"""What the caller may do with a securable. Admins may do everything."""

from fake_databricks.core.errors import PermissionDenied
from fake_databricks.iam.identity import Identity
from fake_databricks.services.catalog.securables import Securable

_NOT_IN_ALL = ("MANAGE", "EXTERNAL_USE_SCHEMA")


class Access:
    def __init__(self, identity: Identity) -> None:
        self._identity = identity

    def _granted(self, target: Securable) -> set[str]:
        """Grants reach down from a catalog or schema, but not from the metastore."""
        sources = (source.grants.items() for source in target.lineage or [target])
        return {name for grants in sources for who, held in grants if self._identity.acts_as(who) for name in held}

    def _owns(self, target: Securable) -> bool:
        return self._identity.is_admin or self._identity.acts_as(target.info["owner"])

    def _holds(self, target: Securable, privilege: str) -> bool:
        granted = self._granted(target)
        return privilege in granted or ("ALL_PRIVILEGES" in granted and privilege not in _NOT_IN_ALL)

    def _manages(self, target: Securable) -> bool:
        return any(map(self._owns, target.lineage or [target])) or self._holds(target, "MANAGE")

    def _demand(self, target: Securable, privilege: str) -> None:
        if not (self._owns(target) or self._holds(target, privilege)):
            raise PermissionDenied(f"User does not have {privilege.replace('_', ' ')} on {target.title}.")

    def require_way_in(self, target: Securable) -> None:
        """USE CATALOG and USE SCHEMA, on what lies above it."""
        for container in target.lineage[:-1]:
            self._demand(container, f"USE_{container.kind.upper()}")

    def require(self, target: Securable, *privileges: str) -> None:
        if not self._identity.is_admin:
            self.require_way_in(target)
            for privilege in privileges:
                self._demand(target, privilege)

    def require_to_create(self, parent: Securable, kind: str) -> None:
        use = [f"USE_{parent.kind.upper()}"] if parent.parent else []
        self.require(parent, *use, f"CREATE_{kind.upper()}")

    def require_owner(self, target: Securable, or_privilege: str = "MANAGE") -> None:
        if not self._identity.is_admin:
            self.require_way_in(target)
            if not (self._manages(target) or self._holds(target, or_privilege)):
                raise PermissionDenied(f"User is not an owner of {target.title}.")

    def sees(self, target: Securable) -> bool:
        if self._identity.is_admin or self._holds(target, "BROWSE"):
            return True
        try:
            self.require_visible(target)
        except PermissionDenied:
            return False
        return True

    def require_visible(self, target: Securable) -> None:
        if self._identity.is_admin or self._holds(target, "BROWSE"):
            return
        self.require_way_in(target)
        if self._manages(target):
            return
        if target.kind in ("catalog", "schema"):
            self._demand(target, f"USE_{target.kind.upper()}")
        elif not self._granted(target) - {"USE_CATALOG", "USE_SCHEMA"}:
            self._demand(target, {"table": "SELECT", "volume": "READ_VOLUME"}.get(target.kind, "EXECUTE"))
