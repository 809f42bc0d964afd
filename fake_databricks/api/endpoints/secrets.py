"""These routes serve secrets, their scopes and the scopes' ACLs."""

from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("secrets", "/api/2.0/secrets")


@api.serves("POST scopes/create", "secrets.create_scope")
def create_scope(workspace: Workspace, arguments: Json) -> None:
    workspace.secrets.create_scope(arguments)


@api.serves("POST scopes/delete", "secrets.delete_scope")
def delete_scope(workspace: Workspace, arguments: Json) -> None:
    workspace.secrets.delete_scope(arguments)


@api.serves("GET scopes/list", "secrets.list_scopes")
def list_scopes(workspace: Workspace, arguments: Json) -> Json:
    return without_empty(scopes=workspace.secrets.list_scopes())


@api.serves("POST put", "secrets.put_secret")
def put_secret(workspace: Workspace, arguments: Json) -> None:
    workspace.secrets.put(arguments)


@api.serves("GET get", "secrets.get_secret")
def get_secret(workspace: Workspace, arguments: Json) -> Json:
    return workspace.secrets.get(arguments)


@api.serves("POST delete", "secrets.delete_secret")
def delete_secret(workspace: Workspace, arguments: Json) -> None:
    workspace.secrets.delete(arguments)


@api.serves("GET list", "secrets.list_secrets")
def list_secrets(workspace: Workspace, arguments: Json) -> Json:
    return without_empty(secrets=workspace.secrets.list_secrets(arguments))


@api.serves("POST acls/put", "secrets.put_acl")
def put_acl(workspace: Workspace, arguments: Json) -> None:
    workspace.secrets.put_acl(arguments)


@api.serves("GET acls/get", "secrets.get_acl")
def get_acl(workspace: Workspace, arguments: Json) -> Json:
    return workspace.secrets.get_acl(arguments)


@api.serves("POST acls/delete", "secrets.delete_acl")
def delete_acl(workspace: Workspace, arguments: Json) -> None:
    workspace.secrets.delete_acl(arguments)


@api.serves("GET acls/list", "secrets.list_acls")
def list_acls(workspace: Workspace, arguments: Json) -> Json:
    return without_empty(items=workspace.secrets.list_acls(arguments))
