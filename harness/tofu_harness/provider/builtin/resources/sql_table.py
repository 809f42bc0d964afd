"""databricks_sql_table: it writes through SQL, and reads through Unity Catalog."""

import json
from typing import ClassVar

from fake_databricks.core.json_objects import Json
from tofu_harness.provider.builtin.client import UC, Client
from tofu_harness.provider.builtin.errors import ProviderError, Unsupported
from tofu_harness.provider.builtin.planner import Planned
from tofu_harness.provider.builtin.resource import Data, Resource
from tofu_harness.provider.builtin.resources import table_statements
from tofu_harness.provider.builtin.resources.securables import same_name, same_or_unset_folder
from tofu_harness.provider.builtin.schema import Rules
from tofu_harness.provider.builtin.values import from_api, stored

_TYPE_ALIASES = {
    "integer": "int",
    "long": "bigint",
    "real": "float",
    "short": "smallint",
    "byte": "tinyint",
} | dict.fromkeys(("decimal", "dec", "numeric"), "decimal(10,0)")
_OPTION_PREFIXES = ("option.", "spark.sql.dataSourceOptions.")


def _same_type(old: str, new: str | None) -> bool:
    """Spaces count, so `map<string, int>` is not what the service reads back."""
    first, second = (text.replace("`", "").lower() for text in (old, new or ""))
    return _TYPE_ALIASES.get(first, first) == _TYPE_ALIASES.get(second, second)


def _identity(column: Json) -> str:
    explicit = json.loads(column["type_json"])["metadata"].get("delta.identity.allowExplicitInsert")
    return "" if explicit is None else "default" if explicit else "always"


def _check_columns(old: list[Json], new: list[Json]) -> None:
    if len(old) == len(new):
        for before, after in zip(old, new, strict=True):
            if not _same_type(before["type"], after["type"]):
                raise ProviderError("changing the 'type' of an existing column is not supported")
            if before["identity"] != after["identity"]:
                raise ProviderError("changing the 'identity' type of an existing column is not supported")
        return
    by_name = {column["name"]: column for column in new}
    for before in old:
        after = by_name.get(before["name"], before)
        if not _same_type(before["type"], after["type"]) or any(
            before[key] != after[key] for key in ("nullable", "comment")
        ):
            raise ProviderError(
                "detected changes in both number of columns and existing column field values, "
                "please do not change number of columns and update column values at the same time"
            )


class SqlTable(Resource):
    name = "databricks_sql_table"
    rules: ClassVar[Rules] = {
        "name catalog_name schema_name": {"same": same_name},
        "catalog_name schema_name table_type data_source_format partitions storage_credential_name options": {
            "replaces": True
        },
        "data_source_format": {"same": lambda old, new: not new or same_name(old, new)},
        "storage_location": {"same": same_or_unset_folder},
        "view_definition": {"same": lambda old, new: old.strip() == (new or "").strip()},
        "partitions cluster_keys": {"conflicts": ("partitions", "cluster_keys")},
        "column": {"computed": True, "api_name": "columns"},
        "column.type": {"same": _same_type, "api_name": "type_text"},
        "column.nullable": {"default": True},
        "effective_properties": {"api_name": "properties"},
        "properties storage_credential_name": {"local": True},
        "cluster_id": {"refused": True},
    }

    def adjust(self, client: Client, planned: Planned) -> None:
        values = planned.values
        if not values["warehouse_id"]:
            raise Unsupported(f"{self.name} without a warehouse_id")
        known = stored(self.root, values)
        if planned.changes("column") and not planned.creating:
            _check_columns(planned.prior["column"], known["column"])
        effective = dict(known["effective_properties"] or {})
        wanted = dict(known["properties"] or {})
        for option, value in (known["options"] or {}).items():
            keys = [prefix + option for prefix in _OPTION_PREFIXES]
            wanted[next((key for key in keys if key in effective), keys[-1])] = value
        if not wanted.items() <= effective.items():
            values["effective_properties"] = effective | wanted
        if values["table_type"] == "VIEW" and not planned.creating and planned.changes("comment"):
            planned.replace.append(("comment",))

    def _execute(self, client: Client, data: Data, statement: str) -> None:
        if not data["warehouse_id"]:
            raise Unsupported("running SQL without a warehouse_id, which an imported table has only after an apply")
        request = {
            "statement": statement,
            "warehouse_id": data["warehouse_id"],
            "wait_timeout": "50s",
            "on_wait_timeout": "CANCEL",
        }
        if (state := client.call("POST", "2.0/sql/statements", request)["status"]["state"]) != "SUCCEEDED":
            raise ProviderError(f"statement failed to execute: {state}")

    def _set_owner(self, client: Client, data: Data) -> None:
        client.call("PATCH", f"{UC}/tables/{_full_name(data)}", {"owner": data["owner"]})

    def _fetch(self, client: Client, data: Data) -> Json:
        table: Json = client.call("GET", f"{UC}/tables/{data['id']}")
        table["columns"] = columns = [column | {"identity": _identity(column)} for column in table.get("columns", ())]
        partitions = sorted(
            (column["partition_index"], column["name"]) for column in columns if "partition_index" in column
        )
        return table | {"partitions": [name for _, name in partitions]}

    def create(self, client: Client, data: Data) -> None:
        self._execute(client, data, table_statements.create(data))
        if data["owner"]:
            self._set_owner(client, data)
        data["id"] = _full_name(data)

    def read(self, client: Client, data: Data) -> None:
        table = self._fetch(client, data)
        data.absorb(table)
        data["partitions"] = table["partitions"]

    def update(self, client: Client, data: Data) -> None:
        table = self._fetch(client, data)
        current = {name: from_api(node, table.get(node.api_name or name)) for name, node in self.root.children.items()}
        for statement in table_statements.update(current, data):
            self._execute(client, data, statement)
        if "owner" in data.changed:
            self._set_owner(client, data)

    def delete(self, client: Client, data: Data) -> None:
        self._execute(client, data, table_statements.drop(data))


def _full_name(data: Data) -> str:
    return f"{data['catalog_name']}.{data['schema_name']}.{data['name']}"
