"""DBFS, and the Files API on volumes."""

import base64

from flask import Response, request
from werkzeug.http import http_date

from fake_databricks.api.http.exchange import BodyFormat
from fake_databricks.api.http.replies import reply
from fake_databricks.api.http.service import ServiceBlueprint
from fake_databricks.core.errors import AlreadyExists, InvalidParameter, NotFound, PermissionDenied
from fake_databricks.core.json_objects import Json, from_base64, required, without_empty
from fake_databricks.services.files.blobs import Blob, Blobs, cleaned
from fake_databricks.workspace import Workspace

dbfs = ServiceBlueprint("dbfs", "/api/2.0/dbfs")
volumes = ServiceBlueprint("volumes", "/api/2.0/fs", body_format=BodyFormat.BYTES)
BLUEPRINTS = [dbfs, volumes]

_READ_BYTES = 2**20
_IN_VOLUME = "Volumes/<catalog>/<schema>/<path:rest>"


def _status(path: str, blob: Blob) -> Json:
    return {
        "path": cleaned(path),
        "is_dir": blob.content is None,
        "file_size": len(blob.content or b""),
        "modification_time": blob.modified,
    }


@dbfs.serves("POST <any(create, put):action>", "dbfs.put")
def create(workspace: Workspace, arguments: Json, action: str) -> Json:
    path = required(arguments, "path")
    workspace.dbfs.put(path, from_base64(arguments, "contents"), overwrite=arguments.get("overwrite", False))
    if action == "put":
        return {}
    return {"handle": workspace.dbfs.open(path)}


@dbfs.serves("POST add-block", "dbfs.add_block")
def add_block(workspace: Workspace, arguments: Json) -> None:
    path = workspace.dbfs.path_of(required(arguments, "handle"))
    workspace.dbfs.put(path, workspace.dbfs.read(path) + from_base64(arguments, "data"))


@dbfs.serves("POST close", "dbfs.close")
def close(workspace: Workspace, arguments: Json) -> None:
    workspace.dbfs.close(required(arguments, "handle"))


@dbfs.serves("GET get-status", "dbfs.get_status")
def get_status(workspace: Workspace, arguments: Json) -> Json:
    return _status(required(arguments, "path"), workspace.dbfs.get(arguments["path"]))


@dbfs.serves("GET list", "dbfs.get_status")
def listing(workspace: Workspace, arguments: Json) -> Json:
    blob = workspace.dbfs.get(path := required(arguments, "path"))
    found = workspace.dbfs.children(path) if blob.content is None else [(path, blob)]
    return without_empty(files=[_status(*each) for each in found])


@dbfs.serves("GET read", "dbfs.read")
def read(workspace: Workspace, arguments: Json) -> Json:
    offset, length = arguments.get("offset", 0), arguments.get("length", _READ_BYTES)
    if offset < 0 or not 0 <= length <= _READ_BYTES:
        raise InvalidParameter(f"offset must not be negative, and length is at most {_READ_BYTES}.")
    data = workspace.dbfs.read(required(arguments, "path"))[offset : offset + length]
    return {"bytes_read": len(data), "data": base64.b64encode(data).decode()}


@dbfs.serves("POST mkdirs", "dbfs.get_status")
def mkdirs(workspace: Workspace, arguments: Json) -> None:
    workspace.dbfs.put(required(arguments, "path"), None)


@dbfs.serves("POST delete", "workspace.delete")
def delete(workspace: Workspace, arguments: Json) -> None:
    workspace.dbfs.delete(required(arguments, "path"), recursive=arguments.get("recursive", False))


@volumes.serves("GET endpoints")
def endpoints(workspace: Workspace, arguments: Json) -> None:
    """The SDK asks, and takes a 404 as a workspace that has only the usual endpoint."""
    raise NotFound("This workspace has no other file endpoints.")


@volumes.serves("POST create-download-url")
def create_download_url(workspace: Workspace, arguments: Json) -> None:
    """There is no cloud storage to sign for. The SDK then downloads through the workspace."""
    raise PermissionDenied("Presigned URLs are not enabled in this workspace.")


def _locate(workspace: Workspace, catalog: str, schema: str, rest: str) -> tuple[Blobs, str]:
    name, _, path = rest.partition("/")
    volume = workspace.metastore.find("volume", f"{catalog}.{schema}.{name}")
    workspace.metastore.access.require(volume, "READ_VOLUME" if request.method in ("GET", "HEAD") else "WRITE_VOLUME")
    return workspace.volume_files.of(volume.id), f"/{path}"


@volumes.serves(f"PUT <any(files, directories):kind>/{_IN_VOLUME}")
def upload(workspace: Workspace, arguments: Json, kind: str, **place: str) -> None:
    files, path = _locate(workspace, **place)
    try:
        files.put(
            path,
            request.get_data() if kind == "files" else None,
            overwrite=str(arguments.get("overwrite")).lower() != "false",
        )
    except AlreadyExists as error:
        raise AlreadyExists(str(error), code="ALREADY_EXISTS", status=409) from None


@volumes.serves(f"GET files/{_IN_VOLUME}")
def download(workspace: Workspace, arguments: Json, **place: str) -> Response:
    files, path = _locate(workspace, **place)
    modified = http_date(files.get(path).modified // 1000)
    response = reply(files.read(path), "application/octet-stream")
    response.headers["Last-Modified"] = modified
    return response


@volumes.serves(f"GET directories/{_IN_VOLUME}")
def list_directory(workspace: Workspace, arguments: Json, **place: str) -> Json:
    files, path = _locate(workspace, **place)
    root = "/Volumes/{}/{}/{}".format(place["catalog"], place["schema"], place["rest"].partition("/")[0])
    contents = [
        without_empty(
            path=root + name,
            name=name.rpartition("/")[2],
            is_directory=blob.content is None,
            last_modified=blob.modified,
        )
        | ({} if blob.content is None else {"file_size": len(blob.content)})
        for name, blob in files.children(path)
    ]
    return without_empty(contents=contents)


@volumes.serves(f"DELETE <any(files, directories):kind>/{_IN_VOLUME}")
def remove(workspace: Workspace, arguments: Json, kind: str, **place: str) -> None:
    files, path = _locate(workspace, **place)
    files.delete(path)
