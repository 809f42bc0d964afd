"""This module has the resources for workspace files, notebooks and directories. Content is never read back."""

import base64
import hashlib
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from fake_databricks.core.json_objects import Json
from tofu_harness.module.configuration import Declaration
from tofu_harness.provider.builtin.client import Client
from tofu_harness.provider.builtin.errors import ProviderError, Unsupported
from tofu_harness.provider.builtin.planner import DraftPlan
from tofu_harness.provider.builtin.resource import ManagedResource
from tofu_harness.provider.builtin.resource_data import ResourceData
from tofu_harness.provider.builtin.schema import SchemaRule, SchemaRules
from tofu_harness.provider.builtin.validation import is_set
from tofu_harness.provider.builtin.values import UNKNOWN

_LANGUAGES_BY_EXTENSION = {".py": "PYTHON", ".scala": "SCALA", ".sql": "SQL", ".r": "R"}
_FORMATS_BY_EXTENSION = dict.fromkeys(_LANGUAGES_BY_EXTENSION, "SOURCE") | {".ipynb": "JUPYTER", ".dbc": "DBC"}


def _path_problem(path: str) -> str | None:
    if not path:
        return "Path must not be empty"
    if path.startswith("dbfs:"):
        return "Remove `dbfs:` prefix"
    # `normpath` leaves two slashes at the start as they are.
    if posixpath.normpath(path) != path or path.startswith("//"):
        return "Clean path required"
    return None


def _base64_problem(text: str) -> str | None:
    try:
        content = base64.b64decode("".join(text.splitlines()), validate=True)
    except ValueError:
        content = b""
    if not content:
        return 'expected "content_base64" to be a base64 string that is not empty'
    return None


def _load_content(folder: Path, source: str | None, content_base64: str | None) -> bytes:
    if content_base64:
        return base64.b64decode(content_base64)
    source = source or ""
    try:
        return (folder / source).read_bytes()
    except OSError as error:
        raise ProviderError(f"open {source}: {error.strerror}") from None


def _md5(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()


def _source_extension(data: ResourceData) -> str:
    return posixpath.splitext(data["source"] or "")[1].lower()


def _get_status(client: Client, path: str) -> Json:
    status: Json = client.call("GET", "2.0/workspace/get-status", path=path)
    return status


def _is_missing(client: Client, path: str) -> bool:
    try:
        _get_status(client, path)
    except ProviderError as error:
        return error.is_missing
    return False


def _store_location(client: Client, data: ResourceData) -> None:
    data["workspace_path"] = f"/Workspace{data['id']}"
    data["url"] = f"{client.url}/#workspace{data['id']}"


class _WorkspaceObjectResource(ManagedResource):
    """This is the base of the resources whose id is a path in the workspace."""

    def read(self, client: Client, data: ResourceData) -> None:
        data.store_reply(_get_status(client, data["id"]))
        _store_location(client, data)

    def delete(self, client: Client, data: ResourceData) -> None:
        request = {"path": data["id"]}
        if data.get("delete_recursive"):
            request["recursive"] = True
        client.call("POST", "2.0/workspace/delete", request)


class _UploadedResource(_WorkspaceObjectResource):
    """This is the base of the resources that have content, from a local file or from base64 text."""

    rules: ClassVar[SchemaRules] = (
        SchemaRule("path", forces_replacement=True, check=_path_problem),
        SchemaRule("md5", default="different", local_only=True),
        SchemaRule("source", "content_base64", conflicts_with=("source", "content_base64")),
        SchemaRule("content_base64", check=_base64_problem),
    )

    def upload(self, client: Client, data: ResourceData, content: bytes) -> None:
        raise NotImplementedError

    def validate(self, config: Json, folder: Path) -> list[ProviderError]:
        problems = super().validate(config, folder)
        if is_set(config["source"]) and not (folder / config["source"]).exists():
            problems.append(ProviderError(f"File {config['source']} does not exist"))
        return problems

    def amend_plan(self, client: Client, draft: DraftPlan) -> None:
        """Keep the stored checksum if the content still has it. Otherwise it is planned as the word "different"."""
        # For an attribute that the configuration no longer sets, the plugin SDK uses the prior value here.
        source = draft.values["source"] or draft.prior.get("source")
        content_base64 = draft.values["content_base64"] or draft.prior.get("content_base64")
        if source is UNKNOWN or content_base64 is UNKNOWN:
            return
        try:
            content = _load_content(client.folder, source, content_base64)
        except ProviderError:
            return  # The apply reports a file that cannot be read.
        if _md5(content) == draft.prior.get("md5"):
            draft.values["md5"] = draft.prior["md5"]

    def create(self, client: Client, data: ResourceData) -> None:
        """Upload the content. As in the official provider, the parent folder is made only after that has failed."""
        try:
            self.update(client, data)
        except ProviderError:
            parent = posixpath.dirname(data["path"])
            if not _is_missing(client, parent):
                raise
            client.call("POST", "2.0/workspace/mkdirs", {"path": parent})
            self.update(client, data)
        data["id"] = data["path"]
        _store_location(client, data)

    def update(self, client: Client, data: ResourceData) -> None:
        content = _load_content(client.folder, data["source"], data["content_base64"])
        data["md5"] = _md5(content)
        self.upload(client, data, content)


class WorkspaceFileResource(_UploadedResource):
    """This resource manages a plain file in the workspace."""

    name = "databricks_workspace_file"

    def upload(self, client: Client, data: ResourceData, content: bytes) -> None:
        client.upload(
            "2.0/workspace/import",
            {"path": data["path"], "content": ("content", content), "format": "RAW", "overwrite": "true"},
        )


class NotebookResource(_UploadedResource):
    """This resource manages a notebook. Without a language, its source file's extension gives language and format."""

    name = "databricks_notebook"
    rules = (
        *_UploadedResource.rules,
        SchemaRule("language", choices=("SCALA", "PYTHON", "R", "SQL")),
        SchemaRule("format", choices=("SOURCE", "DBC", "JUPYTER")),
    )

    def validate(self, config: Json, folder: Path) -> list[ProviderError]:
        problems = super().validate(config, folder)
        if is_set(config["content_base64"]) and config["language"] is None:
            problems.append(ProviderError("Missing required argument", "content_base64 needs a language."))
        return problems

    def is_read_after_write(self, data: ResourceData) -> bool:
        return bool(data["format"] != "SOURCE")

    def create(self, client: Client, data: ResourceData) -> None:
        if not data["language"]:
            extension = _source_extension(data)
            data["language"] = _LANGUAGES_BY_EXTENSION.get(extension, "")
            data["format"] = _FORMATS_BY_EXTENSION.get(extension, "")
        elif not data["format"]:
            data["format"] = "SOURCE"
        if not data["object_type"]:
            data["object_type"] = "NOTEBOOK"
        super().create(client, data)

    def unsupported_in(self, declaration: Declaration) -> Iterator[str]:
        # The last quote is there if the path is an expression, such as "${path.module}/all.dbc".
        is_archive = str(declaration.value("source")).rstrip('"}').lower().endswith(".dbc")
        if is_archive or declaration.value("format") == "DBC":
            yield " in the format DBC"

    def upload(self, client: Client, data: ResourceData, content: bytes) -> None:
        if data["format"] == "DBC":
            raise Unsupported(f"{self.name} in the format DBC")
        request = data.as_request("path", "language", "format")
        request["content"] = base64.b64encode(content).decode()
        if data["format"]:
            request["overwrite"] = True
        data["object_id"] = client.call("POST", "2.0/workspace/import", request)["object_id"]

    def read(self, client: Client, data: ResourceData) -> None:
        super().read(client, data)
        if data["format"]:
            return
        if data["source"]:
            data["format"] = _FORMATS_BY_EXTENSION.get(_source_extension(data), "")
        else:
            data["format"] = "SOURCE"


def _same_but_for_added_slash(old: str, new: str | None) -> bool:
    return new == f"{old}/"


class DirectoryResource(_WorkspaceObjectResource):
    """This resource manages a folder in the workspace."""

    name = "databricks_directory"
    rules = (
        SchemaRule("path", forces_replacement=True, is_same=_same_but_for_added_slash),
        SchemaRule("delete_recursive", default=False, local_only=True),
    )

    def create(self, client: Client, data: ResourceData) -> None:
        client.call("POST", "2.0/workspace/mkdirs", {"path": data["path"]})
        data["id"] = data["path"]

    def read(self, client: Client, data: ResourceData) -> None:
        status = _get_status(client, data["id"])
        if status["object_type"] != "DIRECTORY":
            raise ProviderError(f"different object type, {status['object_type']}, on this path other than a directory")
        data.store_reply(status)
        _store_location(client, data)

    def update(self, client: Client, data: ResourceData) -> None:
        """Only read: the workspace holds nothing of a directory that can change in place."""
        self.read(client, data)
