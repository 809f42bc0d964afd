"""This module holds what a cluster has beyond its settings: its pin and its libraries."""

from fake_databricks.core.json_objects import Json
from fake_databricks.core.state import State
from fake_databricks.resources.collection import Collection


class Clusters:
    """This keeps the pins and the libraries of the clusters in a collection."""

    def __init__(self, state: State, clusters: Collection, pools: Collection, policies: Collection) -> None:
        self.pinned = state.table("pinned clusters", str, bool)
        """Its keys are the ids of the pinned clusters."""
        self._clusters = clusters
        self._libraries_by_cluster = state.table("cluster libraries", str, list[Json])
        clusters.on_delete.append(self._forget)

    def libraries(self, cluster_id: str) -> list[Json]:
        self._clusters.get(cluster_id)  # This raises if there is no such cluster.
        return self._libraries_by_cluster.get(cluster_id, [])

    def install_libraries(self, cluster_id: str, libraries: list[Json]) -> None:
        """A library that is installed again moves to the end of the list."""
        self.uninstall_libraries(cluster_id, libraries)
        self._libraries_by_cluster[cluster_id] = [*self.libraries(cluster_id), *libraries]

    def uninstall_libraries(self, cluster_id: str, libraries: list[Json]) -> None:
        installed = self.libraries(cluster_id)
        self._libraries_by_cluster[cluster_id] = [library for library in installed if library not in libraries]

    def _forget(self, cluster_id: str) -> None:
        self._libraries_by_cluster.pop(cluster_id, None)
