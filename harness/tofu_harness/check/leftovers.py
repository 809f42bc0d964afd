"""This module says which objects of the fake's inventory a resource stands for, so that a destroy can be checked."""

from collections.abc import Iterator

from fake_databricks.core.declared import declared
from fake_databricks.core.names import path_parts
from tofu_harness.tofu.state import Resource

InventoryItem = tuple[str, str]
"""An item is an object's kind and its name, as `Workspace.inventory` gives them."""

# Each table maps a resource's type, without `databricks_`, to its kind in the inventory.
_NAMED_BY_FULL_NAME = {
    "catalog": "catalog",
    "external_location": "external_location",
    "registered_model": "model",
    "schema": "schema",
    "sql_table": "table",
    "storage_credential": "storage_credential",
    "volume": "volume",
}
_NAMED_BY_PATH = {"directory": "directory", "notebook": "notebook", "workspace_file": "file"}
_NAMED_BY_ID = {
    "dbfs_file": "dbfs file",
    "group": "principal",
    "job": "job",
    "secret_scope": "secret scope",
    "service_principal": "principal",
    "user": "principal",
}


def held_by(resource: Resource) -> Iterator[InventoryItem]:
    values = resource.values
    for entry in declared().values():
        if template := entry.terraform.get(resource.type):
            yield entry.inventory_kind, template.format_map(values)
    match resource.type.removeprefix("databricks_"):
        case name if name in _NAMED_BY_FULL_NAME:
            yield _NAMED_BY_FULL_NAME[name], values["id"].lower()
        case name if name in _NAMED_BY_PATH:
            yield _NAMED_BY_PATH[name], "/" + "/".join(path_parts(values["id"]))
        case name if name in _NAMED_BY_ID:
            yield _NAMED_BY_ID[name], values["id"]
        case "secret":
            yield "secret", f"{values['scope']}/{values['key']}"
        case "tag_policy":
            yield "tag policy", values["tag_key"]
        case "connection":
            yield "connection", values["name"].lower()
        case "entity_tag_assignment":
            yield "tag", f"{values['entity_name'].lower()} {values['tag_key']}"
        case "grant" | "grants":
            securable = values["id"].split("/")[1].lower()
            # `databricks_grants` has a block for each principal, and `databricks_grant` is for one.
            for grant in values.get("grant") or [values]:
                yield "grant", f"{securable} to {grant['principal']}"
