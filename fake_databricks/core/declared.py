"""This module reads the index of the declarations, which `tools/declared_index.py` writes.

It holds what must be known of a declaration before its module is loaded.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

INDEX_FILE = Path(__file__).with_suffix(".jsonl")


class IndexEntry(NamedTuple):
    """An index entry describes one declaration. Its fields are explained in `resources/declaration.py`."""

    name: str
    module: str
    prefixes: Sequence[str] = ()
    """Each of its paths starts with one of these. An account's id stands in them as `{account_id}`."""
    inventory_kind: str = ""
    """A service that keeps no documents has none."""
    terraform: Mapping[str, str] = {}
    permissions_path: str = ""
    is_long_running: bool = False


@cache
def declared() -> dict[str, IndexEntry]:
    """Gives the entries by name."""
    return {entry["name"]: IndexEntry(**entry) for entry in map(json.loads, INDEX_FILE.read_bytes().splitlines())}
