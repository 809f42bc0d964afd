"""This module says which objects of the fake's inventory a resource stands for, so that a destroy can be checked."""

from collections.abc import Iterator

from fake_databricks.core.declared import declared
from fake_databricks.core.json_objects import Json
from fake_databricks.core.names import path_parts
from tofu_harness.tofu.state import Resource

InventoryItem = tuple[str, str]
"""An item is an object's kind and its name, as `Workspace.inventory` gives them."""

# Each table maps a resource's type, without `databricks_`, to its kind in the inventory.
_NAMED_BY_FULL_NAME = {
    "catalog": "catalog",
    "external_location": "external_location",
    "provider": "provider",
    "recipient": "recipient",
    "registered_model": "model",
    "schema": "schema",
    "share": "share",
    "secret_scope": "secret scope",
    "sql_table": "table",
    "storage_credential": "storage_credential",
    "table": "table",
    "volume": "volume",
}
_NAMED_BY_PATH = {"directory": "directory", "notebook": "notebook", "workspace_file": "file"}
_NAMED_BY_ID = {
    "dbfs_file": "dbfs file",
    "group": "principal",
    "access_control_rule_set": "rule set",
    "group_instance_profile": "role",
    "group_member": "group member",
    "group_role": "role",
    "job": "job",
    "metastore": "metastore",
    "metastore_assignment": "metastore assignment",
    "mws_permission_assignment": "workspace assignment",
    "notification_destination": "notification destination",
    "obo_token": "token",
    "service_principal_role": "role",
    "service_principal_secret": "service principal secret",
    "token": "token",
    "user_instance_profile": "role",
    "user_role": "role",
    "service_principal": "principal",
    "user": "principal",
}
_PRINCIPALS_OF_IAM_V2 = {"group_v2": "group_id", "service_principal_v2": "service_principal_id", "user_v2": "user_id"}
"""The attribute that holds the principal's id, by what follows `account_iam_` or `workspace_iam_` in a type."""
_ENTITLEMENTS = (
    "allow_cluster_create",
    "allow_instance_pool_create",
    "databricks_sql_access",
    "workspace_access",
    "workspace_consume",
)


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
            yield "secret", f"{values['scope']}/{values['key']}".lower()
        case "secret_acl":
            yield "secret acl", f"{values['scope'].lower()}/{values['principal']}"
        case "metastore_data_access":
            yield "storage_credential", values["name"].lower()
        case "permission_assignment":
            for provider_config in values.get("provider_config") or ():
                yield "workspace assignment", f"{provider_config['workspace_id']}|{values['id']}"
        case "entitlements":
            _, _, principal_id = values["id"].partition("/")
            for attribute in _ENTITLEMENTS:
                if values.get(attribute):
                    yield "entitlement", f"{principal_id}|{attribute.replace('_', '-')}"
        case "permissions":
            yield from _permissions(values)
        case "library":
            yield "library", f"{values['cluster_id']} {_library_name(values)}"
        case "workspace_conf":
            for key in values.get("custom_config") or ():
                yield "workspace conf", key
        case name if name.endswith("mount"):
            yield "mount", f"/mnt/{values['id']}"
        case "sql_permissions":
            for assignment in values.get("privilege_assignments") or ():
                yield "legacy grant", f"{values['id'].lower()} to {assignment['principal']}"
        case name if id_attribute := _PRINCIPALS_OF_IAM_V2.get(name.partition("_iam_")[2]):
            yield "principal", values[id_attribute]
        case "account_iam_direct_group_member_v2" | "workspace_iam_direct_group_member_v2":
            yield "group member", f"{values['group_id']}|{values['principal_id']}"
        case "account_iam_workspace_assignment_v2" | "workspace_iam_workspace_assignment_v2":
            yield "workspace assignment", f"{values['workspace_id']}|{values['principal_id']}"
        case "tag_policy":
            yield "tag policy", values["tag_key"]
        case "connection":
            yield "connection", values["name"].lower()
        case "credential":
            yield f"{values['purpose'].lower()}_credential", values["name"].lower()
        case "external_metadata":
            yield "external_metadata", values["name"].lower()
        case "secret_uc":
            yield "secret", values["full_name"]
        case "system_schema" if not values.get("auto_enabled"):
            yield "schema", values["full_name"]
        case "artifact_allowlist":
            yield "artifact allowlist", f"{values['metastore_id']} {values['artifact_type']}"
        case "workspace_binding" | "catalog_workspace_binding":
            name = values.get("securable_name") or values["catalog_name"]
            yield "workspace binding", f"{name.lower()} to {values['workspace_id']}"
        case "data_classification_catalog_config":
            yield "classification config", values["parent"].removeprefix("catalogs/").lower()
        case "policy_info":
            yield "access policy", f"{values['on_securable_fullname'].lower()} {values['name']}"
        case "file":
            _, catalog, schema, volume, *rest = values["path"].strip("/").split("/")
            yield "volume file", "/".join(["/Volumes", catalog.lower(), schema.lower(), volume.lower(), *rest])
        case "entity_tag_assignment":
            yield "tag", f"{values['entity_name'].lower()} {values['tag_key']}"
        case "grant" | "grants":
            securable = values["id"].split("/")[1].lower()
            # `databricks_grants` has a block for each principal, and `databricks_grant` is for one.
            for grant in values.get("grant") or [values]:
                yield "grant", f"{securable} to {grant['principal']}"


def _permissions(values: Json) -> Iterator[InventoryItem]:
    """The provider's destroy leaves a pipeline's permissions as they are. Any user who manages may be the caller."""
    if values["object_type"] == "pipelines":
        return
    _, _, object_id = values["id"].rpartition("/")
    for entry in values["access_control"]:
        principal = entry.get("group_name")
        if not principal and entry.get("permission_level") not in ("CAN_MANAGE", "IS_OWNER"):
            principal = entry.get("user_name") or entry.get("service_principal_name")
        if principal:
            yield "permission", f"{values['object_type']} {object_id} to {principal.lower()}"


def _library_name(values: Json) -> str:
    names = [values.get(field) for field in ("jar", "whl", "egg", "requirements")]
    for field in ("pypi", "maven", "cran"):
        names += [block.get("package") or block.get("coordinates") for block in values.get(field) or ()]
    return next(filter(None, names), "")
