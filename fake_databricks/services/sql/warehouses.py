"""This module holds what SQL warehouses have beyond their settings. They all run on the one engine."""

from fake_databricks.core.errors import NotFound
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json
from fake_databricks.core.state import State
from fake_databricks.resources.collection import Collection

_STARTER = {
    "name": "Starter Warehouse",
    "cluster_size": "2X-Small",
    "warehouse_type": "PRO",
    "auto_stop_mins": 10,
    "enable_photon": True,
    "enable_serverless_compute": True,
    "spot_instance_policy": "COST_OPTIMIZED",
}
_ID_LENGTH = 16
HOSTNAME_SUFFIX = "/sql-host"
"""The SQL connector adds `:443` to its host name. After a path, that lands in the path and leaves our port alone."""


class Warehouses:
    """This service makes the starter warehouse, starts warehouses on demand and lists them as data sources."""

    def __init__(self, state: State, warehouses: Collection, ids: Ids) -> None:
        self._warehouses = warehouses
        self._ids = ids
        self._built_in_ids = state.table("built-in warehouses", str, str)
        self._given_data_source_ids = state.table("existing data sources", str, str)
        """By the id of its warehouse. Any other data source's id follows from that of its warehouse."""
        state.once("starter warehouse", self._create_starter)

    def _create_starter(self) -> None:
        warehouse_id = self._ids.uuid("warehouse").replace("-", "")[:_ID_LENGTH]
        self._built_in_ids["starter"] = warehouse_id
        self._warehouses.create(_STARTER, warehouse_id)

    @property
    def default_id(self) -> str:
        """This is the id of the warehouse that the workspace started with, even if that is deleted."""
        return self._built_in_ids["starter"]

    def use(self, warehouse_id: str) -> None:
        """Starts the warehouse if it is stopped, as any statement does."""
        self._warehouses.set_fields(warehouse_id, state="RUNNING")

    def data_sources(self) -> list[Json]:
        return [
            {"id": self.data_source_id(each["id"]), "warehouse_id": each["id"], "name": each["name"]}
            for each in self._warehouses.all()
        ]

    def data_source_id(self, warehouse_id: str) -> str:
        return self._given_data_source_ids.get(warehouse_id) or str(self._ids.derived("data source", warehouse_id))

    def adopt_data_source(self, data_source_id: str, warehouse_id: str) -> None:
        """Gives a warehouse the data source that it has on Databricks."""
        self._given_data_source_ids[warehouse_id] = data_source_id

    def warehouse_id_of(self, data_source_id: str) -> str:
        for warehouse_id in self._warehouses.ids():
            if self.data_source_id(warehouse_id) == data_source_id:
                return warehouse_id
        raise NotFound(f"Data source {data_source_id} does not exist.")


def connection_settings(url: str, warehouse_id: str) -> dict[str, str]:
    """Returns what `databricks.sql.connect` needs beside a token."""
    return {
        "server_hostname": url.partition("://")[2] + HOSTNAME_SUFFIX,
        "http_path": f"/sql/1.0/warehouses/{warehouse_id}",
    }
