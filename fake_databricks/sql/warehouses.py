"""The workspace's one SQL warehouse, which is always running."""

from fake_databricks.errors import NotFound
from fake_databricks.identity import ADMIN
from fake_databricks.ids import Ids
from fake_databricks.shapes import Json

HOSTNAME_SUFFIX = "/sql-host"
"""The SQL connector adds `:443` to its host name. After a path, that lands in the path and leaves our port alone."""


class Warehouses:
    def __init__(self, ids: Ids) -> None:
        self.default_id = ids.uuid("warehouse").replace("-", "")[:16]
        self._data_source_id = ids.uuid("data source")

    def get(self, warehouse_id: str) -> Json:
        if warehouse_id != self.default_id:
            raise NotFound(f"SQL warehouse {warehouse_id} does not exist.")
        return {
            "id": warehouse_id,
            "name": "Starter Warehouse",
            "state": "RUNNING",
            "cluster_size": "2X-Small",
            "warehouse_type": "PRO",
            "creator_name": ADMIN,
            "auto_stop_mins": 10,
            "min_num_clusters": 1,
            "max_num_clusters": 1,
            "num_clusters": 1,
            "enable_photon": True,
            "enable_serverless_compute": True,
            "spot_instance_policy": "COST_OPTIMIZED",
            "health": {"status": "HEALTHY"},
        }

    def all(self) -> list[Json]:
        return [self.get(self.default_id)]

    def data_sources(self) -> list[Json]:
        return [{"id": self._data_source_id, "warehouse_id": each["id"], "name": each["name"]} for each in self.all()]


def connection_settings(url: str, warehouse_id: str) -> dict[str, str]:
    """What `databricks.sql.connect` needs beside a token."""
    return {
        "server_hostname": url.partition("://")[2] + HOSTNAME_SUFFIX,
        "http_path": f"/sql/1.0/warehouses/{warehouse_id}",
    }
