"""This module has the resource for a table or a view. It writes through SQL, and reads through Unity Catalog."""

import json
from collections.abc import Iterator
from typing import Literal

from fake_databricks.core.json_objects import Json
from tofu_harness.module.configuration import Declaration
from tofu_harness.provider.builtin.client import UNITY_CATALOG, Client
from tofu_harness.provider.builtin.errors import ProviderError, Unsupported
from tofu_harness.provider.builtin.planner import DraftPlan
from tofu_harness.provider.builtin.resource import ManagedResource
from tofu_harness.provider.builtin.resource_data import ResourceData
from tofu_harness.provider.builtin.resources import table_statements
from tofu_harness.provider.builtin.resources.comparisons import (
    same_ignoring_case,
    same_or_unset_folder,
    same_when_trimmed,
)
from tofu_harness.provider.builtin.schema import SchemaRule
from tofu_harness.provider.builtin.values import as_stored, from_api

_TYPE_ALIASES = {
    "integer": "int",
    "long": "bigint",
    "real": "float",
    "short": "smallint",
    "byte": "tinyint",
    "decimal": "decimal(10,0)",
    "dec": "decimal(10,0)",
    "numeric": "decimal(10,0)",
}


def _normalized_type(type_text: str | None) -> str:
    lowered = (type_text or "").replace("`", "").lower()
    return _TYPE_ALIASES.get(lowered, lowered)


def _same_type(old: str, new: str | None) -> bool:
    """Spaces count, so `map<string, int>` differs from the `map<string,int>` that the service reads back."""
    return _normalized_type(old) == _normalized_type(new)


def _same_or_unset_format(old: str, new: str | None) -> bool:
    return not new or same_ignoring_case(old, new)


class SqlTableResource(ManagedResource):
    """This resource manages a table or a view, by running statements on a SQL warehouse."""

    name = "databricks_sql_table"
    rules = (
        SchemaRule("name", "catalog_name", "schema_name", is_same=same_ignoring_case),
        SchemaRule(
            "catalog_name",
            "schema_name",
            "table_type",
            "data_source_format",
            "partitions",
            "storage_credential_name",
            "options",
            forces_replacement=True,
        ),
        SchemaRule("data_source_format", is_same=_same_or_unset_format),
        SchemaRule("storage_location", is_same=same_or_unset_folder),
        SchemaRule("view_definition", is_same=same_when_trimmed),
        SchemaRule("partitions", "cluster_keys", conflicts_with=("partitions", "cluster_keys")),
        SchemaRule("column", computed=True, api_name="columns"),
        SchemaRule("column.type", is_same=_same_type, api_name="type_text"),
        SchemaRule("column.nullable", default=True),
        SchemaRule("effective_properties", api_name="properties"),
        SchemaRule("properties", "storage_credential_name", local_only=True),
        SchemaRule("cluster_id", unsupported=True),
    )

    def unsupported_in(self, declaration: Declaration) -> Iterator[str]:
        if not declaration.value("warehouse_id"):
            yield " without a warehouse_id"

    def amend_plan(self, client: Client, draft: DraftPlan) -> None:
        if not draft.values["warehouse_id"]:
            raise Unsupported(f"{self.name} without a warehouse_id")
        known_values = as_stored(self.root, draft.values)
        if not draft.is_create and draft.changes("column"):
            _check_column_changes(draft.prior["column"], known_values["column"])

        effective = known_values["effective_properties"] or {}
        with_configured = effective | _configured_properties(known_values, effective)
        if with_configured != effective:
            draft.values["effective_properties"] = with_configured

        if not draft.is_create and draft.values["table_type"] == "VIEW" and draft.changes("comment"):
            draft.replace_paths.append(("comment",))

    def create(self, client: Client, data: ResourceData) -> None:
        _execute(client, data, table_statements.create(data))
        if data["owner"]:
            _set_owner(client, data)
        data["id"] = _full_name(data)

    def read(self, client: Client, data: ResourceData) -> None:
        table = _fetch_table(client, data["id"])
        data.store_reply(table)
        # Unlike other empty lists in a reply, this one is stored too.
        data["partitions"] = table["partitions"]

    def update(self, client: Client, data: ResourceData) -> None:
        """Compare with the table as it is now, and not with the prior state."""
        current = from_api(self.root, _fetch_table(client, data["id"]))
        for statement in table_statements.update(current, data):
            _execute(client, data, statement)
        if "owner" in data.changed:
            _set_owner(client, data)

    def delete(self, client: Client, data: ResourceData) -> None:
        _execute(client, data, table_statements.drop(data))


def _check_column_changes(old_columns: list[Json], new_columns: list[Json]) -> None:
    """Refuse what the official provider cannot alter. It pairs columns by position if their number stays."""
    if len(old_columns) == len(new_columns):
        _check_columns_by_position(old_columns, new_columns)
    else:
        _check_columns_by_name(old_columns, new_columns)


def _check_columns_by_position(old_columns: list[Json], new_columns: list[Json]) -> None:
    for old, new in zip(old_columns, new_columns, strict=True):
        if not _same_type(old["type"], new["type"]):
            raise ProviderError("changing the 'type' of an existing column is not supported")
        if old["identity"] != new["identity"]:
            raise ProviderError("changing the 'identity' type of an existing column is not supported")


def _check_columns_by_name(old_columns: list[Json], new_columns: list[Json]) -> None:
    new_by_name = {column["name"]: column for column in new_columns}
    for old in old_columns:
        new = new_by_name.get(old["name"])
        if new is None:
            continue
        is_unchanged = (
            _same_type(old["type"], new["type"])
            and old["nullable"] == new["nullable"]
            and old["comment"] == new["comment"]
        )
        if not is_unchanged:
            raise ProviderError(
                "detected changes in both number of columns and existing column field values, "
                "please do not change number of columns and update column values at the same time"
            )


def _configured_properties(table: Json, effective: dict[str, str]) -> dict[str, str]:
    """Return the properties that the table should have. The service keeps an option as a property with a prefix."""
    properties = dict(table["properties"] or {})
    for option, value in (table["options"] or {}).items():
        if f"option.{option}" in effective:
            properties[f"option.{option}"] = value
        else:
            properties[f"spark.sql.dataSourceOptions.{option}"] = value
    return properties


def _full_name(data: ResourceData) -> str:
    return f"{data['catalog_name']}.{data['schema_name']}.{data['name']}"


def _execute(client: Client, data: ResourceData, statement: str) -> None:
    if not data["warehouse_id"]:
        raise Unsupported("running SQL without a warehouse_id, which an imported table has only after an apply")
    request = {
        "statement": statement,
        "warehouse_id": data["warehouse_id"],
        "wait_timeout": "50s",
        "on_wait_timeout": "CANCEL",
    }
    state = client.call("POST", "2.0/sql/statements", request)["status"]["state"]
    if state != "SUCCEEDED":
        raise ProviderError(f"statement failed to execute: {state}")


def _set_owner(client: Client, data: ResourceData) -> None:
    client.call("PATCH", f"{UNITY_CATALOG}/tables/{_full_name(data)}", {"owner": data["owner"]})


def _fetch_table(client: Client, full_name: str) -> Json:
    """Fetch a table, and add the two attributes that the API gives only indirectly: `identity` and `partitions`."""
    table: Json = client.call("GET", f"{UNITY_CATALOG}/tables/{full_name}")
    columns = [column | {"identity": _identity(column)} for column in table.get("columns", ())]
    partition_columns = [column for column in columns if "partition_index" in column]
    partition_columns.sort(key=lambda column: column["partition_index"])
    return table | {"columns": columns, "partitions": [column["name"] for column in partition_columns]}


def _identity(column: Json) -> Literal["", "default", "always"]:
    metadata = json.loads(column["type_json"])["metadata"]
    allows_explicit_insert = metadata.get("delta.identity.allowExplicitInsert")
    if allows_explicit_insert is None:
        return ""
    return "default" if allows_explicit_insert else "always"
