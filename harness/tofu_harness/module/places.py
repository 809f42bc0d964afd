"""This module finds where something is written in the user's own files, from its address or its place in the copy."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from tofu_harness.module.block import Written
from tofu_harness.module.configuration import Configuration
from tofu_harness.module.working_copy import WorkingCopy

_INSTANCE_KEY = re.compile(r'\[(?:"(?:[^"\\]|\\.)*"|[0-9]+)\]| \(deposed \w+\)')


class Place(NamedTuple):
    """A place says where something comes from, as far as that is known."""

    address: str | None = None
    file: str | None = None
    line: int | None = None


class WrittenBlock(NamedTuple):
    """A written block is a resource's or a data source's block, with the user's path to its file."""

    file: str
    written: Written | None


def as_typed(path: Path) -> Path:
    """Gives a real path as a user in the present folder would write it."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def without_keys(address: str) -> str:
    """Returns the address of the block, of which `count` and `for_each` may have made several instances."""
    return _INSTANCE_KEY.sub("", address)


class Places:
    """These are the places of one version. All of a contract's lie in its file, since its module is only generated."""

    def __init__(self, copy: WorkingCopy, contract: Path | None) -> None:
        self._copy = copy
        self._contract = contract

    @property
    def is_generated(self) -> bool:
        return self._contract is not None

    def block_at(self, address: str) -> WrittenBlock | None:
        if self._contract:
            return WrittenBlock(str(self._contract), None)
        module = self._copy.root
        names = without_keys(address).split(".")
        calls: list[str] = []
        while names[0] == "module":
            calls.append(names[1])
            names = names[2:]
            child = self._copy.child(module, calls)
            if not child or not names:
                return None
            module = child
        mode = "data" if names[0] == "data" else "resource"
        for path, file in module.files.items():
            for outer in (file, *file.blocks("check", 1)):
                for block in outer.blocks(mode, 2):
                    if list(block.labels) == names[-2:]:
                        return WrittenBlock(_shown(module, path), block.written())
        return None

    def of_diagnostic(self, address: str | None, file: str | None, line: int | None) -> Place:
        """Turns the place that tofu names in the copy into the user's own."""
        found = self._file_in_copy(file)
        if found:
            module, path = found
            return Place(address, _shown(module, path), line and module.files[path].line_as_written(line))
        if address and (block := self.block_at(address)):
            return Place(address, block.file, block.written.line if block.written else None)
        return Place(address)

    def check_block_at(self, file: str | None, line: int | None) -> str | None:
        """Names the `check` block in which a line of the copy lies, if it lies in one."""
        found = self._file_in_copy(file)
        if not found or not line or found[1].suffix == ".json":
            return None
        module, path = found
        for block in module.files[path].blocks("check", 1):
            written = block.written()
            if written and written.line <= line <= written.last_line:
                return block.labels[0]
        return None

    def has_settings_at(self, file: str | None, line: int | None) -> bool:
        """Whether the user's provider block at this line of the copy says more than its alias."""
        found = self._file_in_copy(file)
        if not found:
            return False
        module, path = found
        for block in module.files[path].blocks("provider", 1):
            written = block.written()
            if written and (written.line == line or path.suffix == ".json"):
                return any(part.name != "alias" for part in written.parts)
        return False

    def _file_in_copy(self, file: str | None) -> tuple[Configuration, Path] | None:
        if not file:
            return None
        path = Path(os.path.normpath(self._copy.folder / file))
        module = self._copy.modules.get(path.parent.resolve())
        if not module or module.folder / path.name not in module.files:
            return None
        return module, module.folder / path.name


def _shown(module: Configuration, path: Path) -> str:
    return str(module.shown / path.name)
