"""This module makes a copy of a folder in which relative paths still work.

The copy stands at the folder's own path below a scratch root. Everything around it is a link to the
real thing, so `../common/x.yaml` is found, while every folder that we or tofu write in is our own.
"""

import os
import re
import shutil
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from tofu_harness.module.configuration import SUFFIXES

MAX_COPIED_FILES = 1000
MAX_COPIED_BYTES = 50 * 2**20
_FOLDERS_LEFT_AS_LINKS = re.compile(r"\..*|node_modules|venv")
_WRITTEN_BY_TOFU = (*SUFFIXES, ".tfvars", ".hcl")


class Shadow:
    """A shadow mirrors the whole file system in links, and turns chosen folders into copies.

    A large folder has only its configuration copied, and its data is read in place. `copies_all_data` is for a module
    that might write to its data files, which it must not do through a link.
    """

    def __init__(self, root: Path, *, copies_all_data: bool) -> None:
        root.mkdir()
        self.root = root.resolve()
        self._copies_all_data = copies_all_data
        self._copied: set[Path] = set()
        self._read_in_place: list[Path] = []
        link_entries(Path("/"), self.root)

    def place(self, real: Path) -> Path:
        return self.root / real.relative_to("/")

    def shown(self, folder: Path) -> Path:
        """Returns the user's path to a folder of the copy."""
        real = Path("/") / folder.relative_to(self.root)
        if real.is_relative_to(Path.cwd()):
            return real.relative_to(Path.cwd())
        return real

    def open_way_to(self, folder: Path) -> Path:
        """Turns a folder below the root, and the way to it, from links into folders of our own.

        Returns where the folder really is. Tofu follows a user's link to a module, and then climbs from its target.
        """
        current = self.root
        for name in folder.relative_to(self.root).parts:
            current /= name
            if not current.is_symlink():
                continue
            if _mirrors_a_real_folder(current):
                _open_up(current)
            else:
                current = self._redirect(current)
        return current

    def _redirect(self, link: Path) -> Path:
        """Points a user's link at the shadow of its target, and returns that."""
        target = link.resolve()
        if not target.is_relative_to(self.root):
            target = self.open_way_to(self.place(target))
        link.unlink()
        link.symlink_to(os.path.relpath(target, link.parent))
        return target

    def copy(self, folder: Path, leave_out: Collection[str] = ()) -> None:
        """Copies the files of a folder that `open_way_to` has returned."""
        if folder in self._copied:
            return
        for name in leave_out:
            (folder / name).unlink(missing_ok=True)
        if self._copies_all_data or self._is_small(folder):
            self._copy_tree(folder)
        else:
            self._copy_configuration(folder)

    def copy_all_data(self) -> None:
        """Copies the data of large folders too, after all."""
        while self._read_in_place:
            self._copy_tree(self._read_in_place.pop())

    def _copy_tree(self, folder: Path) -> None:
        self._copied.add(folder)
        for link in _links_in(folder):
            if link.is_file():
                _replace_with_copy(link)
            elif self._is_folder_to_copy(link):
                _open_up(link)
                self._copy_tree(link)

    def _copy_configuration(self, folder: Path) -> None:
        self._copied.add(folder)
        self._read_in_place.append(folder)
        for name in os.listdir(folder):
            if name.endswith(_WRITTEN_BY_TOFU) and (folder / name).is_file():
                _replace_with_copy(folder / name)

    def _is_folder_to_copy(self, link: Path) -> bool:
        """The user's own links to folders stay links, since they may loop."""
        if not link.is_dir() or _FOLDERS_LEFT_AS_LINKS.fullmatch(link.name):
            return False
        return _mirrors_a_real_folder(link) and not self.root.is_relative_to(link.readlink())

    def _is_small(self, folder: Path) -> bool:
        total_bytes = 0
        for count, file in enumerate(self._files_to_copy(folder), start=1):
            with suppress(OSError):
                total_bytes += file.stat().st_size
            if count > MAX_COPIED_FILES or total_bytes > MAX_COPIED_BYTES:
                return False
        return True

    def _files_to_copy(self, folder: Path) -> Iterator[Path]:
        for link in _links_in(folder):
            if link.is_file():
                yield link
            elif self._is_folder_to_copy(link):
                for parent, subfolders, names in os.walk(link):
                    subfolders[:] = [name for name in subfolders if not _FOLDERS_LEFT_AS_LINKS.fullmatch(name)]
                    yield from (Path(parent, name) for name in names)


def link_entries(real: Path, folder: Path) -> None:
    """Fills `folder` with a link to each entry of `real`."""
    with suppress(PermissionError):
        for name in os.listdir(real):
            os.symlink(os.path.join(real, name), os.path.join(folder, name))


def _links_in(folder: Path) -> Iterator[Path]:
    paths = (folder / name for name in os.listdir(folder))
    return (path for path in paths if path.is_symlink())


def _mirrors_a_real_folder(link: Path) -> bool:
    """The shadow's own links are absolute, and lead straight to the entry that they stand for."""
    target = link.readlink()
    return target.is_absolute() and not target.is_symlink()


def _open_up(link: Path) -> None:
    """Turns a link to a folder into a folder of links."""
    real = link.resolve()
    link.unlink()
    link.mkdir()
    link_entries(real, link)


def _replace_with_copy(path: Path) -> None:
    if not path.is_symlink():
        return
    real = path.resolve()
    path.unlink()
    shutil.copy(real, path)
    path.chmod(path.stat().st_mode | stat.S_IWUSR)
