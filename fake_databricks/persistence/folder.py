"""This module guards the folder of a store: who may read it, who is using it, and whether it can be opened at all."""

import fcntl
import os
import re
import shutil
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from fake_databricks.core.errors import SetupError, store_refusal
from fake_databricks.services.sql.duck.file_names import ALL_SUFFIXES

FILE_NAME = "workspace.sqlite"
KEPT_FILE_NAME = "workspace.format-1.sqlite"
OWNER_ONLY = 0o600
_RECORD_FILES = (FILE_NAME, f"{FILE_NAME}-journal")
_ROW_FILE = re.compile(rf"workspace(\.metastore-[0-9a-f-]{{36}})?({'|'.join(map(re.escape, ALL_SUFFIXES))})")
_OWNER_ONLY_FOLDER = 0o700
_IN_USE = "is in use by another server"
_READ_ONLY = "is read-only: make its folder and its files writable, or serve a copy"


class StoreFolder:
    """A store's folder is locked from when it is opened until it is closed, so that only one server can use it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.database_path = path / FILE_NAME
        self.migration_path = path / "workspace.migrating"
        """A migration builds the new store in this folder."""
        with self.reading():
            path.mkdir(mode=_OWNER_ONLY_FOLDER, parents=True, exist_ok=True)
            self._check_writable()
            # SQLite's own lock would not do: a migration replaces the file, and a lock file would touch the folder.
            self._descriptor = os.open(path, os.O_RDONLY)
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            self.close()
            raise self.refusal(_IN_USE) from None

    def refusal(self, problem: str) -> SetupError:
        return store_refusal(self.path, problem)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turns an error of SQLite or of the system into a refusal that names its cause."""
        try:
            yield
        except sqlite3.Error as error:
            raise self.refusal(_problem_of(error)) from None
        except OSError as error:
            raise self.refusal(f"cannot be opened: {error.strerror}") from None

    def connect(self) -> sqlite3.Connection:
        """Opens and locks the SQLite file, which is made if the folder holds no store."""
        with self.reading(), ExitStack() as on_refusal:
            has_records = self.database_path.exists() and self.database_path.stat().st_size > 0
            if not has_records:
                if self.row_files():
                    raise self.refusal(f"is damaged: it has rows, but its {FILE_NAME} is missing or empty")
                self.database_path.touch(OWNER_ONLY)  # SQLite gives its journal the same mode.
            database = sqlite3.connect(self.database_path, timeout=0, isolation_level=None, check_same_thread=False)
            on_refusal.callback(database.close)
            # A killed process loses nothing that it has handed to the system, so there is no wait for the disk.
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF; BEGIN EXCLUSIVE; COMMIT")
            on_refusal.pop_all()
        return database

    def check_structure(self, database: sqlite3.Connection) -> None:
        with self.reading():
            if database.execute("PRAGMA quick_check").fetchall() != [("ok",)]:
                raise self.refusal("is damaged: it fails SQLite's own check")

    def format_of(self, database: sqlite3.Connection) -> int:
        """Gives the format of the store, or 0 for a file that has nothing in it yet."""
        with self.reading():
            [(store_format,)] = database.execute("PRAGMA user_version")
            if store_format <= 0 and database.execute("SELECT 1 FROM sqlite_master").fetchall():
                raise self.refusal(f"is damaged: {FILE_NAME} is not a store")
        return max(int(store_format), 0)

    def restrict_to_owner(self) -> None:
        """A copy of a store may have lost the modes of its files."""
        for path in (*self._existing(*_RECORD_FILES, KEPT_FILE_NAME), *self.row_files()):
            with suppress(PermissionError):  # Only a file's owner may change its mode.
                path.chmod(OWNER_ONLY)

    def remove_migration(self) -> None:
        """Removes what a migration has left, whether it ended or was killed."""
        shutil.rmtree(self.migration_path, ignore_errors=True)

    def row_files(self) -> list[Path]:
        """Each metastore has a file of rows, beside which DuckDB may keep others."""
        return sorted(path for path in self.path.iterdir() if _ROW_FILE.fullmatch(path.name))

    def close(self) -> None:
        os.close(self._descriptor)

    def _existing(self, *names: str) -> list[Path]:
        """The folder may hold the user's own files too, so ours are known by their exact names."""
        return [self.path / name for name in names if (self.path / name).exists()]

    def _check_writable(self) -> None:
        # The mode counts too, since the system would let root write to a store that its owner has protected.
        for path in (self.path, *self._existing(*_RECORD_FILES), *self.row_files()):
            if not os.access(path, os.W_OK) or not path.stat().st_mode & stat.S_IWUSR:
                raise self.refusal(_READ_ONLY)


def _problem_of(error: sqlite3.Error) -> str:
    # Python gives no name to an error that it raises itself, such as for text that is not UTF-8.
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith("SQLITE_BUSY"):
        return _IN_USE
    if name.startswith("SQLITE_READONLY"):
        return _READ_ONLY
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")):
        return f"cannot be opened: {error}"
    return f"is damaged: {error}"
