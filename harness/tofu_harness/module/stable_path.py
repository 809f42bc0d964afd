"""This module gives every working copy of one deployment the same absolute path.

A module can put that path into its resources, with `abspath` or `path.cwd`. Each version is copied to a folder of its
own, so the path would differ and show as a change. Tofu takes the name of its folder from `PWD`, so it is given a name
that leads through one link, which is pointed at whichever copy is in use.
"""

import os
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from fake_databricks.host.cache import digest
from tofu_harness.module.shadow import link_entries
from tofu_harness.module.working_copy import WorkingCopy

_COMMENT_LINE = re.compile(r"^\s*(?:#|//).*", re.MULTILINE)
_CLIMB = re.compile(r"(?:\.\./)+")
_PATH_SEPARATORS = re.compile(r'[/"]')


class View(NamedTuple):
    """A view is a tree in which a working copy stands at `path`, with its own surroundings around it."""

    root: Path
    path: Path


class StablePath:
    """This is the link of one deployment. Its name follows from the state's path, so a later command has it too."""

    def __init__(self, state_path: Path) -> None:
        self._link = Path(tempfile.gettempdir(), f"tofu-harness-{digest(os.getuid(), state_path.resolve())}")
        self._first_source: Path | None = None

    def view_of(self, copy: WorkingCopy, folder: Path) -> View:
        """Shows the copy where the first version stood. `folder` is made, if that takes a tree of its own."""
        self._first_source = self._first_source or copy.source
        if copy.source == self._first_source or _would_be_misled(copy, self._first_source):
            return View(copy.shadow.root, copy.source)
        return _view_at(self._first_source, copy, folder)

    def point_at(self, view: View) -> str:
        """Returns the value for `PWD`."""
        new_link = view.root.with_name("new-link")
        new_link.symlink_to(view.root)
        new_link.replace(self._link)
        return str(self._link / view.path.relative_to("/"))

    def close(self) -> None:
        self._link.unlink(missing_ok=True)


def _view_at(path: Path, copy: WorkingCopy, root: Path) -> View:
    """Each folder on the way to `path` shows what stands as many levels above the copy."""
    names = path.parts[1:]
    current = root
    for index, name in enumerate(names):
        current.mkdir()
        levels_up = len(names) - index
        above = Path(os.path.normpath(copy.folder / ("../" * levels_up)))
        if above.is_relative_to(copy.shadow.root):
            link_entries(above, current)
        current /= name
        current.unlink(missing_ok=True)
    current.symlink_to(copy.folder)
    return View(root, path)


def _would_be_misled(copy: WorkingCopy, path: Path) -> bool:
    """Whether the module may climb to something that standing at `path` would hide, as `../v1/x` does from `v2`.

    A doubt counts as yes: a path that differs shows as a change, but a wrong file could pass unseen.
    """
    names_upwards = path.parts[:0:-1]
    own_names_upwards = copy.source.parts[:0:-1]
    shared_names = {name for name, own in zip(names_upwards, own_names_upwards, strict=False) if name == own}
    hidden_names = set(names_upwards) - shared_names
    files = [file for module in copy.modules.values() for file in module.files.values()]
    code = _COMMENT_LINE.sub("", "\n".join(os.fsdecode(file.file_content()) for file in files))
    if ".." not in code and "dirname(" not in code:
        return False
    climbs_too_high = any(climb.count("../") > len(names_upwards) for climb in _CLIMB.findall(code))
    climbs_to_a_computed_name = "../${" in code
    return climbs_too_high or climbs_to_a_computed_name or not hidden_names.isdisjoint(_PATH_SEPARATORS.split(code))
