"""This module holds the files inside Unity Catalog's volumes."""

from fake_databricks.core.clock import Clock
from fake_databricks.core.state import State
from fake_databricks.services.files.blobs import Blobs


class VolumeFiles:
    """This finds a volume's files by the volume's id, so they follow a rename."""

    def __init__(self, state: State, clock: Clock) -> None:
        self._clock = clock
        self._by_volume: dict[str, Blobs] = {}

    def of(self, volume_id: str) -> Blobs:
        return self._by_volume.setdefault(volume_id, Blobs(self._clock))

    def discard(self, volume_id: str) -> None:
        self._by_volume.pop(volume_id, None)
