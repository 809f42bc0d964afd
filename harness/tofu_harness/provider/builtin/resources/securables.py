"""This module has the resources for Unity Catalog's catalogs, schemas and volumes."""

from collections.abc import Iterator
from typing import ClassVar

from fake_databricks.core.json_objects import Json
from tofu_harness.module.configuration import Declaration
from tofu_harness.provider.builtin.client import UNITY_CATALOG, Client
from tofu_harness.provider.builtin.errors import ProviderError, Unsupported
from tofu_harness.provider.builtin.planner import DraftPlan
from tofu_harness.provider.builtin.resource import ManagedResource
from tofu_harness.provider.builtin.resource_data import ResourceData
from tofu_harness.provider.builtin.resources.comparisons import same_folder, same_ignoring_case, same_or_unset_folder
from tofu_harness.provider.builtin.schema import SchemaRule
from tofu_harness.provider.builtin.values import UNKNOWN

_CATALOG_AND_SCHEMA_RULES = (
    SchemaRule("force_destroy", default=False, local_only=True),
    SchemaRule("storage_root", forces_replacement=True, is_same=same_folder),
    SchemaRule("enable_predictive_optimization", choices=("DISABLE", "ENABLE", "INHERIT")),
)


def check_metastore(client: Client, metastore_id: str | None) -> None:
    """Refuse a metastore other than the workspace's own."""
    if not metastore_id:
        return
    assigned_id = client.call("GET", f"{UNITY_CATALOG}/current-metastore-assignment")["metastore_id"]
    if metastore_id != assigned_id:
        raise ProviderError(
            f"metastore_id must be empty or equal to the metastore id assigned to the workspace: {assigned_id}"
        )


class _SecurableResource(ManagedResource):
    """This is the base of the three resources. The id of each is the object's full name."""

    collection: ClassVar[str]
    """The part of the API's path that names the type."""
    create_fields: ClassVar[tuple[str, ...]]
    update_fields: ClassVar[tuple[str, ...]]
    fields_set_after_create: ClassVar[tuple[str, ...]]
    """A create request cannot have these. If one is configured, an update follows the create."""

    def after_create(self, client: Client, full_name: str) -> None:
        """Finish a new object, before it is in the state."""

    def update_request(self, data: ResourceData) -> Json:
        request = data.as_request(*self.update_fields)
        if "comment" in data.changed:
            # An empty comment is sent too, since that is how one is removed.
            return {"comment": ""} | request
        return request

    def create(self, client: Client, data: ResourceData) -> None:
        check_metastore(client, data.get("metastore_id"))
        reply = client.call("POST", f"{UNITY_CATALOG}/{self.collection}", data.as_request(*self.create_fields))
        self.after_create(client, reply["full_name"])
        data["id"] = reply["full_name"]
        if data.as_request(*self.fields_set_after_create):
            self._patch(client, data, data.as_request(*self.update_fields, "owner"))

    def read(self, client: Client, data: ResourceData) -> None:
        data.store_reply(client.call("GET", self._path(data)))

    def update(self, client: Client, data: ResourceData) -> None:
        """Change the owner first, in a request of its own. If the other changes fail, give the old owner back."""
        check_metastore(client, data.get("metastore_id"))
        owner_changed = "owner" in data.changed
        if owner_changed:
            self._patch(client, data, {"owner": data["owner"]})
        if data.changed in (set(), {"owner"}, {"force_destroy"}):
            return
        try:
            self._patch(client, data, self.update_request(data))
        except ProviderError:
            if owner_changed:
                self._patch(client, data, {"owner": data.prior["owner"]})
            raise

    def delete(self, client: Client, data: ResourceData) -> None:
        check_metastore(client, data.get("metastore_id"))
        if data.get("force_destroy"):
            client.call("DELETE", self._path(data), force="true")
        else:
            client.call("DELETE", self._path(data))

    def _path(self, data: ResourceData) -> str:
        return f"{UNITY_CATALOG}/{self.collection}/{data['id']}"

    def _patch(self, client: Client, data: ResourceData, request: Json) -> None:
        """Send an update, and follow the object if that renames it."""
        data["id"] = client.call("PATCH", self._path(data), request)["full_name"]


class CatalogResource(_SecurableResource):
    """This resource manages a standard catalog that is open to every workspace."""

    name = "databricks_catalog"
    collection = "catalogs"
    create_fields = ("name", "comment", "properties", "options", "storage_root", "custom_max_retention_hours")
    update_fields = (
        "comment",
        "properties",
        "isolation_mode",
        "enable_predictive_optimization",
        "custom_max_retention_hours",
    )
    fields_set_after_create = ("owner", "isolation_mode", "enable_predictive_optimization")
    rules = (
        *_CATALOG_AND_SCHEMA_RULES,
        SchemaRule("name", is_same=same_ignoring_case, always_sent=True),
        SchemaRule("effective_predictive_optimization_flag", "provisioning_info", computed=True, unsupported=True),
        SchemaRule(
            "connection_name", "provider_name", "share_name", "options", "managed_encryption_settings", unsupported=True
        ),
    )

    def unsupported_in(self, declaration: Declaration) -> Iterator[str]:
        if declaration.value("isolation_mode") not in (None, "OPEN"):
            yield ".isolation_mode other than OPEN"

    def amend_plan(self, client: Client, draft: DraftPlan) -> None:
        if draft.values["isolation_mode"] not in (None, UNKNOWN, "OPEN"):
            raise Unsupported(f"{self.name}.isolation_mode other than OPEN")

    def after_create(self, client: Client, full_name: str) -> None:
        """Delete the schema `default`, which the service puts in every new catalog."""
        client.call("DELETE", f"{UNITY_CATALOG}/schemas/{full_name}.default")


class SchemaResource(_SecurableResource):
    """This resource manages a schema. A new name replaces it."""

    name = "databricks_schema"
    collection = "schemas"
    create_fields = ("name", "catalog_name", "comment", "properties", "storage_root")
    update_fields = ("comment", "properties", "enable_predictive_optimization")
    fields_set_after_create = ("owner", "enable_predictive_optimization")
    rules = (
        *_CATALOG_AND_SCHEMA_RULES,
        SchemaRule("name", "catalog_name", forces_replacement=True, is_same=same_ignoring_case),
    )


class VolumeResource(_SecurableResource):
    """This resource manages a volume. A new name renames it in place."""

    name = "databricks_volume"
    collection = "volumes"
    create_fields = ("name", "catalog_name", "schema_name", "volume_type", "storage_location", "comment")
    update_fields = ("comment",)
    fields_set_after_create = ("owner",)
    rules = (
        SchemaRule("name", "catalog_name", "schema_name", is_same=same_ignoring_case),
        SchemaRule("catalog_name", "schema_name", "volume_type", "storage_location", forces_replacement=True),
        SchemaRule("storage_location", is_same=same_or_unset_folder),
        SchemaRule("volume_type", choices=("MANAGED", "EXTERNAL")),
    )

    def update_request(self, data: ResourceData) -> Json:
        request = super().update_request(data)
        current_name = data["id"].rpartition(".")[2]
        if data["name"] != current_name:
            request["new_name"] = data["name"]
        return request

    def read(self, client: Client, data: ResourceData) -> None:
        volume = client.call("GET", self._path(data))
        volume_path = "/Volumes/" + volume["full_name"].replace(".", "/")
        data.store_reply(volume | {"volume_path": volume_path})
