"""This module holds one workspace's plain services: one collection for each type of resource."""

from collections.abc import Iterator

from fake_databricks.core.clock import Clock
from fake_databricks.core.ids import Ids
from fake_databricks.core.state import State
from fake_databricks.iam.identity import Identity
from fake_databricks.resources.collection import Collection
from fake_databricks.services.resource_types import RESOURCE_TYPES


class Services:
    """This finds a collection by the name that it has in the API's paths, such as `instance-pools`."""

    def __init__(self, state: State, identity: Identity, clock: Clock, ids: Ids) -> None:
        self.collections = {
            name: Collection(state, kind, identity, clock, ids) for name, kind in RESOURCE_TYPES.items()
        }

    def __getitem__(self, name: str) -> Collection:
        return self.collections[name]

    def inventory(self) -> Iterator[tuple[str, str]]:
        for collection in self.collections.values():
            yield from collection.inventory()
