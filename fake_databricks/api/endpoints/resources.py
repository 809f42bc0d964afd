"""The routes of the plain services, from a table."""

from collections.abc import Callable
from typing import NamedTuple

from fake_databricks.api.http.paging import paged
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.errors import NotFound
from fake_databricks.core.json_objects import Json, pick, required, without_empty
from fake_databricks.core.paging import page_size
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("collections", "/api/2.0")
BLUEPRINTS = [api]

_PAGE = 100


class Routes(NamedTuple):
    word: str
    path: str
    list_key: str
    shape: str
    update: str = "PATCH {}"
    """A method, and a path in which `{}` is the document's."""
    by_verb: bool = False
    """It has `/create`, `/get`, `/edit`, `/delete` and `/list` instead of a path for each document."""
    envelope: str | None = None
    update_shape: str | None = None


_TABLE = (
    Routes("cluster-policies", "policies/clusters", "policies", "cluster_policies.edit", by_verb=True),
    Routes("instance-pools", "instance-pools", "instance_pools", "instance_pools.create", by_verb=True),
    Routes("sql/warehouses", "sql/warehouses", "warehouses", "warehouses.create", "POST {}/edit"),
    Routes("global-init-scripts", "global-init-scripts", "scripts", "global_init_scripts.create"),
    Routes("queries", "sql/queries", "results", "queries.create", envelope="query", update_shape="queries.update"),
    Routes("alerts", "sql/alerts", "results", "alerts.create", envelope="alert", update_shape="alerts.update"),
    Routes("dashboards", "lakeview/dashboards", "dashboards", "dashboards.Dashboard"),
    Routes("repos", "repos", "repos", "repos.create", update_shape="repos.update"),
)
_PREPARED: dict[str, Callable[[Workspace, Json], Json]] = {
    "repos": lambda workspace, repo: (
        {"path": f"/Repos/{workspace.identity.caller}/{required(repo, 'url').rpartition('/')[2].removesuffix('.git')}"}
        | repo
    ),
}


def _register(routes: Routes) -> None:
    def body(arguments: Json) -> Json:
        return dict(required(arguments, routes.envelope)) if routes.envelope else arguments

    def id_of(workspace: Workspace, arguments: Json, document_id: str | None) -> str:
        return document_id or str(required(arguments, workspace.services[routes.word].kind.id_field))

    def create(workspace: Workspace, arguments: Json) -> Json:
        document = _PREPARED.get(routes.word, lambda _, document: document)(workspace, body(arguments))
        if parent := document.get("parent_path"):
            workspace.files.find(parent)
        return workspace.services[routes.word].create(document)

    def get(workspace: Workspace, arguments: Json, document_id: str | None = None) -> Json:
        return workspace.services[routes.word].get(id_of(workspace, arguments, document_id))

    def update(workspace: Workspace, arguments: Json, document_id: str | None = None) -> Json:
        collection, document_id = workspace.services[routes.word], id_of(workspace, arguments, document_id)
        if routes.update.startswith("PATCH") and not routes.by_verb:
            return collection.merge(
                document_id, body(arguments), required(arguments, "update_mask") if routes.envelope else None
            )
        return collection.replace(document_id, arguments)

    def delete(workspace: Workspace, arguments: Json, document_id: str | None = None) -> None:
        workspace.services[routes.word].delete(id_of(workspace, arguments, document_id))

    def listing(workspace: Workspace, arguments: Json) -> Json:
        collection = workspace.services[routes.word]
        found, token = collection.all(), None
        if "page_size" in arguments and not routes.by_verb:
            found, token = paged(
                found,
                lambda each: str(each[collection.kind.id_field]),
                arguments,
                page_size(arguments, "page_size", _PAGE, _PAGE),
            )
        return without_empty(**{routes.list_key: found}, next_page_token=token)

    path, one = routes.path, f"{routes.path}/<document_id>"
    rest = (f"POST {path}", f"GET {one}", routes.update.format(one), f"DELETE {one}", f"GET {path}")
    verbs = (f"POST {path}/create", f"GET {path}/get", f"POST {path}/edit", f"POST {path}/delete", f"GET {path}/list")
    shapes = (routes.shape, None, routes.update_shape or routes.shape, None, "queries.list")
    views: tuple[Callable[..., object], ...] = (create, get, update, delete, listing)
    for route, shape, view in zip(verbs if routes.by_verb else rest, shapes, views, strict=True):
        api.serves(route, shape, endpoint=f"{view.__name__}_{routes.word}")(view)


for _routes in _TABLE:
    _register(_routes)


@api.serves("GET policy-families")
def policy_families(workspace: Workspace, arguments: Json) -> None:
    """The workspace has none."""


@api.serves("POST sql/warehouses/<warehouse_id>/<any(start, stop):action>")
def switch_warehouse(workspace: Workspace, arguments: Json, warehouse_id: str, action: str) -> None:
    workspace.services["sql/warehouses"].get(warehouse_id)["state"] = "RUNNING" if action == "start" else "STOPPED"


@api.serves("POST lakeview/dashboards/<dashboard_id>/published", "lakeview.publish")
def publish(workspace: Workspace, arguments: Json, dashboard_id: str) -> Json:
    dashboard = pick(workspace.services["dashboards"].get(dashboard_id), "display_name", "warehouse_id")
    published = workspace.published_dashboards[dashboard_id] = dashboard | pick(
        arguments, "embed_credentials", "warehouse_id"
    )
    return published


@api.serves("GET lakeview/dashboards/<dashboard_id>/published")
def get_published(workspace: Workspace, arguments: Json, dashboard_id: str) -> Json:
    if dashboard_id not in workspace.published_dashboards:
        raise NotFound(f"Dashboard {dashboard_id} is not published")
    return workspace.published_dashboards[dashboard_id]


@api.serves("GET workspace-conf", "workspace_conf.get_status")
def get_conf(workspace: Workspace, arguments: Json) -> Json:
    return {key: workspace.conf.get(key) for key in required(arguments, "keys").split(",")}


@api.serves("PATCH workspace-conf")
def set_conf(workspace: Workspace, arguments: Json) -> None:
    workspace.conf |= {key: str(value) for key, value in arguments.items()}
