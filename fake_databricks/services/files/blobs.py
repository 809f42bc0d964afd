"""Files by path: those of DBFS, and those in volumes."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from fake_databricks.core.clock import Clock
from fake_databricks.core.errors import AlreadyExists, InvalidParameter, NotFound

MAX_DEPTH = 100


class Blob(NamedTuple):
    content: bytes | None
    """None for a folder."""
    modified: int


class Blobs:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._blobs = {"/": Blob(None, clock.now)}

    def get(self, path: str) -> Blob:
        if not (blob := self._blobs.get(cleaned(path))):
            raise NotFound(f"No file or directory exists on path {path}.")
        return blob

    def read(self, path: str) -> bytes:
        if (content := self.get(path).content) is None:
            raise InvalidParameter(f"{path} is a directory.")
        return content

    def put(self, path: str, content: bytes | None, *, overwrite: bool = True) -> None:
        """It makes the folders on the way."""
        old = self._blobs.get(path := cleaned(path))
        if old and old.content is None and content is None:
            return
        if old and (not overwrite or None in (old.content, content)):
            raise AlreadyExists(f"A file or directory already exists at the input path {path}.")
        self.put(posixpath.dirname(path), None)
        self._blobs[path] = Blob(content, self._clock.now)

    def children(self, path: str) -> list[tuple[str, Blob]]:
        self.get(folder := cleaned(path))
        return sorted(
            (name, blob) for name, blob in self._blobs.items() if name != "/" and posixpath.dirname(name) == folder
        )

    def delete(self, path: str, *, recursive: bool = False) -> None:
        children = self.children(path)
        if (children and not recursive) or cleaned(path) == "/":
            raise InvalidParameter(f"{path} is the root, or a directory that is not empty.")
        for name, _ in children:
            self.delete(name, recursive=True)
        del self._blobs[cleaned(path)]

    def files(self) -> Iterator[str]:
        return (path for path, blob in self._blobs.items() if blob.content is not None)


def cleaned(path: str) -> str:
    names = [name for name in path.removeprefix("dbfs:").split("/") if name]
    if not path.removeprefix("dbfs:").startswith("/") or {".", ".."} & set(names) or len(names) > MAX_DEPTH:
        raise InvalidParameter(f"Path must be absolute, without '.' or '..', and at most {MAX_DEPTH} deep: {path}")
    return "/" + "/".join(names)
