"""This module holds the workspace's tree of folders, files and notebooks."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal

from fake_databricks.core.clock import Clock
from fake_databricks.core.errors import AlreadyExists, ApiError, NotFound, NotServed
from fake_databricks.core.ids import Ids
from fake_databricks.core.json_objects import Json, without_empty
from fake_databricks.core.limits import MAX_IMPORT_BYTES
from fake_databricks.core.names import path_parts
from fake_databricks.core.state import State
from fake_databricks.iam.identity import ADMIN
from fake_databricks.services.files.notebooks import NotebookLanguage, StoredFormat, classify_import, with_header

EntryKind = Literal["DIRECTORY", "FILE", "NOTEBOOK"]
_PathParts = tuple[str, ...]

_BUILT_IN_FOLDERS: tuple[_PathParts, ...] = (("Repos",), ("Shared",), ("Users",), ("Users", ADMIN))
_ROOT_ID_ALIAS = "0"
"""The Permissions API takes this for the id of the root folder."""
_EXPORT_FORMATS: dict[StoredFormat, tuple[str, ...]] = {
    "RAW": ("AUTO", "RAW", "SOURCE"),
    "SOURCE": ("AUTO", "SOURCE"),
    "JUPYTER": ("AUTO", "JUPYTER"),
}
"""The formats that each stored format can be exported as. The fake converts none to another."""


@dataclass
class TreeEntry:
    """An entry is a folder, a file or a notebook. Its parent's `children` hold its name."""

    object_id: int
    kind: EntryKind
    created_at: int
    modified_at: int
    content: bytes = b""
    format: StoredFormat = "RAW"
    language: NotebookLanguage | None = None
    children: dict[str, "TreeEntry"] = field(default_factory=dict)

    @property
    def is_folder(self) -> bool:
        return self.kind == "DIRECTORY"

    def descendants(self) -> Iterator[tuple[str, "TreeEntry"]]:
        """Gives all that lies below this entry, level by level, each with its relative path."""
        to_visit = deque(self.children.items())
        while to_visit:
            path, entry = to_visit.popleft()
            yield path, entry
            to_visit.extend((f"{path}/{name}", child) for name, child in entry.children.items())


class WorkspaceTree:
    """This serves the Workspace API, from one tree."""

    def __init__(self, state: State, clock: Clock, ids: Ids) -> None:
        self._clock = clock
        self._ids = ids
        self._root = self._new_entry((), "DIRECTORY")
        for parts in _BUILT_IN_FOLDERS:
            self._add_entry(self._parent_of(parts), parts, "DIRECTORY")

    def find(self, path: str) -> TreeEntry:
        entry = self._lookup(path_parts(path))
        if entry is None:
            raise NotFound(f"Path ({path}) doesn't exist.")
        return entry

    def status(self, path: str) -> Json:
        """Describes an entry, with its path as it was asked for: the provider replaces a file whose path differs."""
        entry = self.find(path)
        return without_empty(
            object_type=entry.kind,
            path=path.rstrip("/") or "/",
            object_id=entry.object_id,
            resource_id=str(entry.object_id),
            language=entry.language,
            size=len(entry.content) if entry.kind == "FILE" else None,
            created_at=None if entry.is_folder else entry.created_at,
            modified_at=None if entry.is_folder else entry.modified_at,
        )

    def listing(self, path: str) -> list[Json]:
        """Describes a folder's entries in order. The listing of a file or a notebook is that entry alone."""
        entry = self.find(path)
        if not entry.is_folder:
            return [self.status(path)]
        return [self.status(f"{path.rstrip('/')}/{name}") for name in sorted(entry.children)]

    def mkdirs(self, path: str) -> None:
        """Makes a folder, and the folders on the way to it."""
        parts = path_parts(path)
        folder = self._root
        for depth, name in enumerate(parts, start=1):
            parts_so_far = parts[:depth]
            if name not in folder.children:
                _check_parent_is_writable(parts_so_far)
                self._add_entry(folder, parts_so_far, "DIRECTORY")
            folder = folder.children[name]
            if not folder.is_folder:
                raise AlreadyExists(f"Path (/{'/'.join(parts_so_far)}) already exists and it is not a folder")

    def put(self, path: str, content: bytes, form: str, language: str | None, overwrite: bool) -> int:
        """Imports a file or a notebook in the format `form` into a folder that exists. It gives the entry's id."""
        if len(content) > MAX_IMPORT_BYTES:
            raise ApiError(f"File size imported exceeds {MAX_IMPORT_BYTES} bytes.", code="MAX_NOTEBOOK_SIZE_EXCEEDED")
        imported = classify_import(path, content, form, language)
        kind: EntryKind = "FILE" if imported.format == "RAW" else "NOTEBOOK"
        parts = path_parts(imported.path)
        folder = self._lookup(parts[:-1])
        if folder is None or not folder.is_folder:
            raise NotFound(f"The parent folder ({PurePosixPath(imported.path).parent}) does not exist.")
        _check_parent_is_writable(parts)

        entry = self._lookup(parts)
        if entry is None:
            entry = self._add_entry(folder, parts, kind)
        elif not overwrite or entry.kind != kind:
            raise AlreadyExists(f"Path ({imported.path}) already exists.")
        entry.content = content
        entry.format = imported.format
        entry.language = imported.language
        entry.modified_at = self._clock.now
        return entry.object_id

    def export(self, path: str, form: str) -> bytes:
        """Gives the content of a file or a notebook in the format `form`."""
        entry = self.find(path)
        if entry.is_folder or form not in _EXPORT_FORMATS[entry.format]:
            raise NotServed(f"the export of a {entry.kind.lower()} as {form}")
        if entry.format == "SOURCE" and entry.language:
            return with_header(entry.content, entry.language)
        return entry.content

    def check_id(self, kind: EntryKind, object_id: str) -> None:
        """Raises unless an entry of this kind has this id."""
        if kind == "DIRECTORY" and object_id in (_ROOT_ID_ALIAS, str(self._root.object_id)):
            return
        for _, entry in self._root.descendants():
            if entry.kind == kind and str(entry.object_id) == object_id:
                return
        raise NotFound(f"{kind.title()} {object_id} does not exist.")

    def tree(self, path: str) -> dict[str, bytes]:
        """Gives the content of each plain file below a folder, by relative path."""
        below = self.find(path).descendants()
        return {relative_path: entry.content for relative_path, entry in below if entry.kind == "FILE"}

    def delete(self, path: str, recursive: bool) -> None:
        parts = path_parts(path)
        if not parts:
            raise _protected("/")
        name = parts[-1]
        if parts in _BUILT_IN_FOLDERS:
            raise _protected(name)
        if self.find(path).children and not recursive:
            raise ApiError(f"Folder ({path}) is not empty", code="DIRECTORY_NOT_EMPTY")
        del self._parent_of(parts).children[name]

    def inventory(self) -> Iterator[tuple[str, str]]:
        for relative_path, entry in self._root.descendants():
            yield entry.kind.lower(), f"/{relative_path}"

    def _lookup(self, parts: _PathParts) -> TreeEntry | None:
        entry = self._root
        for name in parts:
            if name not in entry.children:
                return None
            entry = entry.children[name]
        return entry

    def _parent_of(self, parts: _PathParts) -> TreeEntry:
        """The caller knows that the parent exists."""
        parent = self._lookup(parts[:-1])
        assert parent is not None
        return parent

    def _new_entry(self, parts: _PathParts, kind: EntryKind) -> TreeEntry:
        now = self._clock.now
        return TreeEntry(self._ids.number("file", parts), kind, created_at=now, modified_at=now)

    def _add_entry(self, folder: TreeEntry, parts: _PathParts, kind: EntryKind) -> TreeEntry:
        entry = self._new_entry(parts, kind)
        folder.children[parts[-1]] = entry
        return entry


def _check_parent_is_writable(parts: _PathParts) -> None:
    """Only the service makes entries directly in `/Users`."""
    if parts[:-1] == ("Users",):
        raise _protected("Users")


def _protected(folder_name: str) -> ApiError:
    return ApiError(f"Folder {folder_name} is protected", code="DIRECTORY_PROTECTED")
