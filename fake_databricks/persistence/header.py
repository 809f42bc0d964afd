"""This module holds a store's header, which says what its workspace was made with."""

import json
from dataclasses import dataclass
from pathlib import Path

from fake_databricks.control.workspace_file import read_settings
from fake_databricks.core import documents
from fake_databricks.core.json_objects import Json


@dataclass(frozen=True)
class Header:
    """A store keeps its workspace file, so that a restart and a reset need none."""

    workspace: Json | None
    """The workspace file's content, or None if there was no file."""
    execute: bool
    tokens: dict[str, str]
    """The tokens that the workspace accepts. These may include a random one that the file does not have."""

    @property
    def settings(self) -> Json:
        return (self.workspace or {}) | {"tokens": self.tokens}

    def allows(self, asked: "Header") -> bool:
        """Says whether a store with this header gives what a command line asks for."""
        has_other_file = asked.workspace is not None and asked.workspace != self.workspace
        lacks_execute = asked.execute and not self.execute
        return not has_other_file and not lacks_execute


def header_for(file: Path | None, *, execute: bool) -> Header:
    """Makes the header of a new store, or raises `SetupError` for a mistake in the workspace file."""
    tokens = dict(read_settings(file, execute=execute).tokens)
    document = documents.load(file).value if file else None
    # YAML may have a number as a key, which comes back from the store as a text.
    return Header(json.loads(json.dumps(document)), execute, tokens)
