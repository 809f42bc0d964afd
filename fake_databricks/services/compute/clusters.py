"""This module holds what a cluster has beyond its settings: its state and its libraries.

A cluster is running as soon as it is asked to be.
"""

from typing import Literal

from fake_databricks.core.errors import ApiError, InvalidParameter
from fake_databricks.core.json_objects import Json, required, without_empty
from fake_databricks.core.state import State
from fake_databricks.resources.collection import Collection

ClusterState = Literal["RUNNING", "TERMINATED"]
ClusterAction = Literal["start", "restart", "resize", "delete", "pin", "unpin", "permanent-delete"]
"""The last word of the route. The API's `delete` only terminates a cluster."""

_NEEDED_STATE: dict[ClusterAction, ClusterState] = {"start": "TERMINATED", "restart": "RUNNING", "resize": "RUNNING"}
"""Any other action may be taken in any state."""


class Clusters:
    """This serves the Clusters and Libraries APIs, for the clusters in a collection."""

    def __init__(self, state: State, clusters: Collection, pools: Collection, policies: Collection) -> None:
        self.pinned = state.table("pinned clusters", str, bool)
        """Its keys are the ids of the pinned clusters."""
        self._clusters = clusters
        self._collection_by_id_field = {
            "instance_pool_id": pools,
            "driver_instance_pool_id": pools,
            "policy_id": policies,
        }
        self._libraries_by_cluster = state.table("cluster libraries", str, list[Json])

    def get(self, request: Json) -> Json:
        return self._clusters.get(required(request, "cluster_id"))

    def create(self, request: Json) -> Json:
        self._check_references(request)
        return self._created_with_token(request.get("idempotency_token")) or self._clusters.create(request)

    def edit(self, request: Json) -> Json:
        """Replaces the settings of the cluster that the request names."""
        self._check_references(request)
        return self._clusters.replace(required(request, "cluster_id"), request)

    def act(self, action: ClusterAction, request: Json) -> None:
        """Takes an action on the cluster that the request names."""
        cluster = self.get(request)
        cluster_id = cluster["cluster_id"]
        if action in _NEEDED_STATE and _state_of(cluster) != _NEEDED_STATE[action]:
            message = f"Cluster {cluster_id} is in unexpected state {cluster['state'].title()}."
            raise ApiError(message, code="INVALID_STATE")
        match action:
            case "start":
                self._clusters.set_fields(cluster_id, state="RUNNING")
            case "restart":
                pass  # It is running again at once.
            case "delete":
                self._clusters.set_fields(cluster_id, state="TERMINATED")
            case "resize":
                self._clusters.merge(cluster_id, request, mask="num_workers,autoscale")
            case "pin":
                self.pinned[cluster_id] = True
            case "unpin":
                self.pinned.pop(cluster_id, None)
            case "permanent-delete":
                self._delete_permanently(cluster_id)

    def install_libraries(self, request: Json) -> None:
        """A library that is installed again moves to the end of the list."""
        self.uninstall_libraries(request)
        cluster_id = self.get(request)["cluster_id"]
        self._libraries_by_cluster[cluster_id] = [*self._libraries_by_cluster[cluster_id], *request["libraries"]]

    def uninstall_libraries(self, request: Json) -> None:
        cluster_id = self.get(request)["cluster_id"]
        given = required(request, "libraries")
        installed = self._libraries_by_cluster.get(cluster_id, [])
        self._libraries_by_cluster[cluster_id] = [library for library in installed if library not in given]

    def library_statuses(self, request: Json) -> Json:
        cluster_id = self.get(request)["cluster_id"]
        libraries = self._libraries_by_cluster.get(cluster_id, ())
        statuses = [{"library": library, "status": "INSTALLED"} for library in libraries]
        return without_empty(cluster_id=cluster_id, library_statuses=statuses)

    def _check_references(self, request: Json) -> None:
        """Raises if the request names a pool or a policy that does not exist."""
        for id_field, collection in self._collection_by_id_field.items():
            if request.get(id_field):
                collection.get(request[id_field])

    def _created_with_token(self, idempotency_token: str | None) -> Json | None:
        if not idempotency_token:
            return None
        for cluster in self._clusters.all():
            if cluster.get("idempotency_token") == idempotency_token:
                return cluster
        return None

    def _delete_permanently(self, cluster_id: str) -> None:
        if cluster_id in self.pinned:
            raise InvalidParameter(
                f"Cannot permanently delete the pinned cluster {cluster_id}: unpin the cluster first."
            )
        self._clusters.delete(cluster_id)
        self._libraries_by_cluster.pop(cluster_id, None)


def _state_of(cluster: Json) -> ClusterState:
    """A document is kept as sent, so a client may have put any `state` in it. All but RUNNING count as TERMINATED."""
    return "RUNNING" if cluster["state"] == "RUNNING" else "TERMINATED"
