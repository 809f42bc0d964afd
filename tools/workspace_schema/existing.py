"""This module has the schema of `existing`. An entry's schema names what identifies it, and allows any other field."""

from collections.abc import Collection

from fake_databricks.core.json_objects import Json
from fake_databricks.existing.documents import RESOURCES
from fake_databricks.existing.loading import SERVICES
from fake_databricks.existing.securables import KINDS
from fake_databricks.existing.workspace_objects import OBJECT_TYPES
from fake_databricks.resources.registry import resource_of
from fake_databricks.services.catalog.kinds import CREDENTIAL_KINDS, SecurableKind, kinds_in_full_name
from fake_databricks.services.files.notebooks import COMMENT_MARKS
from workspace_schema.values import (
    ANY_MAPPING,
    FLAG,
    TEXT,
    TEXTS,
    choice,
    closed_mapping,
    described,
    integer,
    list_of,
    needing,
    reference,
)

JOB_PROPERTIES = {
    "job_id": described(integer(least=1), "The id of the job."),
    "settings": described(ANY_MAPPING, "The job's settings, in the fields of the Jobs API."),
}
_ID = reference("id")
_NAME = reference("name")


def existing() -> Json:
    services = {service: _declared(resource_name) for service, resource_name in RESOURCES.items()}
    services |= {service: _securables(kind) for service, (kind, _) in KINDS.items()}
    return closed_mapping(SERVICES, services | _principals() | _hosts() | _paths() | _access() | _others())


def _entries(description: str, properties: Json, *needs: Collection[str]) -> Json:
    """An entry must have all the fields of at least one of `needs`."""
    entry = ANY_MAPPING | {"properties": properties}
    if needs:
        entry |= needing(*needs)
    return described(list_of(entry), description)


def _declared(resource_name: str) -> Json:
    resource = resource_of(resource_name)
    properties = {resource.id.field: _NAME if resource.id.field == "name" else _ID}
    if resource.name_field:
        properties[resource.name_field] = described(TEXT, "Its path.") if resource.name_field == "path" else _NAME
    if resource_name == "pipelines":
        properties["pipeline_id"] = _ID
        properties["spec"] = described(ANY_MAPPING, "Its settings, which may hold its id and its name.")
    description = f"{resource.title} entries, in the API's fields."
    return _entries(description, properties, *([field] for field in properties))


def _securables(kind: SecurableKind) -> Json:
    *containers, _ = kinds_in_full_name(kind, "")
    name_parts = {f"{container}_name": described(TEXT, f"The {container} that it is in.") for container in containers}
    name_parts["name"] = _NAME
    others = {}
    if kind == "external_location":
        others["url"] = described(TEXT, "Its path in cloud storage.")
    elif kind in CREDENTIAL_KINDS:
        others["id"] = _ID
    properties = name_parts | {"full_name": described(TEXT, "Its whole name, with dots between the parts.")} | others
    description = f"The {kind.replace('_', ' ')}s of Unity Catalog, in the API's fields."
    return _entries(description, properties, [*name_parts], ["full_name"], *([field] for field in others))


def _principals() -> Json:
    def entries(description: str, name_field: str, name_field_in_python: str, *other_names: str) -> Json:
        properties = {
            "id": _ID,
            name_field: described(TEXT, "The name that grants and permissions know it by."),
            name_field_in_python: described(TEXT, f"Another spelling of {name_field}."),
        }
        properties |= dict.fromkeys(other_names, _NAME)
        return _entries(description, properties, *([name] for name in properties if name != "id"))

    in_a_workspace = {
        "users": entries("Users, in SCIM's fields.", "userName", "user_name"),
        "service_principals": entries(
            "Service principals, in SCIM's fields.", "applicationId", "application_id", "displayName", "display_name"
        ),
        "groups": entries("Groups, in SCIM's fields.", "displayName", "display_name"),
    }
    in_the_account = {
        f"account.{service}": schema | {"description": "Principals of the account that are in no workspace."}
        for service, schema in in_a_workspace.items()
    }
    return in_a_workspace | in_the_account


def _hosts() -> Json:
    workspace = {
        "workspace_id": described(integer(least=1), "Its id."),
        "workspace_name": _NAME,
        "existing": {"$ref": "#/properties/existing"},
    }
    metastore = {
        "metastore_id": _ID,
        "name": _NAME,
        "region": described(TEXT, "Its region."),
        "workspace_ids": described(list_of(integer(least=1)), "The workspaces that are assigned to it."),
    }
    return {
        "account.workspaces": _entries("Further workspaces.", workspace, ["workspace_id"], ["workspace_name"]),
        "account.metastores": _entries("Further metastores.", metastore, ["metastore_id"], ["name"], ["region"]),
    }


def _paths() -> Json:
    is_folder = described(FLAG, "Whether it is a folder.")
    in_the_workspace = {
        "path": described(TEXT, "Its path, such as /Shared/etl/load."),
        "object_type": described(choice(OBJECT_TYPES), "What it is, which by default follows from its path."),
        "language": described(choice(COMMENT_MARKS), "A notebook's language."),
        "object_id": described(integer(least=1), "Its id."),
    }
    in_a_volume = {
        "path": described(TEXT, "Its path, such as /Volumes/catalog/schema/volume/a.whl."),
        "is_directory": is_folder,
    }
    in_dbfs = {"path": described(TEXT, "Its path, such as /FileStore/a.jar."), "is_dir": is_folder}
    return {
        "workspace": _entries("Empty notebooks, files and folders in the workspace.", in_the_workspace, ["path"]),
        "files": _entries("Empty files and folders in volumes.", in_a_volume, ["path"]),
        "dbfs": _entries("Empty files and folders in DBFS.", in_dbfs, ["path"]),
    }


def _access() -> Json:
    assignment = {
        "principal": described(TEXT, "Who holds the privileges."),
        "privileges": described(TEXTS, "The privileges, such as USE_CATALOG."),
    }
    grants = {
        "securable_type": described(TEXT, "The kind of object, such as catalog."),
        "full_name": described(TEXT, "The object's whole name, which the metastore does not need."),
        "privilege_assignments": _entries("What each principal is granted.", assignment, ["principal"]),
    }
    permissions = {
        "object_id": described(TEXT, "The object's type and id, such as /jobs/7."),
        "path": described(TEXT, "The path of a notebook or a folder, in place of an id."),
        "access_control_list": described(list_of(ANY_MAPPING), "Each principal with its permission level."),
    }
    rule_set = {
        "name": _NAME,
        "grant_rules": described(list_of(ANY_MAPPING), "Each role with the principals that have it."),
    }
    return {
        "grants": _entries("The grants on objects of Unity Catalog.", grants, ["securable_type"]),
        "permissions": _entries("The permissions on workspace objects.", permissions, ["object_id"], ["path"]),
        "account.access_control": _entries("Rule sets, which say who has a role on a principal.", rule_set, ["name"]),
    }


def _others() -> Json:
    secret = {
        "name": described(TEXT, "The name of a scope."),
        "scope": described(TEXT, "The scope that the secret or the ACL entry is in."),
        "key": described(TEXT, "The secret's key."),
        "principal": described(TEXT, "Whom the ACL entry is for."),
        "permission": described(TEXT, "What the ACL entry allows, such as READ."),
    }
    no_value = described({"type": "null"}, "Leave this out, since a workspace file holds no secret's value.")
    secret |= dict.fromkeys(("string_value", "bytes_value", "value"), no_value)
    misplaced = dict.fromkeys(("name", "tasks"), described({"type": "null"}, "This belongs under settings."))
    destination = {"id": _ID, "display_name": _NAME}
    data_source = {"id": _ID, "name": _NAME, "warehouse_id": described(TEXT, "The id of its warehouse.")}
    tag_policy = {"tag_key": described(TEXT, "The key of the tag that it governs.")}
    runtime = {"key": described(TEXT, "Its version, such as 15.4.x-scala2.12.")}
    return {
        "secrets": _entries("Secret scopes, secrets and the entries of their ACLs.", secret, ["scope"], ["name"]),
        "jobs": _entries("Jobs, which need no tasks.", JOB_PROPERTIES | misplaced),
        "notification_destinations": _entries(
            "Destinations, to which nothing is sent.", destination, ["id"], ["display_name"]
        ),
        "data_sources": _entries("Warehouses, by their ids as legacy data sources.", data_source, ["id"], ["name"]),
        "tag_policies": _entries("The policies of governed tags.", tag_policy, ["tag_key"]),
        "node_types": _entries("Node types beyond those that the fake knows.", {"node_type_id": _ID}, ["node_type_id"]),
        "spark_versions": _entries("Runtimes beyond those that the fake knows.", runtime, ["key"]),
    }
