"""This module reads and writes the SQLite file of a store: a list of JSON entries, each with a checksum."""

import json
import sqlite3
import zlib
from pathlib import Path

from fake_databricks.core.errors import SetupError
from fake_databricks.core.json_objects import Json

FORMAT = 1
FILE_NAME = "workspace.sqlite"
_FIRST_ENTRIES = 2
"""Every store has at least its header and the entry of its start."""


class EntryFile:
    """An entry file is locked from when it is opened until its process ends, so only one server can use it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            self._database = sqlite3.connect(
                folder / FILE_NAME, timeout=0, isolation_level=None, check_same_thread=False
            )
            # A killed process loses nothing that it has handed to the system, so there is no wait for the disk.
            self._database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF; BEGIN EXCLUSIVE; COMMIT"
            )
        except sqlite3.Error as error:
            raise self._refusal_for(error) from None

    def refusal(self, problem: str) -> SetupError:
        return SetupError(f"the state in {self._folder} {problem}; it was left as it is")

    def read(self) -> list[Json]:
        """Returns the entries, the oldest first. A new file has none."""
        try:
            [(file_format,)] = self._database.execute("PRAGMA user_version")
            if file_format > FORMAT:
                raise self.refusal(f"has format {file_format}, which is newer than this release's {FORMAT}")
            has_tables = self._database.execute("SELECT 1 FROM sqlite_master").fetchall() != []
            if not file_format and not has_tables:
                return []
            entries = self._read_checked()
        except sqlite3.Error as error:
            raise self._refusal_for(error) from None
        if file_format and len(entries) < _FIRST_ENTRIES:
            raise self.refusal("is damaged: its first entries are missing")
        return entries

    def create(self, header: Json, start: Json) -> None:
        """Writes a new file's first entries in one transaction, so that no file has only a part of them."""
        self._database.execute("BEGIN")
        self._database.execute("CREATE TABLE entries (id INTEGER PRIMARY KEY, entry TEXT, checksum INTEGER)")
        self._database.execute(f"PRAGMA user_version = {FORMAT}")
        self.append(header)
        self.append(start)
        self._database.execute("COMMIT")

    def append(self, entry: Json) -> None:
        text = json.dumps(entry)
        self._database.execute("INSERT INTO entries (entry, checksum) VALUES (?, ?)", (text, zlib.crc32(text.encode())))

    def drop_all_but_header_and_last(self) -> None:
        self._database.execute("DELETE FROM entries WHERE id > 1 AND id < (SELECT max(id) FROM entries)")

    def _read_checked(self) -> list[Json]:
        if self._database.execute("PRAGMA integrity_check").fetchall() != [("ok",)]:
            raise self.refusal("is damaged: it fails SQLite's own check")
        entries = []
        for text, checksum in self._database.execute("SELECT CAST(entry AS BLOB), checksum FROM entries ORDER BY id"):
            if zlib.crc32(text or b"") != checksum:
                raise self.refusal("is damaged: an entry fails its checksum")
            entries.append(json.loads(text))
        return entries

    def _refusal_for(self, error: sqlite3.Error) -> SetupError:
        if "locked" in str(error):
            return self.refusal("is in use by another server")
        return self.refusal(f"is damaged: {error}")
