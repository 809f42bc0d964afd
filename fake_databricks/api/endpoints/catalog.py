"""These routes serve Unity Catalog's metastore, catalogs, schemas, tables, volumes and functions."""

from operator import attrgetter

from fake_databricks.api.http.paging import paged
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.errors import NotFound
from fake_databricks.core.json_objects import Json, omit, required, without_empty
from fake_databricks.core.paging import page_size
from fake_databricks.services.catalog.securables import Securable, SecurableKind
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("catalog", "/api/2.1/unity-catalog")

_MAX_PAGE = 1000
_OBJECTS = "<any(catalogs, schemas, tables, volumes, functions):plural>"
_KINDS_BY_PLURAL: dict[str, SecurableKind] = {
    "catalogs": "catalog",
    "schemas": "schema",
    "tables": "table",
    "volumes": "volume",
    "functions": "function",
}


@api.serves("GET current-metastore-assignment")
def assignment(workspace: Workspace, arguments: Json) -> Json:
    return {
        "metastore_id": workspace.metastore.root.id,
        "workspace_id": workspace.id,
        "default_catalog_name": workspace.default_catalog,
    }


@api.serves("GET metastore_summary")
def summary(workspace: Workspace, arguments: Json) -> Json:
    return workspace.metastore.summary()


@api.serves("POST catalogs", "catalogs.create")
def create_catalog(workspace: Workspace, arguments: Json) -> Json:
    return workspace.metastore.describe(workspace.metastore.create_catalog(arguments))


@api.serves("POST schemas", "schemas.create")
def create_schema(workspace: Workspace, arguments: Json) -> Json:
    return workspace.metastore.describe(workspace.metastore.create_schema(arguments))


@api.serves("POST volumes", "volumes.create")
def create_volume(workspace: Workspace, arguments: Json) -> Json:
    return workspace.metastore.describe(workspace.metastore.create_volume(arguments))


# The kinds take the same arguments, so the fullest kind's shape serves them all.
@api.serves(f"GET {_OBJECTS}", "tables.list")
def list_objects(workspace: Workspace, arguments: Json, plural: str) -> Json:
    kind = _KINDS_BY_PLURAL[plural]
    children = workspace.metastore.visible(_listed_parent(workspace, arguments, kind), kind)
    size = len(children)
    if "max_results" in arguments:
        size = page_size(arguments, "max_results", _MAX_PAGE, _MAX_PAGE)
    listed, token = paged(children, attrgetter("name"), arguments, size)

    omitted_fields = [field for field in ("columns", "properties") if arguments.get(f"omit_{field}")]
    entries = []
    for securable in listed:
        entries.append(omit(workspace.metastore.describe(securable), *omitted_fields))
    return without_empty(**{plural: entries}, next_page_token=token)


def _listed_parent(workspace: Workspace, arguments: Json, kind: SecurableKind) -> Securable:
    if kind == "catalog":
        return workspace.metastore.root
    if kind == "schema":
        return workspace.metastore.find("catalog", required(arguments, "catalog_name"))
    return workspace.metastore.schema_of(arguments)


@api.serves(f"GET {_OBJECTS}/<name>")
def get_object(workspace: Workspace, arguments: Json, plural: str, name: str) -> Json:
    securable = workspace.metastore.find(_KINDS_BY_PLURAL[plural], name)
    workspace.metastore.access.require_visible(securable)
    return workspace.metastore.describe(securable)


@api.serves(f"PATCH {_OBJECTS}/<name>", "catalogs.update")
def update_object(workspace: Workspace, arguments: Json, plural: str, name: str) -> Json:
    securable = workspace.metastore.find(_KINDS_BY_PLURAL[plural], name)
    return workspace.metastore.describe(workspace.metastore.update(securable, arguments))


@api.serves(f"DELETE {_OBJECTS}/<name>", "catalogs.delete")
def delete_object(workspace: Workspace, arguments: Json, plural: str, name: str) -> None:
    securable = workspace.metastore.find(_KINDS_BY_PLURAL[plural], name)
    workspace.metastore.drop(securable, force=arguments.get("force", False))


@api.serves("GET tables/<name>/exists")
def table_exists(workspace: Workspace, arguments: Json, name: str) -> Json:
    try:
        workspace.metastore.find("table", name)
    except NotFound:
        return {"table_exists": False}
    return {"table_exists": True}
