"""This module reads just enough of a configuration file to inspect it and to take things out of it."""

from pathlib import Path

from tofu_harness.module.block import Block
from tofu_harness.module.native_syntax import parse_native


def parse(path: Path, shown: Path) -> Block:
    """`shown` is the user's own path to the file, for messages."""
    if path.suffix == ".json":
        from tofu_harness.module.json_syntax import parse_json  # It loads a YAML parser, which is slow.

        return parse_json(path.read_bytes(), shown)
    return parse_native(path.read_bytes(), shown)
