"""These routes serve storage credentials, external locations, connections, registered models and bindings."""

from dataclasses import dataclass

from flask import request

from fake_databricks.api.http.service import Handler, ServiceBlueprint
from fake_databricks.core.json_objects import Json, pick, without_empty
from fake_databricks.services.catalog import external
from fake_databricks.services.catalog.securables import Securable, SecurableKind
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("external", "/api/2.1/unity-catalog")


@dataclass(frozen=True)
class _SecurableRoutes:
    """These are the five routes of one kind of securable."""

    kind: SecurableKind
    path: str
    sdk_service: str
    """The SDK's name for the service, which is also the key of a listing."""

    def register(self) -> None:
        routes: list[tuple[str, str | None, Handler]] = [
            (f"POST {self.path}", f"{self.sdk_service}.create", self.create),
            (f"GET {self.path}", None, self.list_all),
            (f"GET {self.path}/<name>", None, self.get),
            (f"PATCH {self.path}/<name>", f"{self.sdk_service}.update", self.update),
            (f"DELETE {self.path}/<name>", "catalogs.delete", self.delete),
        ]
        for route, shape, operation in routes:
            api.serves(route, shape, endpoint=f"{operation.__name__}_{self.kind}")(operation)

    def create(self, workspace: Workspace, arguments: Json) -> Json:
        return workspace.metastore.describe(external.create(workspace.metastore, self.kind, arguments))

    def list_all(self, workspace: Workspace, arguments: Json) -> Json:
        metastore = workspace.metastore
        wanted_fields = pick(arguments, "catalog_name", "schema_name")
        entries = []
        for securable in metastore.tree.descendants(metastore.root):
            if securable.kind == self.kind and metastore.access.sees(securable):
                entry = metastore.describe(securable)
                if pick(entry, *wanted_fields) == wanted_fields:
                    entries.append(entry)
        return without_empty(**{self.sdk_service: entries})

    def get(self, workspace: Workspace, arguments: Json, name: str) -> Json:
        return workspace.metastore.describe(self._find(workspace, name))

    def update(self, workspace: Workspace, arguments: Json, name: str) -> Json:
        return workspace.metastore.describe(
            external.update(workspace.metastore, self._find(workspace, name), arguments)
        )

    def delete(self, workspace: Workspace, arguments: Json, name: str) -> None:
        securable = self._find(workspace, name)
        if not arguments.get("force"):
            external.check_unused(workspace.metastore, securable)
        workspace.metastore.drop(securable)

    def _find(self, workspace: Workspace, name: str) -> Securable:
        securable = workspace.metastore.find(self.kind, name)
        workspace.metastore.access.require_visible(securable)
        return securable


_SecurableRoutes("storage_credential", "storage-credentials", "storage_credentials").register()
_SecurableRoutes("external_location", "external-locations", "external_locations").register()
_SecurableRoutes("connection", "connections", "connections").register()
_SecurableRoutes("model", "models", "registered_models").register()


@api.serves(
    "GET,PATCH bindings/<any(catalog, storage_credential, external_location):kind>/<name>",
    "workspace_bindings.update_bindings",
)
def bindings(workspace: Workspace, arguments: Json, kind: SecurableKind, name: str) -> Json:
    securable = workspace.metastore.find(kind, name)
    if request.method == "PATCH":
        securable = external.change_bindings(workspace.metastore, securable, arguments)
    return without_empty(bindings=external.bindings(securable))


@api.serves("GET,PATCH workspace-bindings/catalogs/<name>", "workspace_bindings.update")
def catalog_bindings(workspace: Workspace, arguments: Json, name: str) -> Json:
    """This is the older form of `bindings`, which the provider uses before it deletes an isolated catalog."""
    catalog = workspace.metastore.find("catalog", name)
    if request.method == "PATCH":
        changes = {
            "add": [{"workspace_id": each} for each in arguments.get("assign_workspaces", ())],
            "remove": [{"workspace_id": each} for each in arguments.get("unassign_workspaces", ())],
        }
        catalog = external.change_bindings(workspace.metastore, catalog, changes)
    return without_empty(workspaces=sorted(catalog.bindings))
