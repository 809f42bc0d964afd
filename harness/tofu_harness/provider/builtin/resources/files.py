"""databricks_workspace_file, databricks_notebook and databricks_directory. Content is never read back."""

import base64
import hashlib
import posixpath
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from fake_databricks.core.json_objects import Json
from tofu_harness.provider.builtin.client import Client
from tofu_harness.provider.builtin.errors import ProviderError, Unsupported
from tofu_harness.provider.builtin.planner import Planned
from tofu_harness.provider.builtin.resource import Data, Resource
from tofu_harness.provider.builtin.schema import Rules
from tofu_harness.provider.builtin.validation import is_set
from tofu_harness.provider.builtin.values import has_unknown

_LANGUAGES = {".py": "PYTHON", ".scala": "SCALA", ".sql": "SQL", ".r": "R"}
_FORMATS = dict.fromkeys(_LANGUAGES, "SOURCE") | {".ipynb": "JUPYTER", ".dbc": "DBC"}


def _path_problem(path: str) -> str | None:
    if not path:
        return "Path must not be empty"
    if path.startswith("dbfs:"):
        return "Remove `dbfs:` prefix"
    return None if posixpath.normpath(path) == path and not path.startswith("//") else "Clean path required"


def _base64_problem(text: str) -> str | None:
    with suppress(ValueError):
        if base64.b64decode("".join(text.splitlines()), validate=True):
            return None
    return 'expected "content_base64" to be a base64 string that is not empty'


def _content(client: Client, values: Json) -> tuple[bytes, str]:
    try:
        encoded = values["content_base64"]
        content = base64.b64decode(encoded) if encoded else (client.folder / (values["source"] or "")).read_bytes()
    except OSError as error:
        raise ProviderError(f"open {values['source'] or ''}: {error.strerror}") from None
    return content, hashlib.md5(content, usedforsecurity=False).hexdigest()


def _extension(data: Data) -> str:
    return posixpath.splitext(data["source"] or "")[1].lower()


class _WorkspaceObject(Resource):
    def locate(self, client: Client, data: Data) -> None:
        data.update(workspace_path=f"/Workspace{data['id']}", url=f"{client.url}/#workspace{data['id']}")

    def read(self, client: Client, data: Data) -> None:
        data.absorb(client.call("GET", "2.0/workspace/get-status", path=data["id"]))
        self.locate(client, data)

    def delete(self, client: Client, data: Data) -> None:
        client.call(
            "POST",
            "2.0/workspace/delete",
            {"path": data["id"]} | ({"recursive": True} if data.get("delete_recursive") else {}),
        )


class _Upload(_WorkspaceObject):
    rules: ClassVar[Rules] = {
        "path": {"replaces": True, "check": _path_problem},
        "md5": {"default": "different", "local": True},
        "source content_base64": {"conflicts": ("source", "content_base64")},
        "content_base64": {"check": _base64_problem},
    }

    def validate(self, config: Json, folder: Path) -> list[ProviderError]:
        missing = is_set(config["source"]) and not (folder / config["source"]).exists()
        return super().validate(config, folder) + [ProviderError(f"File {config['source']} does not exist")] * missing

    def adjust(self, client: Client, planned: Planned) -> None:
        """The checksum is planned as the word "different", unless the content still has the stored one."""
        # The SDK reads a removed attribute from the state here.
        sources = {name: planned.values[name] or planned.prior.get(name) for name in ("source", "content_base64")}
        with suppress(ProviderError):
            if not has_unknown(sources) and planned.prior.get("md5") == _content(client, sources)[1]:
                planned.values["md5"] = planned.prior["md5"]

    def upload(self, client: Client, data: Data, content: bytes) -> None:
        raise NotImplementedError

    def update(self, client: Client, data: Data) -> None:
        content, data["md5"] = _content(client, data)
        self.upload(client, data, content)

    def create(self, client: Client, data: Data) -> None:
        try:
            self.update(client, data)
        except ProviderError:
            parent = posixpath.dirname(data["path"])
            if not _is_missing(lambda: client.call("GET", "2.0/workspace/get-status", path=parent)):
                raise
            client.call("POST", "2.0/workspace/mkdirs", {"path": parent})
            self.update(client, data)
        data["id"] = data["path"]
        self.locate(client, data)


def _is_missing(lookup: Callable[[], Any]) -> bool:
    try:
        lookup()
    except ProviderError as error:
        return error.missing
    return False


class WorkspaceFile(_Upload):
    name = "databricks_workspace_file"

    def upload(self, client: Client, data: Data, content: bytes) -> None:
        client.upload(
            "2.0/workspace/import",
            {"path": data["path"], "content": ("content", content), "format": "RAW", "overwrite": "true"},
        )


class Notebook(_Upload):
    name = "databricks_notebook"
    rules: ClassVar[Rules] = {
        **_Upload.rules,
        "language": {"choices": ("SCALA", "PYTHON", "R", "SQL")},
        "format": {"choices": ("SOURCE", "DBC", "JUPYTER")},
    }

    def validate(self, config: Json, folder: Path) -> list[ProviderError]:
        missing = is_set(config["content_base64"]) and config["language"] is None
        return (
            super().validate(config, folder)
            + [ProviderError("Missing required argument", "content_base64 needs a language.")] * missing
        )

    def reads_back(self, data: Data) -> bool:
        return bool(data["format"] != "SOURCE")

    def create(self, client: Client, data: Data) -> None:
        if data["language"]:
            data["format"] = data["format"] or "SOURCE"
        else:
            data.update(language=_LANGUAGES.get(_extension(data), ""), format=_FORMATS.get(_extension(data), ""))
        data["object_type"] = data["object_type"] or "NOTEBOOK"
        super().create(client, data)

    def upload(self, client: Client, data: Data, content: bytes) -> None:
        if data["format"] == "DBC":
            raise Unsupported(f"{self.name} in the format DBC")
        request = data.request("path", "language", "format") | {"content": base64.b64encode(content).decode()}
        data["object_id"] = client.call(
            "POST", "2.0/workspace/import", request | ({"overwrite": True} if data["format"] else {})
        )["object_id"]

    def read(self, client: Client, data: Data) -> None:
        super().read(client, data)
        data["format"] = data["format"] or (_FORMATS.get(_extension(data), "") if data["source"] else "SOURCE")


class Directory(_WorkspaceObject):
    name = "databricks_directory"
    rules: ClassVar[Rules] = {
        "path": {"replaces": True, "same": lambda old, new: new == f"{old}/"},
        "delete_recursive": {"default": False, "local": True},
    }

    def create(self, client: Client, data: Data) -> None:
        client.call("POST", "2.0/workspace/mkdirs", {"path": data["path"]})
        data["id"] = data["path"]

    def read(self, client: Client, data: Data) -> None:
        status = client.call("GET", "2.0/workspace/get-status", path=data["id"])
        if status["object_type"] != "DIRECTORY":
            raise ProviderError(f"different object type, {status['object_type']}, on this path other than a directory")
        data.absorb(status)
        self.locate(client, data)

    def update(self, client: Client, data: Data) -> None:
        self.read(client, data)
