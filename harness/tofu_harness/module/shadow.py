"""A copy of a module in which relative paths still work.

The copy stands at the module's own path below a scratch root. Everything around it is a link to the
real thing, so `../common/x.yaml` is found, while every folder that we or tofu write in is our own.
"""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

_NEVER_COPIED = re.compile(r"\.terraform|terraform\.tfstate\.d|.*\.tfstate(\..*)?")
_ONLY_LINKED = re.compile(r"\..*|node_modules|venv")


class Shadow:
    def __init__(self, root: Path) -> None:
        root.mkdir()
        self.root = root.resolve()
        self._copied: set[Path] = set()
        _link_entries(Path("/"), self.root)

    def holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.root)

    def place(self, real: Path) -> Path:
        return self.root / real.relative_to("/")

    def shown(self, folder: Path) -> Path:
        """The user's path to a folder of the copy."""
        real = Path("/") / folder.relative_to(self.root)
        return real.relative_to(Path.cwd()) if real.is_relative_to(Path.cwd()) else real

    def copy(self, folder: Path) -> Path:
        """Turns a folder below the root, and the way to it, from links into folders of our own."""
        current = self.root
        for name in Path(os.path.normpath(folder)).relative_to(self.root).parts:
            current /= name
            if current.is_symlink():
                _open_up(current)
        self._copy_entries(current)
        return current

    def _copy_entries(self, folder: Path) -> None:
        if folder in self._copied:
            return
        self._copied.add(folder)
        for entry in list(folder.iterdir()):
            if _NEVER_COPIED.fullmatch(entry.name):
                if entry.is_symlink():
                    entry.unlink()
            elif not entry.is_symlink():
                continue
            elif entry.is_file():
                real = entry.resolve()
                entry.unlink()
                shutil.copy(real, entry)
                entry.chmod(entry.stat().st_mode | 0o200)
            elif entry.is_dir() and self._is_worth_copying(entry):
                _open_up(entry)
                self._copy_entries(entry)

    def _is_worth_copying(self, link: Path) -> bool:
        """The user's own links to folders stay links: they may loop."""
        real = link.readlink()
        return not _ONLY_LINKED.fullmatch(link.name) and not real.is_symlink() and not self.root.is_relative_to(real)


def _open_up(link: Path) -> None:
    real = link.resolve()
    link.unlink()
    link.mkdir()
    _link_entries(real, link)


def _link_entries(real: Path, folder: Path) -> None:
    with suppress(PermissionError):
        for name in os.listdir(real):
            (folder / name).symlink_to(real / name)
