"""One workspace's plain services, and what joins them to its permissions."""

from collections.abc import Iterator
from functools import partial

from fake_databricks import permissions
from fake_databricks.catalog.securables import Securable
from fake_databricks.control.clock import Clock
from fake_databricks.files import Files
from fake_databricks.identity import Identity
from fake_databricks.ids import Ids
from fake_databricks.services.blobs import Blobs
from fake_databricks.services.collection import Collection
from fake_databricks.services.kinds import KINDS

_FILE_WORDS = {"directories": "directory", "notebooks": "notebook", "files": "file"}


class Services:
    def __init__(self, identity: Identity, acls: permissions.Permissions, files: Files, clock: Clock, ids: Ids) -> None:
        self._clock = clock
        self._collections = {word: Collection(kind, identity, clock, ids) for word, kind in KINDS.items()}
        self.conf: dict[str, str] = {}
        self.published: dict[str, dict[str, object]] = {}
        self.dbfs = Blobs(clock)
        self.open_handles: dict[int, str] = {}
        self._volumes: dict[str, Blobs] = {}
        self.ids = ids
        for word, collection in self._collections.items():
            if levels := collection.kind.levels:
                acls.kinds[word] = permissions.Kind(collection.kind.object_type, levels, collection.creator)
                collection.on_delete.append(partial(acls.forget, word))
        acls.kinds["warehouses"] = acls.kinds["sql/warehouses"]
        for word, kind in _FILE_WORDS.items():
            acls.kinds[word] = permissions.Kind(kind, KINDS["repos"].levels, partial(files.check_id, kind.upper()))
        acls.kinds["authorization"] = permissions.Kind("tokens", ("CAN_USE", "CAN_MANAGE"), lambda _: "")

    def __getitem__(self, word: str) -> Collection:
        return self._collections[word]

    def files_in(self, volume: Securable) -> Blobs:
        return self._volumes.setdefault(volume.id, Blobs(self._clock))

    def dropped(self, securable: Securable) -> None:
        self._volumes.pop(securable.id, None)

    def inventory(self) -> Iterator[tuple[str, str]]:
        yield from (("dbfs file", path) for path in self.dbfs.files())
        for collection in self._collections.values():
            yield from collection.inventory()
