"""The workspace's tree of folders, files and notebooks."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from fake_databricks.core.clock import Clock
from fake_databricks.core.errors import AlreadyExists, ApiError, InvalidParameter, NotFound, NotServed
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.core.limits import MAX_IMPORT_BYTES
from fake_databricks.core.names import path_parts
from fake_databricks.iam.identity import ADMIN

_HEADERS = {
    language: f"{comment} Databricks notebook source\n".encode()
    for language, comment in {"PYTHON": "#", "R": "#", "SQL": "--", "SCALA": "//"}.items()
}
_EXTENSIONS = {".py": "PYTHON", ".r": "R", ".sql": "SQL", ".scala": "SCALA"}
_PROTECTED = {(), ("Users",), ("Shared",), ("Repos",), ("Users", ADMIN)}


@dataclass
class Entry:
    object_id: int
    kind: str
    created_at: int
    modified_at: int
    content: bytes = b""
    language: str | None = None
    jupyter: bool = False
    children: dict[str, "Entry"] = field(default_factory=dict)


class Files:
    def __init__(self, clock: Clock, ids: Ids) -> None:
        self._clock = clock
        self._ids = ids
        self._root = self._new((), "DIRECTORY")
        for parts in sorted(_PROTECTED - {()}):
            self._at(parts[:-1], "").children[parts[-1]] = self._new(parts, "DIRECTORY")

    def _new(self, parts: tuple[str, ...], kind: str) -> Entry:
        return Entry(self._ids.number("file", parts), kind, self._clock.now, self._clock.now)

    def _at(self, parts: tuple[str, ...], missing: str) -> Entry:
        entry = self._root
        for name in parts:
            if name not in entry.children:
                raise NotFound(missing)
            entry = entry.children[name]
        return entry

    def find(self, path: str) -> Entry:
        return self._at(path_parts(path), f"Path ({path}) doesn't exist.")

    def status(self, path: str) -> Json:
        """Echoes the path as it was asked for: the provider replaces a file whose path reads back otherwise."""
        entry = self.find(path)
        is_folder = entry.kind == "DIRECTORY"
        return without_empty(
            object_type=entry.kind,
            path=path.rstrip("/") or "/",
            object_id=entry.object_id,
            resource_id=str(entry.object_id),
            language=entry.language,
            size=len(entry.content) if entry.kind == "FILE" else None,
            created_at=None if is_folder else entry.created_at,
            modified_at=None if is_folder else entry.modified_at,
        )

    def listing(self, path: str) -> list[Json]:
        entry = self.find(path)
        if entry.kind != "DIRECTORY":
            return [self.status(path)]
        return [self.status(f"{path.rstrip('/')}/{name}") for name in sorted(entry.children)]

    def mkdirs(self, path: str) -> None:
        parts, folder = path_parts(path), self._root
        for depth, name in enumerate(parts, start=1):
            if name not in folder.children:
                _check_writable(parts[: depth - 1])
                folder.children[name] = self._new(parts[:depth], "DIRECTORY")
            folder = folder.children[name]
            if folder.kind != "DIRECTORY":
                raise AlreadyExists(f"Path (/{'/'.join(parts[:depth])}) already exists and it is not a folder")

    def put(self, path: str, content: bytes, form: str, language: str | None, overwrite: bool) -> int:
        if len(content) > MAX_IMPORT_BYTES:
            raise ApiError(f"File size imported exceeds {MAX_IMPORT_BYTES} bytes.", code="MAX_NOTEBOOK_SIZE_EXCEEDED")
        if form == "AUTO":
            path, form, language = _detect(path, content)
        language = _notebook_language(form, language, content)
        kind, parts = "NOTEBOOK" if language else "FILE", path_parts(path)
        missing = f"The parent folder ({PurePosixPath(path).parent}) does not exist."
        folder = self._at(parts[:-1], missing)
        if folder.kind != "DIRECTORY":
            raise NotFound(missing)
        _check_writable(parts[:-1])
        entry = folder.children.get(parts[-1]) if parts else self._root
        if entry is None:
            entry = folder.children[parts[-1]] = self._new(parts, kind)
        elif not overwrite or entry.kind != kind:
            raise AlreadyExists(f"Path ({path}) already exists.")
        entry.content, entry.language, entry.jupyter = content, language, form == "JUPYTER"
        entry.modified_at = self._clock.now
        return entry.object_id

    def export(self, path: str, form: str) -> bytes:
        entry = self.find(path)
        stored = "RAW" if entry.kind == "FILE" else "JUPYTER" if entry.jupyter else "SOURCE"
        if entry.kind == "DIRECTORY" or form not in (stored, "AUTO", "SOURCE" if entry.kind == "FILE" else stored):
            raise NotServed(f"the export of a {entry.kind.lower()} as {form}")
        header = _HEADERS[entry.language] if entry.language and not entry.jupyter else b""
        return entry.content if entry.content.startswith(header.strip()) else header + entry.content

    def check_id(self, kind: str, object_id: str) -> str:
        """Nobody is known as its creator."""
        entries = [self._root]
        for entry in entries:
            if entry.kind == kind and object_id in (str(entry.object_id), "0" if entry is self._root else None):
                return ""
            entries += entry.children.values()
        raise NotFound(f"{kind.title()} {object_id} does not exist.")

    def tree(self, path: str) -> dict[str, bytes]:
        """The files below a folder, by relative path."""
        folders = [("", self.find(path))]
        for prefix, folder in folders:
            folders += [(f"{prefix}/{name}", entry) for name, entry in folder.children.items()]
        return {name[1:]: entry.content for name, entry in folders[1:] if entry.kind == "FILE"}

    def delete(self, path: str, recursive: bool) -> None:
        parts = path_parts(path)
        if parts in _PROTECTED:
            raise ApiError(f"Folder {parts[-1] if parts else '/'} is protected", code="DIRECTORY_PROTECTED")
        if self.find(path).children and not recursive:
            raise ApiError(f"Folder ({path}) is not empty", code="DIRECTORY_NOT_EMPTY")
        del self._at(parts[:-1], "").children[parts[-1]]

    def inventory(self) -> Iterator[tuple[str, str]]:
        folders = [("", self._root)]
        for path, folder in folders:
            for name, entry in folder.children.items():
                folders.append((f"{path}/{name}", entry))
                yield entry.kind.lower(), f"{path}/{name}"


def _check_writable(folder: tuple[str, ...]) -> None:
    if folder == ("Users",):
        raise ApiError("Folder Users is protected", code="DIRECTORY_PROTECTED")


def _detect(path: str, content: bytes) -> tuple[str, str, str | None]:
    """A notebook that AUTO recognises loses its extension."""
    extension = PurePosixPath(path).suffix
    language = _EXTENSIONS.get(extension.lower())
    if extension.lower() == ".ipynb":
        return path.removesuffix(extension), "JUPYTER", None
    if language and content.startswith(_HEADERS[language].strip()):
        return path.removesuffix(extension), "SOURCE", language
    return path, "RAW", None


def _notebook_language(form: str, language: str | None, content: bytes) -> str | None:
    match form:
        case "RAW":
            return None
        case "SOURCE" if language in _HEADERS:
            return language
        case "SOURCE":
            raise InvalidParameter(f"A SOURCE import needs a language: one of {', '.join(_HEADERS)}.")
        case "JUPYTER":
            try:
                json.loads(content)
            except (ValueError, RecursionError):
                raise InvalidParameter("The content is not a Jupyter notebook.") from None
            return "PYTHON"
        case "DBC" | "HTML" | "R_MARKDOWN":
            raise NotServed(f"imports in the {form} format")
    raise InvalidParameter(f"Unknown format {form}.")
