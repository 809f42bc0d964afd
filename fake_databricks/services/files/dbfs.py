"""This module is DBFS: files by path, and the handles through which a client uploads one in blocks."""

from collections.abc import Iterator

from fake_databricks.core.clock import Clock
from fake_databricks.core.errors import NotFound
from fake_databricks.core.ids import Ids
from fake_databricks.core.state import State
from fake_databricks.services.files.blobs import Blobs, BlobTables


class Dbfs(Blobs):
    """This is the one DBFS of a workspace."""

    def __init__(self, state: State, clock: Clock, ids: Ids) -> None:
        super().__init__(BlobTables(state, "dbfs"), "dbfs", clock)
        self._ids = ids
        self._open_paths = state.table("dbfs handles", int, str)
        state.once("dbfs", self.date_root)

    def open(self, path: str) -> int:
        handle = self._ids.number("handle", path)
        self._open_paths[handle] = path
        return handle

    def path_of(self, handle: int) -> str:
        if handle not in self._open_paths:
            raise NotFound(f"Handle {handle} does not exist.")
        return self._open_paths[handle]

    def close(self, handle: int) -> None:
        self.path_of(handle)
        del self._open_paths[handle]

    def inventory(self) -> Iterator[tuple[str, str]]:
        return (("dbfs file", path) for path in self.files())
