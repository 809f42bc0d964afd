"""databricks_catalog, databricks_schema and databricks_volume."""

from typing import ClassVar

from fake_databricks.core.json_objects import Json
from tofu_harness.provider.builtin.client import UC, Client
from tofu_harness.provider.builtin.errors import ProviderError, Unsupported
from tofu_harness.provider.builtin.planner import Planned
from tofu_harness.provider.builtin.resource import Data, Resource
from tofu_harness.provider.builtin.schema import Rules
from tofu_harness.provider.builtin.values import UNKNOWN


def same_name(old: str, new: str | None) -> bool:
    return old.lower() == (new or "").lower()


def same_folder(old: str, new: str | None) -> bool:
    return f"{old}/" == new or old == f"{new}/"


def same_or_unset_folder(old: str, new: str | None) -> bool:
    return same_folder(old, new) or bool(old and not new)


def check_metastore(client: Client, metastore_id: str | None) -> None:
    if metastore_id and metastore_id != (
        assigned := client.call("GET", f"{UC}/current-metastore-assignment")["metastore_id"]
    ):
        raise ProviderError(
            f"metastore_id must be empty or equal to the metastore id assigned to the workspace: {assigned}"
        )


_CONTAINER_RULES: Rules = {
    "force_destroy": {"default": False, "local": True},
    "storage_root": {"replaces": True, "same": same_folder},
    "enable_predictive_optimization": {"choices": ("DISABLE", "ENABLE", "INHERIT")},
}


class _Securable(Resource):
    collection: ClassVar[str]
    created_with: ClassVar[tuple[str, ...]]
    updated_with: ClassVar[tuple[str, ...]]
    only_by_update: ClassVar[tuple[str, ...]]

    def _patch(self, client: Client, data: Data, changes: Json) -> None:
        data["id"] = client.call("PATCH", f"{UC}/{self.collection}/{data['id']}", changes)["full_name"]

    def created(self, client: Client, full_name: str) -> None:
        """Runs before the new object is in the state."""

    def changes(self, data: Data) -> Json:
        cleared = {"comment": ""} if "comment" in data.changed else {}
        return cleared | data.request(*self.updated_with)

    def create(self, client: Client, data: Data) -> None:
        check_metastore(client, data.get("metastore_id"))
        full_name = client.call("POST", f"{UC}/{self.collection}", data.request(*self.created_with))["full_name"]
        self.created(client, full_name)
        data["id"] = full_name
        if data.request(*self.only_by_update):
            self._patch(client, data, data.request(*self.updated_with, "owner"))

    def read(self, client: Client, data: Data) -> None:
        data.absorb(client.call("GET", f"{UC}/{self.collection}/{data['id']}"))

    def update(self, client: Client, data: Data) -> None:
        check_metastore(client, data.get("metastore_id"))
        if "owner" in data.changed:
            self._patch(client, data, {"owner": data["owner"]})
        try:
            if data.changed - {"owner"} and data.changed != {"force_destroy"}:
                self._patch(client, data, self.changes(data))
        except ProviderError:
            if "owner" in data.changed:
                self._patch(client, data, {"owner": data.prior["owner"]})
            raise

    def delete(self, client: Client, data: Data) -> None:
        check_metastore(client, data.get("metastore_id"))
        client.call(
            "DELETE", f"{UC}/{self.collection}/{data['id']}", **({"force": "true"} if data.get("force_destroy") else {})
        )


class Catalog(_Securable):
    name = "databricks_catalog"
    collection = "catalogs"
    created_with = ("name", "comment", "properties", "options", "storage_root", "custom_max_retention_hours")
    updated_with = (
        "comment",
        "properties",
        "isolation_mode",
        "enable_predictive_optimization",
        "custom_max_retention_hours",
    )
    only_by_update = ("owner", "isolation_mode", "enable_predictive_optimization")
    rules: ClassVar[Rules] = {
        **_CONTAINER_RULES,
        "name": {"same": same_name, "always_sent": True},
        "effective_predictive_optimization_flag provisioning_info": {"computed": True, "refused": True},
        "connection_name provider_name share_name options managed_encryption_settings": {"refused": True},
    }

    def adjust(self, client: Client, planned: Planned) -> None:
        if planned.values["isolation_mode"] not in (None, UNKNOWN, "OPEN"):
            raise Unsupported(f"{self.name}.isolation_mode other than OPEN")

    def created(self, client: Client, full_name: str) -> None:
        client.call("DELETE", f"{UC}/schemas/{full_name}.default")


class Schema(_Securable):
    name = "databricks_schema"
    collection = "schemas"
    created_with = ("name", "catalog_name", "comment", "properties", "storage_root")
    updated_with = ("comment", "properties", "enable_predictive_optimization")
    only_by_update = ("owner", "enable_predictive_optimization")
    rules: ClassVar[Rules] = {**_CONTAINER_RULES, "name catalog_name": {"replaces": True, "same": same_name}}


class Volume(_Securable):
    name = "databricks_volume"
    collection = "volumes"
    created_with = ("name", "catalog_name", "schema_name", "volume_type", "storage_location", "comment")
    updated_with = ("comment",)
    only_by_update = ("owner",)
    rules: ClassVar[Rules] = {
        "name catalog_name schema_name": {"same": same_name},
        "catalog_name schema_name volume_type storage_location": {"replaces": True},
        "storage_location": {"same": same_or_unset_folder},
        "volume_type": {"choices": ("MANAGED", "EXTERNAL")},
    }

    def changes(self, data: Data) -> Json:
        renamed = {"new_name": data["name"]} if data["id"].rpartition(".")[2] != data["name"] else {}
        return super().changes(data) | renamed

    def read(self, client: Client, data: Data) -> None:
        reply = client.call("GET", f"{UC}/volumes/{data['id']}")
        data.absorb(reply | {"volume_path": "/Volumes/" + reply["full_name"].replace(".", "/")})
