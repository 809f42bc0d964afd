"""These routes serve the Workspace API: folders, files and notebooks."""

import base64

from flask import Response

from fake_databricks.api.http.replies import reply
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.json_objects import Json, from_base64, required, without_empty
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("files", "/api/2.0/workspace")


@api.serves("POST import", "workspace.import_")
def import_object(workspace: Workspace, arguments: Json) -> Json:
    content = from_base64(arguments, "content")
    path = required(arguments, "path")
    import_format = arguments.get("format", "SOURCE")
    overwrite = arguments.get("overwrite", False)
    return {"object_id": workspace.files.put(path, content, import_format, arguments.get("language"), overwrite)}


@api.serves("GET export", "workspace.export")
def export(workspace: Workspace, arguments: Json) -> Json | Response:
    content = workspace.files.export(required(arguments, "path"), arguments.get("format", "SOURCE"))
    if str(arguments.get("direct_download")).lower() == "true":
        return reply(content, "application/octet-stream")
    return {"content": base64.b64encode(content).decode()}


@api.serves("GET get-status", "workspace.get_status")
def get_status(workspace: Workspace, arguments: Json) -> Json:
    return workspace.files.status(required(arguments, "path"))


@api.serves("GET list", "workspace.list")
def list_objects(workspace: Workspace, arguments: Json) -> Json:
    return without_empty(objects=workspace.files.listing(required(arguments, "path")))


@api.serves("POST mkdirs", "workspace.mkdirs")
def mkdirs(workspace: Workspace, arguments: Json) -> None:
    workspace.files.mkdirs(required(arguments, "path"))


@api.serves("POST delete", "workspace.delete")
def delete(workspace: Workspace, arguments: Json) -> None:
    workspace.files.delete(required(arguments, "path"), arguments.get("recursive", False))
