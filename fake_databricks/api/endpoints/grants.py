"""These routes serve the grants on Unity Catalog objects."""

from operator import itemgetter

from fake_databricks.api.http.paging import paged
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.core.paging import page_size
from fake_databricks.services.catalog import grants
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("grants", "/api/2.1/unity-catalog")

_MAX_PAGE = 1000
_MIN_PAGE = 150


@api.serves("GET <any(permissions, 'effective-permissions'):view>/<kind>/<name>", "grants.get")
def get_grants(workspace: Workspace, arguments: Json, view: str, kind: str, name: str) -> Json:
    securable = grants.securable(workspace.metastore, kind, name)
    workspace.metastore.access.require_visible(securable)
    if view == "permissions":
        assignments = grants.direct(securable, arguments.get("principal"))
    else:
        assignments = grants.effective(workspace.metastore, securable, arguments.get("principal"))

    size = max(len(assignments), _MAX_PAGE)
    if "max_results" in arguments:
        size = page_size(arguments, "max_results", _MAX_PAGE, _MAX_PAGE)
    if size < _MIN_PAGE:
        raise InvalidParameter(f"max_results must be 0, or at least {_MIN_PAGE}.")
    listed, token = paged(assignments, itemgetter("principal"), arguments, size)
    return without_empty(privilege_assignments=listed, next_page_token=token)


@api.serves("PATCH permissions/<kind>/<name>", "grants.update")
def change_grants(workspace: Workspace, arguments: Json, kind: str, name: str) -> Json:
    securable = grants.securable(workspace.metastore, kind, name)
    securable = grants.change(workspace.metastore, securable, arguments.get("changes", []))
    if arguments.get("omit_permissions_in_response"):
        return {}
    return without_empty(privilege_assignments=grants.direct(securable))
