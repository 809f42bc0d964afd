"""This module decides what the caller may do with a securable. Admins may do everything."""

from fake_databricks.core.errors import PermissionDenied
from fake_databricks.iam.identity import Identity
from fake_databricks.services.catalog.kinds import GATEWAY_KINDS, SecurableKind
from fake_databricks.services.catalog.securables import Securable
from fake_databricks.services.catalog.tree import Tree

_NOT_IN_ALL_PRIVILEGES = ("MANAGE", "EXTERNAL_USE_SCHEMA")
_USE_PRIVILEGES = {"USE_CATALOG", "USE_SCHEMA"}
_SHOWN_BY_THE_METASTORE: dict[SecurableKind, str] = {
    "share": "USE_SHARE",
    "recipient": "USE_RECIPIENT",
    "provider": "USE_PROVIDER",
}
"""This privilege on the metastore shows all the objects of the kind."""
_READ_PRIVILEGES: dict[SecurableKind, str] = {"table": "SELECT", "volume": "READ_VOLUME", "secret": "READ_SECRET"}
"""The privilege that a refusal to show an object names. For any other kind, it is EXECUTE."""


class Access:
    """This checks the caller's privileges. Each `require` method raises PermissionDenied if they fall short."""

    def __init__(self, identity: Identity, tree: Tree) -> None:
        self._identity = identity
        self._tree = tree

    def require(self, target: Securable, *privileges: str) -> None:
        """Requires each of the privileges, and the right to use the catalog and the schema around the object."""
        if self._identity.is_admin:
            return
        self._require_use_of_containers(target)
        for privilege in privileges:
            self._require_privilege(target, privilege)

    def require_to_create(self, parent: Securable, kind: SecurableKind) -> None:
        privilege = "CREATE_SERVICE" if kind in GATEWAY_KINDS else f"CREATE_{kind.upper()}"
        if parent.kind == "metastore":
            self.require(parent, privilege)
        else:
            self.require(parent, _use_privilege(parent), privilege)

    def require_owner(self, target: Securable, or_privilege: str = "MANAGE") -> None:
        """Requires that the caller owns or manages the object, or holds `or_privilege` on it."""
        if self._identity.is_admin:
            return
        self._require_use_of_containers(target)
        if not (self._manages(target) or self._holds(target, or_privilege)):
            raise PermissionDenied(f"User is not an owner of {self._tree.title(target)}.")

    def require_visible(self, target: Securable, *, include_browse: bool = True) -> None:
        """Requires that the caller may read the object's metadata. With `include_browse`, BROWSE is enough."""
        if self._identity.is_admin or (include_browse and self._holds(target, "BROWSE")):
            return
        self._require_use_of_containers(target)
        if self._manages(target):
            return
        if target.kind in _SHOWN_BY_THE_METASTORE:
            self._require_privilege(self._tree.root, _SHOWN_BY_THE_METASTORE[target.kind])
            return
        if target.kind in ("catalog", "schema"):
            self._require_privilege(target, _use_privilege(target))
            return
        # Any privilege on the object shows it, but for those that only let the caller into its containers.
        other_privileges = self._granted(target) - _USE_PRIVILEGES - {"BROWSE"}
        if not other_privileges:
            self._require_privilege(target, _READ_PRIVILEGES.get(target.kind, "EXECUTE"))

    def sees(self, target: Securable, *, include_browse: bool = True) -> bool:
        """Says whether a listing shows the object to the caller."""
        try:
            self.require_visible(target, include_browse=include_browse)
        except PermissionDenied:
            return False
        return True

    def is_listed_here(self, target: Securable, *, include_unbound: bool) -> bool:
        """An isolated object is listed where it is bound. Elsewhere, only one who manages it can ask for it."""
        if not target.is_hidden_when_unbound or self._identity.workspace_id in target.bindings:
            return True
        return include_unbound and self._manages(target)

    def _require_use_of_containers(self, target: Securable) -> None:
        for container in self._tree.containers(target):
            self._require_privilege(container, _use_privilege(container))

    def _require_privilege(self, target: Securable, privilege: str) -> None:
        if not (self._owns(target) or self._holds(target, privilege)):
            raise PermissionDenied(f"User does not have {privilege.replace('_', ' ')} on {self._tree.title(target)}.")

    def _owns(self, target: Securable) -> bool:
        return self._identity.is_admin or self._identity.acts_as(target.info["owner"])

    def _manages(self, target: Securable) -> bool:
        """The owner of a catalog or a schema manages all that is in it."""
        sources = self._tree.grant_sources(target)
        return any(self._owns(source) for source in sources) or self._holds(target, "MANAGE")

    def _holds(self, target: Securable, privilege: str) -> bool:
        granted = self._granted(target)
        return privilege in granted or ("ALL_PRIVILEGES" in granted and privilege not in _NOT_IN_ALL_PRIVILEGES)

    def _granted(self, target: Securable) -> set[str]:
        """Gives the privileges of the caller and of the caller's groups, the inherited ones included."""
        granted: set[str] = set()
        if target.kind == "share":  # Its grantees are recipients, even one that is named as a group is.
            return granted
        for source in self._tree.grant_sources(target):
            for principal, privileges in source.grants.items():
                if self._identity.acts_as(principal):
                    granted |= privileges
        return granted


def _use_privilege(container: Securable) -> str:
    return f"USE_{container.kind.upper()}"
