"""This module reads the SQLite file of format 1: a list of JSON entries, each with a checksum."""

import json
import sqlite3
import zlib
from typing import NamedTuple

from fake_databricks.control.workspace_file import read_settings
from fake_databricks.core.json_objects import Json
from fake_databricks.persistence.folder import StoreFolder
from fake_databricks.persistence.header import Header

FORMAT = 1
FIRST_CHANGE_NUMBER = 2
"""The header is entry 1."""


class Log(NamedTuple):
    """A log is a header, and then each change with the clock's reading. The first is a start or a reset."""

    header: Header
    changes: list[Json]


def read_log(folder: StoreFolder, database: sqlite3.Connection) -> Log:
    folder.check_structure(database)
    entries = []
    with folder.reading():
        for text, checksum in database.execute("SELECT CAST(entry AS BLOB), checksum FROM entries ORDER BY id"):
            if not text or zlib.crc32(text) != checksum:
                raise folder.refusal("is damaged: an entry fails its checksum")
            entries.append(json.loads(text))
    if len(entries) < FIRST_CHANGE_NUMBER or "kind" in entries[0]:
        raise folder.refusal("is damaged: its first entries are missing")
    header, *changes = entries
    # The tokens may include a random one that the workspace file does not have.
    settings = read_settings((header["workspace"] or {}) | {"tokens": header["tokens"]}, execute=header["execute"])
    return Log(Header(header["workspace"], header["execute"], settings), changes)
