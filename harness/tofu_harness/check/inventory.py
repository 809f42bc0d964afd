"""This module looks at what the account and all its workspaces hold, to see what a destroy has left."""

from collections.abc import Mapping

from fake_databricks import FakeDatabricks
from tofu_harness.check.leftovers import InventoryItem, held_by
from tofu_harness.tofu.state import Resource, workspace_id_in

Items = set[InventoryItem]

_ROOT_CREDENTIAL = "databricks_metastore_data_access"


class Inventory:
    """An inventory remembers what each host held before the module wrote to it."""

    def __init__(self, fake: FakeDatabricks) -> None:
        self._account = fake.account
        self._at_start = self.now()
        self._workspaces_at_start = self._by_workspace()
        self._first_workspace_ids = set(self._workspaces_at_start)

    def now(self) -> Items:
        return self._account.inventory()

    def note_new_workspaces(self) -> None:
        """A plan adds a workspace for each new host, and writes nothing to it. So call this after a plan."""
        self._workspaces_at_start = self._by_workspace() | self._workspaces_at_start

    def cannot_find(self, state: Mapping[str, Resource]) -> list[Resource]:
        """Returns the Databricks resources that stand for nothing in the inventory, such as a setting.

        Call it before the destroy: that an object is absent afterwards proves nothing, unless it was there.
        """
        everywhere = self.now()
        ours = [resource for resource in state.values() if resource.type.startswith("databricks_")]
        return [resource for resource in ours if everywhere.isdisjoint(held_by(resource))]

    def survivors(self, state: Mapping[str, Resource]) -> list[str]:
        """Names the objects of these resources that are still there. One of the same name elsewhere does not count."""
        everywhere = self.now()
        by_workspace = self._by_workspace()
        new_outside_workspaces = everywhere - self._owned_by_workspaces(by_workspace) - self._at_start
        survivors = []
        metastore_ids = {hosted.metastore.root.id for hosted in self._account.metastores}
        for address, resource in state.items():
            if resource.type == _ROOT_CREDENTIAL and resource.values["metastore_id"] not in metastore_ids:
                continue  # It went with its metastore. A failed first try may have left its name in another.
            workspace_id = workspace_id_in(resource.values)
            for item in held_by(resource):
                if workspace_id:
                    remains = item in by_workspace.get(workspace_id, ()) or item in new_outside_workspaces
                else:
                    remains = item in everywhere
                if remains:
                    survivors.append(f"{address} ({' '.join(item)})")
        return survivors

    def leftovers(self, assumed: Items) -> Items:
        """Returns what is new, and not `assumed`.

        What a workspace began with is unknown if it was added in the middle of an apply.
        """
        by_workspace = self._by_workspace()
        owned = self._owned_by_workspaces(by_workspace)
        # A workspace that was added for a host comes with its assignments, whose names start with its id.
        added = by_workspace.keys() - self._first_workspace_ids
        items = {item for item in self.now() - owned - self._at_start if item[1].partition("|")[0] not in added}
        for workspace_id, held in by_workspace.items():
            items |= (held & owned) - self._workspaces_at_start.get(workspace_id, held)
        return items - assumed

    def _by_workspace(self) -> dict[str, Items]:
        """A workspace's items include those of its metastore."""
        return {str(workspace.id): workspace.inventory() for workspace in self._account.workspaces.values()}

    def _owned_by_workspaces(self, by_workspace: Mapping[str, Items]) -> Items:
        with self._account.lock:
            in_metastores = {item for metastore in self._account.metastores for item in metastore.inventory()}
        return {item for items in by_workspace.values() for item in items} - in_metastores
