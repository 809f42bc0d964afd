"""This module loads the existing objects of declared resources, such as clusters."""

import posixpath
from dataclasses import replace
from hashlib import md5
from typing import TYPE_CHECKING

from fake_databricks.core.documents import Field
from fake_databricks.core.json_objects import Json, omit, pick, without_empty
from fake_databricks.core.names import path_parts
from fake_databricks.core.typed_entries import document_of, refuse_misspelt_keys
from fake_databricks.existing.entries import as_creator, make_folders
from fake_databricks.resources.collection import Collection
from fake_databricks.resources.declaration import Resource, Scope
from fake_databricks.resources.field_rules import is_json_object
from fake_databricks.resources.registry import resource_of
from fake_databricks.resources.schema import operations_of, schema_of
from fake_databricks.services.files.links import Link

if TYPE_CHECKING:
    from fake_databricks.workspace import Workspace

_NAMED_AS_IN_THE_SDK = (
    "clusters",
    "instance_profiles",
    "pipelines",
    "repos",
    "queries",
    "alerts",
    "alerts_v2",
    "apps",
    "experiments",
    "model_registry",
    "serving_endpoints",
    "vector_search_endpoints",
    "ip_access_lists",
    "account.credentials",
    "account.storage",
    "account.networks",
    "account.private_access",
    "account.vpc_endpoints",
    "account.encryption_keys",
    "account.network_connectivity",
    "account.budget_policy",
    "account.network_policies",
)
RESOURCES = {
    "cluster_policies": "cluster-policies",
    "instance_pools": "instance-pools",
    "global_init_scripts": "global-init-scripts",
    "warehouses": "sql/warehouses",
    "lakeview": "dashboards",
    **{name: name for name in _NAMED_AS_IN_THE_SDK},
}
"""The name of each resource, by the SDK's name for its service."""
_ADDRESSES = ("odbc_params", "jdbc_url")
"""These would lead a client to the real workspace."""
_SETTLED_STATES = {
    "clusters": {"PENDING": "RUNNING", "RESTARTING": "RUNNING", "RESIZING": "RUNNING", "TERMINATING": "TERMINATED"},
    "sql/warehouses": {"STARTING": "RUNNING", "STOPPING": "STOPPED"},
}
"""Nothing would move an object on from a state that it was only passing through."""
_DEFAULT_NETWORK_POLICY = "default-policy"
"""Every account has it, though it has no document until it is changed."""
_CREATOR_FIELDS = ("creator_user_name", "creator_name", "creator")


def add(name: str, workspace: "Workspace", entry: Field) -> None:
    resource = resource_of(name)
    reading = operations_of(resource)[resource.methods.get or resource.methods.list or ""]
    flat_entry = _spec_of(entry) if name == "pipelines" else entry
    document = omit(document_of(flat_entry, reading, schema_of(resource).model), *_ADDRESSES)
    if name in _SETTLED_STATES and "state" in document:
        document["state"] = _SETTLED_STATES[name].get(document["state"], document["state"])
    if not document.get(resource.id.field) and not document.get(resource.name_field):
        entry[resource.id.field].fail("is required")

    if document == {"network_policy_id": _DEFAULT_NETWORK_POLICY}:
        return
    if name == "experiments" and not document.get("experiment_id"):
        document["experiment_id"] = str(workspace.ids.number("experiment", document["name"]))

    collection = _collection(workspace, name)
    if name == "cluster-policies":  # The listed policy is the workspace's own copy of a default one.
        _check_definition(entry)
        for namesake in collection.namesakes(document):
            collection.delete(collection.id_of(namesake))
    if name == "sql/warehouses":  # The fake's own must stay, and must not be found by the listed one's name.
        own_id = workspace.warehouses.default_id
        if document.get("id") == own_id:  # The entry was read from another fake.
            collection.set_fields(own_id, **document)
            return
        if collection.get(own_id)["name"] == document.get("name"):
            collection.set_fields(own_id, name=f"{document['name']} of the fake")
    creator = next((entry[field].value for field in _CREATOR_FIELDS if entry[field]), None)
    with as_creator(workspace, creator):
        document_id = collection.id_of(collection.adopt(_what_every_one_has(resource, document) | document))
    if name == "cluster-policies" and document.get("is_default") and not creator:
        collection.set_fields(document_id, creator_user_name=None)  # Having no creator marks it as Databricks' own.
    if name == "repos" and (path := document.get("path")):
        make_folders(workspace, posixpath.dirname(path))
        workspace.files.link(path, Link(name, document_id, "REPO"), is_folder=True, object_id=int(document_id))


def holds(name: str, workspace: "Workspace", entry: Field) -> bool:
    collection = _collection(workspace, name)
    resource = collection.resource
    flat_entry = _spec_of(entry) if name == "pipelines" else entry
    if flat_entry[resource.id.field] or not flat_entry[resource.name_field]:
        document_id = flat_entry[resource.id.field].text()
        if name == "account.network_policies" and document_id == _DEFAULT_NETWORK_POLICY:
            return True
        return document_id in collection
    spellings = [flat_entry[resource.name_field].text()]
    if name in ("repos", "experiments") and spellings[0].startswith("/"):
        path = "/".join(path_parts(spellings[0]))
        spellings += [f"/{path}", f"/Workspace/{path}"]
    return any(collection.namesakes({resource.name_field: text}) for text in spellings)


def add_data_source(workspace: "Workspace", entry: Field) -> None:
    """A data source is a warehouse under an older id. The warehouse comes with it, unless that is there."""
    refuse_misspelt_keys(entry, ("warehouse_id",))
    if holds_data_source(workspace, entry):
        return
    warehouses = _collection(workspace, "sql/warehouses")
    name = entry["name"].text(f"data source {entry['id'].text('')}")
    warehouse_id = entry["warehouse_id"].text("")
    if warehouse_id not in warehouses and (warehouse_id or not warehouses.namesakes({"name": name})):
        add("sql/warehouses", workspace, replace(entry, value=without_empty(id=warehouse_id or None, name=name)))
    if entry["id"]:
        warehouse_id = warehouse_id or warehouses.id_of(warehouses.namesakes({"name": name})[0])
        workspace.warehouses.adopt_data_source(entry["id"].text(), warehouse_id)


def holds_data_source(workspace: "Workspace", entry: Field) -> bool:
    if entry["name"] and not entry["id"]:
        return holds("sql/warehouses", workspace, entry)
    data_source_id = entry["id"].text()
    return any(each["id"] == data_source_id for each in workspace.warehouses.data_sources())


def _collection(workspace: "Workspace", name: str) -> Collection:
    is_the_accounts = resource_of(name).scope is Scope.ACCOUNT
    return workspace.account.services[name] if is_the_accounts else workspace.services[name]


def _spec_of(pipeline: Field) -> Field:
    """A pipeline's `get` has its settings under `spec`, and its id as `pipeline_id`."""
    if not pipeline["spec"] and not pipeline["pipeline_id"]:
        return pipeline
    beside = {key: pipeline[key].value for key in ("name", "run_as", "parameters") if pipeline[key]}
    spec = beside | {key: field.value for key, field in pipeline["spec"].items()}
    return replace(pipeline, value=spec | {"id": (pipeline["pipeline_id"] or pipeline["spec"]["id"]).value})


def _check_definition(policy: Field) -> None:
    """A definition that cannot be read would limit nothing."""
    for field in (policy["definition"], policy["policy_family_definition_overrides"]):
        if field.value in (None, ""):
            continue
        if not isinstance(field.value, str) or not is_json_object(field.value):
            field.fail("must be the text of a JSON object")


def _what_every_one_has(resource: Resource, document: Json) -> Json:
    """The services count on these fields. An entry that lacks one gets the example's, and its id as its name."""
    assert resource.example
    required = (*resource.required, *operations_of(resource)[resource.methods.create or ""].required)
    fields = pick(resource.example.document, *required)
    if resource.name_field and resource.id.field in document and resource.name_field != "path":
        fields[resource.name_field] = str(document[resource.id.field])
    if resource.permissions and resource.permissions.id_field:
        fields[resource.permissions.id_field] = md5(str(document).encode(), usedforsecurity=False).hexdigest()
    return fields | (resource.on_create.done if resource.on_create else {})
