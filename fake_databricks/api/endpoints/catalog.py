"""The Unity Catalog API."""

from collections.abc import Callable
from operator import attrgetter, itemgetter

from flask import request

from fake_databricks.api.http.paging import paged
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.errors import InvalidParameter, NotFound
from fake_databricks.core.json_objects import Json, pick, required, without_empty
from fake_databricks.core.paging import page_size
from fake_databricks.services.catalog import external, grants
from fake_databricks.services.catalog.securables import Securable
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("catalog", "/api/2.1/unity-catalog")
BLUEPRINTS = [api]

_PAGE = 1000
_OBJECTS = "<any(catalogs, schemas, tables, volumes, functions):kinds>"
_SMALLEST_GRANT_PAGE = 150


@api.serves("GET current-metastore-assignment")
def assignment(workspace: Workspace, arguments: Json) -> Json:
    return workspace.metastore.assignment()


@api.serves("GET metastore_summary")
def summary(workspace: Workspace, arguments: Json) -> Json:
    return workspace.metastore.summary()


@api.serves("POST catalogs", "catalogs.create")
def create_catalog(workspace: Workspace, arguments: Json) -> Json:
    return workspace.metastore.create_catalog(arguments).describe()


@api.serves("POST schemas", "schemas.create")
def create_schema(workspace: Workspace, arguments: Json) -> Json:
    return workspace.metastore.create_schema(arguments).describe()


@api.serves("POST volumes", "volumes.create")
def create_volume(workspace: Workspace, arguments: Json) -> Json:
    return workspace.metastore.create_volume(arguments).describe()


# The kinds take the same arguments, so the fullest kind's shape serves them all.
@api.serves(f"GET {_OBJECTS}", "tables.list")
def list_objects(workspace: Workspace, arguments: Json, kinds: str) -> Json:
    metastore = workspace.metastore
    parent = metastore.root
    if kinds != "catalogs":
        parent = (
            metastore.find("catalog", required(arguments, "catalog_name"))
            if kinds == "schemas"
            else metastore.schema_of(arguments)
        )
    children = metastore.visible(parent, kinds[:-1])
    size = page_size(arguments, "max_results", _PAGE, _PAGE) if "max_results" in arguments else len(children)
    found, token = paged(children, attrgetter("name"), arguments, size)
    omitted = [name for name in ("columns", "properties") if arguments.get(f"omit_{name}")]
    entries = [{key: value for key, value in each.describe().items() if key not in omitted} for each in found]
    return without_empty(**{kinds: entries}, next_page_token=token)


@api.serves(f"GET {_OBJECTS}/<name>")
def get_object(workspace: Workspace, arguments: Json, kinds: str, name: str) -> Json:
    found = workspace.metastore.find(kinds[:-1], name)
    workspace.metastore.access.require_visible(found)
    return found.describe()


@api.serves(f"PATCH {_OBJECTS}/<name>", "catalogs.update")
def update_object(workspace: Workspace, arguments: Json, kinds: str, name: str) -> Json:
    return workspace.metastore.update(workspace.metastore.find(kinds[:-1], name), arguments).describe()


@api.serves(f"DELETE {_OBJECTS}/<name>", "catalogs.delete")
def delete_object(workspace: Workspace, arguments: Json, kinds: str, name: str) -> None:
    workspace.metastore.drop(workspace.metastore.find(kinds[:-1], name), force=arguments.get("force", False))


@api.serves("GET tables/<name>/exists")
def table_exists(workspace: Workspace, arguments: Json, name: str) -> Json:
    try:
        return {"table_exists": bool(workspace.metastore.find("table", name))}
    except NotFound:
        return {"table_exists": False}


def _assignments(read: Callable[[Securable, str | None], list[Json]], target: Securable, arguments: Json) -> Json:
    entries = read(target, arguments.get("principal"))
    size = page_size(arguments, "max_results", _PAGE, _PAGE) if "max_results" in arguments else max(len(entries), _PAGE)
    if size < _SMALLEST_GRANT_PAGE:
        raise InvalidParameter(f"max_results must be 0, or at least {_SMALLEST_GRANT_PAGE}.")
    found, token = paged(entries, itemgetter("principal"), arguments, size)
    return without_empty(privilege_assignments=found, next_page_token=token)


@api.serves("GET <any(permissions, 'effective-permissions'):view>/<kind>/<name>", "grants.get")
def get_grants(workspace: Workspace, arguments: Json, view: str, kind: str, name: str) -> Json:
    read = grants.direct if view == "permissions" else grants.effective
    target = grants.securable(workspace.metastore, kind, name)
    workspace.metastore.access.require_visible(target)
    return _assignments(read, target, arguments)


@api.serves("PATCH permissions/<kind>/<name>", "grants.update")
def change_grants(workspace: Workspace, arguments: Json, kind: str, name: str) -> Json:
    target = grants.securable(workspace.metastore, kind, name)
    grants.change(workspace.metastore, target, arguments.get("changes", []))
    return (
        {}
        if arguments.get("omit_permissions_in_response")
        else without_empty(privilege_assignments=grants.direct(target))
    )


def _serve_external(path: str, kind: str, list_key: str, service: str) -> None:
    def find(workspace: Workspace, name: str) -> Securable:
        workspace.metastore.access.require_visible(found := workspace.metastore.find(kind, name))
        return found

    @api.serves(f"POST {path}", f"{service}.create", endpoint=f"create_{kind}")
    def create(workspace: Workspace, arguments: Json) -> Json:
        return external.create(workspace.metastore, kind, arguments).describe()

    @api.serves(f"GET {path}", endpoint=f"list_{kind}s")
    def listing(workspace: Workspace, arguments: Json) -> Json:
        metastore = workspace.metastore
        found = (each for each in metastore.root.descendants() if each.kind == kind and metastore.access.sees(each))
        within = pick(arguments, "catalog_name", "schema_name").items()
        return without_empty(**{list_key: [each for each in map(Securable.describe, found) if within <= each.items()]})

    @api.serves(f"GET {path}/<name>", endpoint=f"get_{kind}")
    def get(workspace: Workspace, arguments: Json, name: str) -> Json:
        return find(workspace, name).describe()

    @api.serves(f"PATCH {path}/<name>", f"{service}.update", endpoint=f"update_{kind}")
    def update(workspace: Workspace, arguments: Json, name: str) -> Json:
        return external.update(workspace.metastore, find(workspace, name), arguments).describe()

    @api.serves(f"DELETE {path}/<name>", "catalogs.delete", endpoint=f"delete_{kind}")
    def delete(workspace: Workspace, arguments: Json, name: str) -> None:
        if not arguments.get("force"):
            external.check_unused(workspace.metastore, find(workspace, name))
        workspace.metastore.drop(find(workspace, name))


_serve_external("storage-credentials", "storage_credential", "storage_credentials", "storage_credentials")
_serve_external("external-locations", "external_location", "external_locations", "external_locations")
_serve_external("connections", "connection", "connections", "connections")
_serve_external("models", "model", "registered_models", "registered_models")


@api.serves(
    "GET,PATCH bindings/<any(catalog, storage_credential, external_location):kind>/<name>",
    "workspace_bindings.update_bindings",
)
def bindings(workspace: Workspace, arguments: Json, kind: str, name: str) -> Json:
    target = workspace.metastore.find(kind, name)
    if request.method == "PATCH":
        external.change_bindings(workspace.metastore, target, arguments)
    return without_empty(bindings=external.bindings(target))


@api.serves("GET,PATCH workspace-bindings/catalogs/<name>", "workspace_bindings.update")
def catalog_bindings(workspace: Workspace, arguments: Json, name: str) -> Json:
    """The older form, which the provider uses before it deletes an isolated catalog."""
    target = workspace.metastore.find("catalog", name)
    if request.method == "PATCH":
        changes = {
            change: [{"workspace_id": each} for each in arguments.get(field, ())]
            for change, field in (("add", "assign_workspaces"), ("remove", "unassign_workspaces"))
        }
        external.change_bindings(workspace.metastore, target, changes)
    return without_empty(workspaces=sorted(target.bindings))
