"""These routes serve the Workspace API: folders, files and notebooks."""

import base64

from flask import Response

from fake_databricks.api.http.replies import reply
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.json_objects import Json, from_base64, required, without_empty
from fake_databricks.core.operations import widened
from fake_databricks.services.files.archives import export_archive, import_archive
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("files", "/api/2.0/workspace")

_ZIP_START = b"PK"
_FOLDER_FORMATS = ("SOURCE", "AUTO")


@api.serves("POST import", "workspace.import_")
def import_object(workspace: Workspace, arguments: Json) -> Json:
    content = from_base64(arguments, "content")
    path = required(arguments, "path")
    import_format = arguments.get("format", "SOURCE")
    overwrite = arguments.get("overwrite", False)
    is_zipped_folder = import_format == "SOURCE" and not arguments.get("language") and content.startswith(_ZIP_START)
    if import_format == "DBC" or is_zipped_folder:
        return {"object_id": import_archive(workspace.files, path, content, import_format, overwrite=overwrite)}
    return {"object_id": workspace.files.put(path, content, import_format, arguments.get("language"), overwrite)}


@api.serves("GET export", widened("workspace.export", direct_download="boolean"))
def export(workspace: Workspace, arguments: Json) -> Json | Response:
    content = _exported(workspace, required(arguments, "path"), arguments.get("format", "SOURCE"))
    if arguments.get("direct_download"):
        return reply(content, "application/octet-stream")
    return {"content": base64.b64encode(content).decode()}


def _exported(workspace: Workspace, path: str, form: str) -> bytes:
    files = workspace.files
    if form == "DBC" or (files.find(path).is_folder and form in _FOLDER_FORMATS):
        return export_archive(files, path, form)
    link = files.link_at(path)
    if link and link.object_type == "DASHBOARD":
        definition: str = workspace.services[link.resource].get(link.document_id).get("serialized_dashboard", "{}")
        return definition.encode()
    return files.export(path, form)


@api.serves("GET get-status", "workspace.get_status")
def get_status(workspace: Workspace, arguments: Json) -> Json:
    return workspace.files.status(required(arguments, "path"))


@api.serves("GET list", "workspace.list")
def list_objects(workspace: Workspace, arguments: Json) -> Json:
    modified_after = arguments.get("notebooks_modified_after", -1)
    return without_empty(objects=workspace.files.listing(required(arguments, "path"), modified_after))


@api.serves("POST mkdirs", "workspace.mkdirs")
def mkdirs(workspace: Workspace, arguments: Json) -> None:
    workspace.files.mkdirs(required(arguments, "path"))


@api.serves("POST delete", "workspace.delete")
def delete(workspace: Workspace, arguments: Json) -> None:
    workspace.files.delete(required(arguments, "path"), arguments.get("recursive", False))
