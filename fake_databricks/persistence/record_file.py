"""This module reads and writes the SQLite file of a store: one JSON record for each object, with a checksum."""

import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from fake_databricks.core.errors import NotStored
from fake_databricks.persistence.folder import StoreFolder

FORMAT = 2
_SCHEMA = f"""
BEGIN;
CREATE TABLE sections (id INTEGER PRIMARY KEY, scope TEXT, name TEXT, version INTEGER);
CREATE TABLE records (id INTEGER PRIMARY KEY, section INTEGER, key TEXT, record TEXT, checksum INTEGER);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Section(NamedTuple):
    """A section holds the records of one table. Its scope says whose table that is, such as one workspace's."""

    id: int
    scope: str
    name: str
    version: int


class Row(NamedTuple):
    """A row is one record as it is stored. A table's records are in the order of their rows' ids."""

    id: int
    section_id: int
    key: bytes
    record: bytes

    @property
    def checksum(self) -> int:
        return zlib.crc32(b"%d %d %b %b" % self)


class Batch(NamedTuple):
    """A batch is what one commit changes."""

    sections: list[Section]
    rows: list[Row]
    deleted_row_ids: list[int]


class RecordFile:
    """This is the open file. It is read whole when it is opened, and from then on only written."""

    def __init__(self, folder: StoreFolder, database: sqlite3.Connection) -> None:
        self._database = database
        self._path = folder.database_path.absolute()
        with folder.reading():
            if folder.format_of(database) == 0:
                database.executescript(_SCHEMA)
            query = "SELECT id, scope, name, version FROM sections"
            self.sections = [Section(*fields) for fields in database.execute(query)]
            """The sections that the file had when it was opened."""
            self.rows_by_section = self._read_rows(folder)
            """A table takes its rows from here when it is opened."""
        last_row_ids = [rows[-1].id for rows in self.rows_by_section.values()]
        self._last_id = max([*last_row_ids, *(section.id for section in self.sections)], default=0)

    def _read_rows(self, folder: StoreFolder) -> dict[int, list[Row]]:
        rows_by_section = defaultdict(list)
        query = """
            SELECT id, CAST(section AS INTEGER), CAST(key AS BLOB), CAST(record AS BLOB), checksum
            FROM records ORDER BY id
        """
        for row_id, section_id, key, record, checksum in self._database.execute(query):
            row = Row(row_id, section_id or 0, key or b"", record or b"")
            if row.checksum != checksum:
                raise folder.refusal("is damaged: a record fails its checksum")
            rows_by_section[section_id].append(row)
        if not rows_by_section.keys() <= {section.id for section in self.sections}:
            raise folder.refusal("is damaged: a section is missing")
        return dict(rows_by_section)

    def new_id(self) -> int:
        """Gives an id for a row or a section, higher than any before it."""
        self._last_id += 1
        return self._last_id

    def write(self, batch: Batch) -> None:
        """Writes all of a batch, or none of it and raises `NotStored`."""
        if not self._path.exists():  # SQLite would go on writing to the open file.
            raise NotStored(f"{self._path} has been moved or deleted")
        database = self._database
        try:
            database.execute("BEGIN")
            database.executemany("REPLACE INTO sections VALUES (?, ?, ?, ?)", batch.sections)
            database.executemany("DELETE FROM records WHERE id = ?", [(row_id,) for row_id in batch.deleted_row_ids])
            database.executemany("REPLACE INTO records VALUES (?, ?, ?, ?, ?)", _as_columns(batch.rows))
            database.commit()
        except sqlite3.Error as error:
            with suppress(sqlite3.Error):  # If this fails too, SQLite rolls back before it next uses the file.
                database.rollback()
            raise NotStored(str(error)) from None

    def close(self) -> None:
        self._database.close()


def _as_columns(rows: Iterable[Row]) -> list[tuple[int, int, str, str, int]]:
    return [(row.id, row.section_id, row.key.decode(), row.record.decode(), row.checksum) for row in rows]
