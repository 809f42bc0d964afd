"""What one statement runs in: the catalog, the rows, and the defaults for short names."""

from collections.abc import Mapping
from typing import NamedTuple

from fake_databricks.catalog.metastore import INFORMATION_SCHEMA, Metastore
from fake_databricks.catalog.securables import Column, Securable
from fake_databricks.errors import NotServed
from fake_databricks.shapes import Json
from fake_databricks.sql.errors import SqlError, backticked
from fake_databricks.sql.storage import Storage


class Result(NamedTuple):
    columns: list[Column]
    rows: list[list[str | None]]


class Session(NamedTuple):
    metastore: Metastore
    storage: Storage
    catalog: str
    schema: str
    parameters: Mapping[str, Json]

    def qualify(self, name: list[str]) -> list[str]:
        if len(name) > 3:
            raise SqlError("REQUIRES_SINGLE_PART_NAMESPACE", f"{backticked(*name)} has more than three parts.")
        return [part.lower() for part in [self.catalog, self.schema][: 3 - len(name)] + name]

    def schema_of(self, name: list[str]) -> Securable:
        catalog_name, schema_name, _ = self.qualify(name)
        if not (catalog := self.metastore.root.children.get(("catalog", catalog_name))):
            raise SqlError("NO_SUCH_CATALOG_EXCEPTION", f"Catalog '{catalog_name}' was not found.")
        if not (schema := catalog.children.get(("schema", schema_name))):
            raise SqlError("SCHEMA_NOT_FOUND", f"The schema {backticked(catalog_name, schema_name)} cannot be found.")
        return schema

    def lookup(self, name: list[str]) -> Securable | None:
        names = self.qualify(name)
        if names[1] == INFORMATION_SCHEMA:
            raise NotServed("the views of information_schema")
        found: Securable | None = self.metastore.root
        for key in zip(("catalog", "schema", "table"), names, strict=True):
            found = found.children.get(key) if found else None
        return found

    def table(self, name: list[str]) -> Securable:
        if not (table := self.lookup(name)):
            raise SqlError("TABLE_OR_VIEW_NOT_FOUND", f"The table or view {backticked(*name)} cannot be found.")
        return table
