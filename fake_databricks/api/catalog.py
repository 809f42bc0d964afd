"""The Unity Catalog API."""

from collections.abc import Callable
from operator import attrgetter, itemgetter

from fake_databricks.api.service import Service
from fake_databricks.catalog import grants
from fake_databricks.catalog.securables import Securable
from fake_databricks.errors import InvalidParameter, NotFound
from fake_databricks.paging import page, page_size
from fake_databricks.shapes import Json, present, required
from fake_databricks.workspace import Workspace

api = Service("catalog", "/api/2.1/unity-catalog")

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
    found, token = page(children, attrgetter("name"), arguments.get("page_token"), size)
    omitted = [name for name in ("columns", "properties") if arguments.get(f"omit_{name}")]
    entries = [{key: value for key, value in each.describe().items() if key not in omitted} for each in found]
    return present(**{kinds: entries}, next_page_token=token)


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
    found, token = page(entries, itemgetter("principal"), arguments.get("page_token"), size)
    return present(privilege_assignments=found, next_page_token=token)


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
    return {} if arguments.get("omit_permissions_in_response") else present(privilege_assignments=grants.direct(target))
