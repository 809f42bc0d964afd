"""These routes serve the Files API, for the files in Unity Catalog volumes."""

from flask import Response, request
from werkzeug.http import http_date

from fake_databricks.api.http.exchange import BodyFormat
from fake_databricks.api.http.replies import reply
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.errors import AlreadyExists, NotFound, PermissionDenied
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.services.files.blobs import Blob, Blobs
from fake_databricks.workspace import Workspace

api = ServiceBlueprint("volumes", "/api/2.0/fs", body_format=BodyFormat.BYTES)

_IN_VOLUME = "Volumes/<catalog>/<schema>/<path:rest>"
"""`rest` is the volume's name, and then any path inside the volume."""


@api.serves("GET endpoints")
def endpoints(workspace: Workspace, arguments: Json) -> None:
    """The SDK asks, and takes a 404 as a workspace that has only the usual endpoint."""
    raise NotFound("This workspace has no other file endpoints.")


@api.serves("POST create-download-url")
def create_download_url(workspace: Workspace, arguments: Json) -> None:
    """There is no cloud storage to sign for. The SDK then downloads through the workspace."""
    raise PermissionDenied("Presigned URLs are not enabled in this workspace.")


def _locate(workspace: Workspace, catalog: str, schema: str, rest: str) -> tuple[Blobs, str]:
    """Returns the volume's files and the path among them, if the caller has the privilege that the request needs."""
    volume_name, _, path = rest.partition("/")
    volume = workspace.metastore.find("volume", f"{catalog}.{schema}.{volume_name}")
    privilege = "READ_VOLUME" if request.method in ("GET", "HEAD") else "WRITE_VOLUME"
    workspace.metastore.access.require(volume, privilege)
    return workspace.volume_files.of(volume.id), f"/{path}"


@api.serves(f"PUT <any(files, directories):kind>/{_IN_VOLUME}")
def upload(workspace: Workspace, arguments: Json, kind: str, catalog: str, schema: str, rest: str) -> None:
    files, path = _locate(workspace, catalog, schema, rest)
    content = request.get_data() if kind == "files" else None
    overwrite = str(arguments.get("overwrite")).lower() != "false"
    try:
        files.put(path, content, overwrite=overwrite)
    except AlreadyExists as error:
        raise AlreadyExists(str(error), code="ALREADY_EXISTS", status=409) from None


@api.serves(f"GET files/{_IN_VOLUME}")
def download(workspace: Workspace, arguments: Json, catalog: str, schema: str, rest: str) -> Response:
    files, path = _locate(workspace, catalog, schema, rest)
    modified_seconds = files.get(path).modified // 1000
    response = reply(files.read(path), "application/octet-stream")
    response.headers["Last-Modified"] = http_date(modified_seconds)
    return response


@api.serves(f"GET directories/{_IN_VOLUME}")
def list_directory(workspace: Workspace, arguments: Json, catalog: str, schema: str, rest: str) -> Json:
    files, path = _locate(workspace, catalog, schema, rest)
    volume_name = rest.partition("/")[0]
    volume_root = f"/Volumes/{catalog}/{schema}/{volume_name}"
    entries = [_directory_entry(volume_root + child_path, child) for child_path, child in files.children(path)]
    return without_empty(contents=entries)


def _directory_entry(path: str, blob: Blob) -> Json:
    return without_empty(
        path=path,
        name=path.rpartition("/")[2],
        is_directory=blob.is_folder,
        last_modified=blob.modified,
        file_size=blob.size,
    )


@api.serves(f"DELETE <any(files, directories):kind>/{_IN_VOLUME}")
def delete(workspace: Workspace, arguments: Json, kind: str, catalog: str, schema: str, rest: str) -> None:
    files, path = _locate(workspace, catalog, schema, rest)
    files.delete(path)
