"""The data sources current_user, catalog, current_metastore and sql_warehouse."""

import re

from tofu_harness.provider.builtin.client import UC, Client
from tofu_harness.provider.builtin.errors import ProviderError
from tofu_harness.provider.builtin.resource import Data, DataSource


class CurrentUser(DataSource):
    name = "databricks_current_user"

    def read(self, client: Client, data: Data) -> None:
        me = client.call("GET", "2.0/preview/scim/v2/Me")
        user = me["userName"]
        data.update(
            id=me["id"],
            user_name=user,
            home=f"/Users/{user}",
            repos=f"/Repos/{user}",
            acl_principal_id=f"users/{user}",
            external_id=me.get("externalId", ""),
            alphanumeric=re.sub(r"(?a)\W", "_", user.partition("@")[0]).lower(),
            workspace_url=client.url,
        )


class Catalog(DataSource):
    name = "databricks_catalog"

    def read(self, client: Client, data: Data) -> None:
        catalog = client.call("GET", f"{UC}/catalogs/{data['name']}")
        data.absorb({"name": data["name"], "catalog_info": catalog})
        data["id"] = catalog["name"]


class CurrentMetastore(DataSource):
    name = "databricks_current_metastore"

    def read(self, client: Client, data: Data) -> None:
        summary = client.call("GET", f"{UC}/metastore_summary")
        data.absorb({"metastore_info": summary})
        data["id"] = summary["metastore_id"]


class SqlWarehouse(DataSource):
    name = "databricks_sql_warehouse"

    def read(self, client: Client, data: Data) -> None:
        if not data["id"] and not data["name"]:
            raise ProviderError("either 'id' or 'name' should be provided")
        for source in client.call("GET", "2.0/preview/sql/data_sources"):
            if source["name"] == data["name"] or source["warehouse_id"] == data["id"]:
                data.absorb(
                    client.call("GET", f"2.0/sql/warehouses/{source['warehouse_id']}")
                    | {"data_source_id": source["id"]}
                )
                data["id"] = source["warehouse_id"]
                return
        raise ProviderError(
            "can't find SQL warehouse with the " + (f"name '{data['name']}'" if data["name"] else f"ID '{data['id']}'")
        )
