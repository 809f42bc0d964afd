"""These routes serve the plain services, whose documents are only created, read, updated, deleted and listed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from fake_databricks.api.http.paging import paged
from fake_databricks.api.http.service import Operation, ServiceBlueprint
from fake_databricks.core.errors import NotFound
from fake_databricks.core.json_objects import Json, pick, required, without_empty
from fake_databricks.core.paging import page_size
from fake_databricks.resources.collection import Collection
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("resources", "/api/2.0")

_MAX_PAGE = 100

RouteStyle = Literal["rest", "rest_with_edit", "verbs"]
"""A `rest` service has a path for each document, and PATCH merges changes into it. With `rest_with_edit`, a POST to the
document's `/edit` replaces it instead. A `verbs` service has `/create`, `/get`, `/edit`, `/delete` and `/list`.
"""


@dataclass(frozen=True)
class _CollectionRoutes:
    """These are the five routes of one plain service."""

    collection_name: str
    """Its key in `workspace.services`."""
    path: str
    list_key: str
    create_shape: str
    update_shape: str | None = None
    """By default, the shape of a create."""
    style: RouteStyle = "rest"
    envelope: str | None = None
    """The request's field that holds the document, if the request is not the document itself."""
    add_defaults: Callable[[Workspace, Json], Json] | None = None

    def register(self) -> None:
        path = self.path
        update_shape = self.update_shape or self.create_shape
        list_shape = "queries.list"  # Every listing takes the same arguments.
        if self.style == "verbs":
            self._serve(f"POST {path}/create", self.create, self.create_shape)
            self._serve(f"GET {path}/get", self.get)
            self._serve(f"POST {path}/edit", self.replace, update_shape)
            self._serve(f"POST {path}/delete", self.delete)
            self._serve(f"GET {path}/list", self.list_all, list_shape)
            return
        self._serve(f"POST {path}", self.create, self.create_shape)
        self._serve(f"GET {path}/<document_id>", self.get)
        if self.style == "rest_with_edit":
            self._serve(f"POST {path}/<document_id>/edit", self.replace, update_shape)
        else:
            self._serve(f"PATCH {path}/<document_id>", self.merge, update_shape)
        self._serve(f"DELETE {path}/<document_id>", self.delete)
        self._serve(f"GET {path}", self.list_all, list_shape)

    def create(self, workspace: Workspace, arguments: Json) -> Json:
        document = self._document_in(arguments)
        if self.add_defaults:
            document = self.add_defaults(workspace, document)
        if document.get("parent_path"):
            workspace.files.find(document["parent_path"])  # This raises if there is no such folder.
        return self._collection(workspace).create(document)

    def get(self, workspace: Workspace, arguments: Json, document_id: str | None = None) -> Json:
        return self._collection(workspace).get(document_id or self._id_in(workspace, arguments))

    def merge(self, workspace: Workspace, arguments: Json, document_id: str) -> Json:
        changes = self._document_in(arguments)
        update_mask = required(arguments, "update_mask") if self.envelope else None
        return self._collection(workspace).merge(document_id, changes, update_mask)

    def replace(self, workspace: Workspace, arguments: Json, document_id: str | None = None) -> Json:
        return self._collection(workspace).replace(document_id or self._id_in(workspace, arguments), arguments)

    def delete(self, workspace: Workspace, arguments: Json, document_id: str | None = None) -> None:
        self._collection(workspace).delete(document_id or self._id_in(workspace, arguments))

    def list_all(self, workspace: Workspace, arguments: Json) -> Json:
        collection = self._collection(workspace)
        documents = collection.all()
        token = None
        if "page_size" in arguments and self.style != "verbs":
            size = page_size(arguments, "page_size", _MAX_PAGE, _MAX_PAGE)
            documents, token = paged(
                documents, lambda each: str(each[collection.resource_type.id_field]), arguments, size
            )
        return without_empty(**{self.list_key: documents}, next_page_token=token)

    def _serve(self, route: str, operation: Operation, shape: str | None = None) -> None:
        api.serves(route, shape, endpoint=f"{operation.__name__}_{self.collection_name}")(operation)

    def _collection(self, workspace: Workspace) -> Collection:
        return workspace.services[self.collection_name]

    def _document_in(self, arguments: Json) -> Json:
        if self.envelope:
            return dict(required(arguments, self.envelope))
        return arguments

    def _id_in(self, workspace: Workspace, arguments: Json) -> str:
        return str(required(arguments, self._collection(workspace).resource_type.id_field))


def _with_default_repo_path(workspace: Workspace, repo: Json) -> Json:
    repo_name = required(repo, "url").rpartition("/")[2].removesuffix(".git")
    return {"path": f"/Repos/{workspace.identity.caller}/{repo_name}"} | repo


_SERVICES = (
    _CollectionRoutes("cluster-policies", "policies/clusters", "policies", "cluster_policies.edit", style="verbs"),
    _CollectionRoutes("instance-pools", "instance-pools", "instance_pools", "instance_pools.create", style="verbs"),
    _CollectionRoutes("sql/warehouses", "sql/warehouses", "warehouses", "warehouses.create", style="rest_with_edit"),
    _CollectionRoutes("global-init-scripts", "global-init-scripts", "scripts", "global_init_scripts.create"),
    _CollectionRoutes("queries", "sql/queries", "results", "queries.create", "queries.update", envelope="query"),
    _CollectionRoutes("alerts", "sql/alerts", "results", "alerts.create", "alerts.update", envelope="alert"),
    _CollectionRoutes("dashboards", "lakeview/dashboards", "dashboards", "dashboards.Dashboard"),
    _CollectionRoutes("repos", "repos", "repos", "repos.create", "repos.update", add_defaults=_with_default_repo_path),
)
for _routes in _SERVICES:
    _routes.register()


@api.serves("GET policy-families")
def policy_families(workspace: Workspace, arguments: Json) -> None:
    """The workspace has no policy families."""


@api.serves("POST sql/warehouses/<warehouse_id>/<any(start, stop):action>")
def switch_warehouse(workspace: Workspace, arguments: Json, warehouse_id: str, action: str) -> None:
    workspace.services["sql/warehouses"].set_fields(warehouse_id, state="RUNNING" if action == "start" else "STOPPED")


@api.serves("POST lakeview/dashboards/<dashboard_id>/published", "lakeview.publish")
def publish(workspace: Workspace, arguments: Json, dashboard_id: str) -> Json:
    dashboard = workspace.services["dashboards"].get(dashboard_id)
    published = pick(dashboard, "display_name", "warehouse_id") | pick(arguments, "embed_credentials", "warehouse_id")
    workspace.published_dashboards[dashboard_id] = published
    return published


@api.serves("GET lakeview/dashboards/<dashboard_id>/published")
def get_published(workspace: Workspace, arguments: Json, dashboard_id: str) -> Json:
    if dashboard_id not in workspace.published_dashboards:
        raise NotFound(f"Dashboard {dashboard_id} is not published")
    return workspace.published_dashboards[dashboard_id]


@api.serves("GET workspace-conf", "workspace_conf.get_status")
def get_conf(workspace: Workspace, arguments: Json) -> Json:
    return {key: workspace.conf_values.get(key) for key in required(arguments, "keys").split(",")}


@api.serves("PATCH workspace-conf")
def set_conf(workspace: Workspace, arguments: Json) -> None:
    workspace.conf_values.update({key: str(value) for key, value in arguments.items()})
