"""This module has the data sources for the current user, a catalog, the current metastore and a SQL warehouse."""

import re

from tofu_harness.provider.builtin.client import UNITY_CATALOG, Client
from tofu_harness.provider.builtin.errors import ProviderError
from tofu_harness.provider.builtin.resource import DataSource
from tofu_harness.provider.builtin.resource_data import ResourceData

_NOT_ALPHANUMERIC = re.compile(r"\W", re.ASCII)


class CurrentUserDataSource(DataSource):
    """This data source describes the caller."""

    name = "databricks_current_user"

    def read(self, client: Client, data: ResourceData) -> None:
        user = client.call("GET", "2.0/preview/scim/v2/Me")
        user_name = user["userName"]
        name_without_domain = user_name.partition("@")[0]
        data.update(
            id=user["id"],
            user_name=user_name,
            home=f"/Users/{user_name}",
            repos=f"/Repos/{user_name}",
            acl_principal_id=f"users/{user_name}",
            external_id=user.get("externalId", ""),
            alphanumeric=_NOT_ALPHANUMERIC.sub("_", name_without_domain).lower(),
            workspace_url=client.url,
        )


class CatalogDataSource(DataSource):
    """This data source looks a catalog up by its name."""

    name = "databricks_catalog"

    def read(self, client: Client, data: ResourceData) -> None:
        catalog = client.call("GET", f"{UNITY_CATALOG}/catalogs/{data['name']}")
        data.store_reply({"name": data["name"], "catalog_info": catalog})
        data["id"] = catalog["name"]


class CurrentMetastoreDataSource(DataSource):
    """This data source describes the workspace's metastore."""

    name = "databricks_current_metastore"

    def read(self, client: Client, data: ResourceData) -> None:
        summary = client.call("GET", f"{UNITY_CATALOG}/metastore_summary")
        data.store_reply({"metastore_info": summary})
        data["id"] = summary["metastore_id"]


class SqlWarehouseDataSource(DataSource):
    """This data source looks a SQL warehouse up by its name or its id."""

    name = "databricks_sql_warehouse"

    def read(self, client: Client, data: ResourceData) -> None:
        if not data["id"] and not data["name"]:
            raise ProviderError("either 'id' or 'name' should be provided")
        for source in client.call("GET", "2.0/preview/sql/data_sources"):
            if source["name"] == data["name"] or source["warehouse_id"] == data["id"]:
                warehouse = client.call("GET", f"2.0/sql/warehouses/{source['warehouse_id']}")
                data.store_reply(warehouse | {"data_source_id": source["id"]})
                data["id"] = source["warehouse_id"]
                return
        if data["name"]:
            raise ProviderError(f"can't find SQL warehouse with the name '{data['name']}'")
        raise ProviderError(f"can't find SQL warehouse with the ID '{data['id']}'")
