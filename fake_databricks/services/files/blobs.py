"""This module stores files by path. DBFS is one such store, and each volume is another."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from fake_databricks.core.clock import Clock
from fake_databricks.core.errors import AlreadyExists, InvalidParameter, NotFound

MAX_DEPTH = 100
_ROOT = "/"


class Blob(NamedTuple):
    """A blob is a file or a folder."""

    content: bytes | None
    """A folder has None."""
    modified: int

    @property
    def is_folder(self) -> bool:
        return self.content is None


class Blobs:
    """This is one tree of files and folders."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._blobs = {_ROOT: Blob(None, clock.now)}

    def get(self, path: str) -> Blob:
        blob = self._blobs.get(clean_path(path))
        if blob is None:
            raise NotFound(f"No file or directory exists on path {path}.")
        return blob

    def read(self, path: str) -> bytes:
        content = self.get(path).content
        if content is None:
            raise InvalidParameter(f"{path} is a directory.")
        return content

    def put(self, path: str, content: bytes | None, *, overwrite: bool = True) -> None:
        """Writes a file, or makes a folder if `content` is None. It also makes the folders on the way."""
        path = clean_path(path)
        new = Blob(content, self._clock.now)
        old = self._blobs.get(path)
        if old is not None:
            if old.is_folder and new.is_folder:
                return
            if old.is_folder or new.is_folder or not overwrite:
                raise AlreadyExists(f"A file or directory already exists at the input path {path}.")
        self.put(posixpath.dirname(path), None)
        self._blobs[path] = new

    def children(self, path: str) -> list[tuple[str, Blob]]:
        """Gives the path and the blob of each entry of a folder, in order."""
        folder = clean_path(path)
        self.get(folder)
        child_paths = [other for other in self._blobs if other != _ROOT and posixpath.dirname(other) == folder]
        return [(child_path, self._blobs[child_path]) for child_path in sorted(child_paths)]

    def delete(self, path: str, *, recursive: bool = False) -> None:
        children = self.children(path)
        if (children and not recursive) or clean_path(path) == _ROOT:
            raise InvalidParameter(f"{path} is the root, or a directory that is not empty.")
        for child_path, _ in children:
            self.delete(child_path, recursive=True)
        del self._blobs[clean_path(path)]

    def files(self) -> Iterator[str]:
        """Gives the path of every file, at any depth."""
        return (path for path, blob in self._blobs.items() if not blob.is_folder)


def clean_path(path: str) -> str:
    """Gives a path without `dbfs:` and without doubled or trailing slashes, or refuses it."""
    without_scheme = path.removeprefix("dbfs:")
    names = [name for name in without_scheme.split("/") if name]
    if not without_scheme.startswith("/") or "." in names or ".." in names or len(names) > MAX_DEPTH:
        raise InvalidParameter(f"Path must be absolute, without '.' or '..', and at most {MAX_DEPTH} deep: {path}")
    return "/" + "/".join(names)
