"""Secrets, permissions and notification destinations."""

from flask import request

from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("access", "/api/2.0")
BLUEPRINTS = [api]

_OBJECT = "permissions/<path:word>/<object_id>"


@api.serves("POST secrets/scopes/create", "secrets.create_scope")
def create_scope(workspace: Workspace, arguments: Json) -> None:
    workspace.secrets.create_scope(arguments)


@api.serves("POST secrets/scopes/delete", "secrets.delete_scope")
def delete_scope(workspace: Workspace, arguments: Json) -> None:
    workspace.secrets.delete_scope(arguments)


@api.serves("GET secrets/scopes/list")
def list_scopes(workspace: Workspace, arguments: Json) -> Json:
    return without_empty(scopes=workspace.secrets.list_scopes())


@api.serves("POST secrets/put", "secrets.put_secret")
def put_secret(workspace: Workspace, arguments: Json) -> None:
    workspace.secrets.put(arguments)


@api.serves("GET secrets/get", "secrets.get_secret")
def get_secret(workspace: Workspace, arguments: Json) -> Json:
    return workspace.secrets.get(arguments)


@api.serves("POST secrets/delete", "secrets.get_secret")
def delete_secret(workspace: Workspace, arguments: Json) -> None:
    workspace.secrets.delete(arguments)


@api.serves("GET secrets/list", "secrets.list_secrets")
def list_secrets(workspace: Workspace, arguments: Json) -> Json:
    return without_empty(secrets=workspace.secrets.list_secrets(arguments))


@api.serves("POST secrets/acls/put", "secrets.put_acl")
def put_acl(workspace: Workspace, arguments: Json) -> None:
    workspace.secrets.put_acl(arguments)


@api.serves("GET secrets/acls/get", "secrets.get_acl")
def get_acl(workspace: Workspace, arguments: Json) -> Json:
    return workspace.secrets.get_acl(arguments)


@api.serves("POST secrets/acls/delete", "secrets.get_acl")
def delete_acl(workspace: Workspace, arguments: Json) -> None:
    workspace.secrets.delete_acl(arguments)


@api.serves("GET secrets/acls/list", "secrets.list_secrets")
def list_acls(workspace: Workspace, arguments: Json) -> Json:
    return without_empty(items=workspace.secrets.list_acls(arguments))


@api.serves(f"GET {_OBJECT}/permissionLevels")
def permission_levels(workspace: Workspace, arguments: Json, word: str, object_id: str) -> Json:
    kind = workspace.permissions.kind(word)
    kind.creator_of(object_id)
    return {"permission_levels": [{"permission_level": level} for level in kind.levels]}


@api.serves(f"GET,PUT,PATCH {_OBJECT}", "permissions.set")
def permissions(workspace: Workspace, arguments: Json, word: str, object_id: str) -> Json:
    if request.method in ("PUT", "PATCH"):
        given = workspace.permissions.read(word, arguments.get("access_control_list", []))
        workspace.permissions.change(word, object_id, given, merge=request.method == "PATCH")
    return workspace.permissions.show(word, object_id)


@api.serves("POST notification-destinations", "notification_destinations.create")
def create_destination(workspace: Workspace, arguments: Json) -> Json:
    return workspace.notifications.save(arguments)


@api.serves("GET notification-destinations")
def list_destinations(workspace: Workspace, arguments: Json) -> Json:
    return without_empty(results=list(map(workspace.notifications.show, workspace.notifications.ids())))


@api.serves("GET notification-destinations/<destination_id>")
def get_destination(workspace: Workspace, arguments: Json, destination_id: str) -> Json:
    return workspace.notifications.show(destination_id)


@api.serves("PATCH notification-destinations/<destination_id>", "notification_destinations.create")
def update_destination(workspace: Workspace, arguments: Json, destination_id: str) -> Json:
    return workspace.notifications.save(arguments, destination_id)


@api.serves("DELETE notification-destinations/<destination_id>")
def delete_destination(workspace: Workspace, arguments: Json, destination_id: str) -> None:
    workspace.notifications.delete(destination_id)
