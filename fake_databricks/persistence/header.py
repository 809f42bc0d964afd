"""This module holds a store's header, which says what its workspace was made with."""

import json
from dataclasses import dataclass
from pathlib import Path

from fake_databricks.control.workspace_file import Settings, read_settings
from fake_databricks.core import documents
from fake_databricks.core.json_objects import Json


@dataclass(frozen=True)
class Header:
    """A store keeps its workspace file, so that a restart and a reset need none."""

    workspace: Json | None
    """The workspace file's content, or None if there was no file."""
    execute: bool
    settings: Settings
    """These are kept as they were read, so that no later rule about the file can lock the user out."""


def header_for(file: Path | Json | None, *, execute: bool) -> Header:
    """Makes the header of a new store, or raises `SetupError` for a mistake in the workspace file."""
    settings = read_settings(file, execute=execute)
    document = documents.load(file).value if isinstance(file, Path) else file
    # It is compared with what comes back from a store, which holds only JSON.
    return Header(json.loads(json.dumps(document)), execute, settings)
