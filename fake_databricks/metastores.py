"""This module holds an account's metastores, and knows which workspace is assigned to which."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

from fake_databricks.control.workspace_file import Settings
from fake_databricks.core.clock import Clock
from fake_databricks.core.errors import NotFound
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, omit
from fake_databricks.core.judge import Judge
from fake_databricks.core.state import State
from fake_databricks.hosted_metastore import HostedMetastore, WorkspaceServices
from fake_databricks.iam.identity import Identity
from fake_databricks.services.catalog import creation
from fake_databricks.services.catalog.metastore import Metastore
from fake_databricks.services.catalog.securables import Securable
from fake_databricks.services.catalog.tag_policies import HasRole, TagPolicies

_FIRST = "metastore"
_STORAGE_ROOTS = {
    "aws": "s3://fake-databricks-metastore",
    "azure": "abfss://metastore@fakedatabricks.dfs.core.windows.net",
    "gcp": "gs://fake-databricks-metastore",
}


@dataclass(frozen=True)
class Assignment:
    """An assignment joins a workspace to a metastore."""

    metastore_id: str
    default_catalog: str


class Metastores:
    """These are the metastores of an account. Nothing here checks a permission, and the caller holds the lock."""

    def __init__(
        self,
        root: State,
        state: State,
        settings: Settings,
        identity: Identity,
        clock: Clock,
        first_ids: Ids,
        services_of: WorkspaceServices,
        judge: Judge,
        has_role: HasRole,
    ) -> None:
        self._judge = judge
        self.identity = identity
        self.tag_policies = TagPolicies(root, identity, clock, first_ids, judge, has_role)
        """Tag policies are the account's, and govern the tags in every metastore."""
        self._root = root
        self._settings = settings
        self._clock = clock
        self._first_ids = first_ids
        self._services_of = services_of
        self._scopes = state.table("metastores", str, str)
        """The name of each metastore's scope, by its id."""
        self._assignments = state.table("metastore assignments", int, Assignment)
        self.on_open: list[Callable[[HostedMetastore], None]] = []
        """Each listener is given every metastore that is opened from then on."""
        self._first = self._open_first()
        root.once("metastore", self._create_first)
        state.once("metastores", self._list_first)
        self._hosted = {_FIRST: self._first}
        state.on_load(self._open_all)

    def _open_first(self) -> HostedMetastore:
        metastore = self._new_metastore(self._root, self._first_ids, storage_root=_STORAGE_ROOTS[self._settings.cloud])
        return HostedMetastore(
            metastore,
            self._root.scope(_FIRST),
            self._root,
            self._clock.within(_FIRST),
            self._first_ids,
            self._services_of,
        )

    def _create_first(self) -> None:
        self._first.metastore.create_root(self._first_ids.uuid("metastore"), "metastore", {})
        self._create_listed_catalogs(self._first.metastore)

    def _create_listed_catalogs(self, metastore: Metastore) -> None:
        for name in self._settings.catalogs:
            creation.create_catalog(metastore, {"name": name})

    def _list_first(self) -> None:
        self._scopes[self._first.metastore.root.id] = _FIRST

    def _open_all(self) -> None:
        """Opens the metastores that are listed, and forgets one whose creation was undone."""
        for scope in self._hosted.keys() - {_FIRST, *self._scopes.values()}:
            del self._hosted[scope]
            self._clock.within(scope).forget_timer_kinds()
        for scope in self._scopes.values():
            if scope not in self._hosted:
                self._hosted[scope] = self._open(scope)

    def _open(self, scope: str) -> HostedMetastore:
        state = self._root.scope(scope)
        ids = Ids(state.table("id draws", str, int), salt=scope)
        hosted = HostedMetastore(
            self._new_metastore(state, ids), state, state, self._clock.within(scope), ids, self._services_of
        )
        for listener in self.on_open:
            listener(hosted)
        return hosted

    def _new_metastore(self, state: State, ids: Ids, storage_root: str | None = None) -> Metastore:
        metastore = Metastore(
            state, self._settings, self.identity, self._clock, ids, self.tag_policies, storage_root, self._judge
        )
        metastore.on_drop.append(partial(_forget_root_credential, metastore))
        return metastore

    @cached_property
    def empty(self) -> HostedMetastore:
        """SQL in a workspace with no metastore runs on this one, which never holds anything."""
        state = State()
        ids = Ids({})
        metastore = self._new_metastore(state, ids)
        metastore.create_root("none", "none", {})
        return HostedMetastore(metastore, state, state, self._clock.within("no metastore"), ids, self._services_of)

    def __iter__(self) -> Iterator[HostedMetastore]:
        return (self._hosted[scope] for scope in self._scopes.values())

    def __contains__(self, metastore_id: str) -> bool:
        return metastore_id in self._scopes

    def get(self, metastore_id: str) -> HostedMetastore:
        if metastore_id not in self._scopes:
            raise NotFound(f"Metastore '{metastore_id}' does not exist.", code="METASTORE_DOES_NOT_EXIST")
        return self._hosted[self._scopes[metastore_id]]

    @property
    def first(self) -> HostedMetastore | None:
        """The metastore that the account started with, unless it was deleted."""
        return self._first if _FIRST in self._scopes.values() else None

    def create(self, name: str, fields: Json, metastore_id: str | None = None) -> HostedMetastore:
        """Creates an empty metastore that the caller owns. `fields` are shown as they are."""
        drawn_id = self._first_ids.uuid("metastore", name)
        metastore_id = metastore_id or drawn_id
        scope = f"metastore-{drawn_id}"  # A store names files by it, so it holds no text of the user's.
        hosted = self._open(scope)
        hosted.metastore.create_root(metastore_id, name, fields)
        self._hosted[scope] = hosted
        self._scopes[metastore_id] = scope
        return hosted

    def create_existing(self, name: str, fields: Json, metastore_id: str | None) -> Metastore:
        """Creates a metastore that starts as the first does: with a storage root and the workspace file's catalogs."""
        metastore = self.create(name, fields, metastore_id).metastore
        storage_root = f"{_STORAGE_ROOTS[self._settings.cloud]}/{metastore.root.id}"
        metastore.tree.put(metastore.root.with_info({"storage_root": storage_root}))
        self._create_listed_catalogs(metastore)
        return metastore

    def delete(self, metastore_id: str) -> None:
        """Deletes a metastore with all that it holds, and its assignments. No statement may be running in it."""
        hosted = self.get(metastore_id)
        for workspace_id in self.workspace_ids(metastore_id):
            self.unassign(workspace_id)
        hosted.metastore.drop_all()
        scope = self._scopes.pop(metastore_id)
        self._clock.within(scope).cancel_all()
        hosted.state.discard()
        hosted.state.after_commit(self._open_all)

    def rename_principal(self, old_name: str, new_name: str) -> None:
        """Securables name their owners and grantees. On Databricks those follow a principal's id through a rename."""
        for hosted in self:
            tree = hosted.metastore.tree
            for securable in [tree.root, *tree.descendants(tree.root)]:
                if securable.info.get("owner") == old_name or old_name in securable.grants:
                    tree.put(_with_principal_renamed(securable, old_name, new_name))

    def inventory(self) -> Iterator[tuple[str, str]]:
        for hosted in self:
            yield from hosted.inventory()
        for workspace_id, assignment in self._assignments.items():
            yield "metastore assignment", f"{workspace_id}|{assignment.metastore_id}"

    def assignment(self, workspace_id: int) -> Assignment | None:
        return self._assignments.get(workspace_id)

    def assigned_to(self, workspace_id: int) -> HostedMetastore | None:
        assignment = self._assignments.get(workspace_id)
        return self.get(assignment.metastore_id) if assignment else None

    def workspace_ids(self, metastore_id: str) -> list[int]:
        return sorted(each for each, assigned in self._assignments.items() if assigned.metastore_id == metastore_id)

    def assign(self, workspace_id: int, metastore_id: str, default_catalog: str) -> None:
        """Assigns a workspace to a metastore, in place of the one that it has."""
        self.get(metastore_id)
        self._assignments[workspace_id] = Assignment(metastore_id, default_catalog)

    def unassign(self, workspace_id: int) -> None:
        self._assignments.pop(workspace_id, None)


def _with_principal_renamed(securable: Securable, old_name: str, new_name: str) -> Securable:
    grants = {new_name if name == old_name else name: held for name, held in securable.grants.items()}
    if securable.info.get("owner") == old_name:
        securable = securable.with_info({"owner": new_name})
    return replace(securable, grants=grants)


def _forget_root_credential(metastore: Metastore, dropped: Securable) -> None:
    if dropped.kind != "storage_credential":
        return
    root = metastore.root
    if root.info.get("storage_root_credential_id") == dropped.id:
        info = omit(root.info, "storage_root_credential_id", "storage_root_credential_name")
        metastore.tree.put(replace(root, info=info))
