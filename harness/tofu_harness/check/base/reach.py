"""This module says whether changed files can affect a deployment. A doubt counts as yes, since no means no check.

A deployment reads its own folder, those of its child modules, and whatever a link or a `..` in their files leads to.
"""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tofu_harness.assume.folder import FOLDER
from tofu_harness.check.discovery import walk
from tofu_harness.module.configuration import config_files
from tofu_harness.module.requirements import modules_in_place

_MAY_NAME_PATHS = (".tfvars", ".yaml", ".yml", ".json", ".hcl", ".tftpl", ".tpl")
_MAX_SCANNED_BYTES = 2**20
_OWN_FOLDER = re.compile(r"\$\{\s*(?:abspath\(\s*)?path\.(?:module|root|cwd)\s*\)?\s*\}")
_COMMENT_LINE = re.compile(r"(?m)^[ \t]*(?:#|//).*")
_PLAIN_CLIMB = re.compile(r"""(?<![^\s"'=:,(\[])(?:\./)*+\.\./[\w./@+-]*+(?P<closed>["'])?""")
"""This is a path that starts by going up, as far as it is written out."""
_ANY_CLIMB = re.compile(r"""(?<=[/"'])\.\.(?=[/"'])|\bdirname\(""")


class _Place(NamedTuple):
    """This is a file or a folder that is read. If only the start of its name is known, it is any that starts so."""

    path: str
    is_whole_name: bool = True


_EVERYWHERE = _Place("/")


class Reach:
    """This is the reach of one change. Only the checkout is searched, and not what git ignores there."""

    def __init__(self, checkout: Path, changed: Collection[Path], ignored: Collection[Path] = ()) -> None:
        self._checkout = checkout
        self._ignored = ignored
        self._changed = set(map(str, changed))
        self._holding_a_change = {str(each) for path in changed for each in (path, *path.parents)}

    def includes(self, deployment: Path, given: Sequence[str] = ()) -> bool:
        """`given` are the texts of the values that the command line gives it, which may name paths too."""
        return any(map(self._is_changed, self._places_read_by(deployment, given)))

    def _is_changed(self, place: _Place) -> bool:
        if any(str(folder) in self._changed for folder in Path(place.path).parents):
            return True  # A submodule or a link changes as a whole.
        if place.is_whole_name:
            return place.path in self._holding_a_change
        return any(path.startswith(place.path) for path in self._changed)

    def _places_read_by(self, deployment: Path, given: Sequence[str]) -> Iterator[_Place]:
        """This is lazy: once a place holds a change, no further one is searched."""
        root = deployment if deployment.is_dir() else deployment.parent
        modules = modules_in_place(root)
        if any("${" in source or not source for module in modules for source in module.child_sources()):
            yield _EVERYWHERE
        folders = list(dict.fromkeys([root, *(module.folder for module in modules)]))
        texts = [*given, *(_text_of(file) for folder in folders for file in config_files(folder))]
        climbs = (place for text in texts for place in _climbs_in(text, folders))
        places = list(dict.fromkeys([*(_Place(str(folder)) for folder in folders), *climbs]))
        for place in places:  # The list grows as links and data files lead further.
            yield place
            if Path(place.path).is_relative_to(self._checkout):
                further = dict.fromkeys(self._leads_from(Path(place.path), folders))
                places.extend(each for each in further if each not in places)

    def _leads_from(self, path: Path, folders: Sequence[Path]) -> Iterator[_Place]:
        yield _Place(os.path.realpath(path))
        inside = (folder / name for folder, names in walk(path, self._ignored) for name in names)
        for entry in (path, *inside):
            if entry.is_symlink():
                yield _Place(os.path.realpath(entry))
            elif entry.name == FOLDER:
                yield _Place(str(entry))
            elif entry.suffix.lower() in _MAY_NAME_PATHS and entry.is_file() and not entry.name.endswith(".tf.json"):
                is_too_large = entry.stat().st_size > _MAX_SCANNED_BYTES
                yield from [_EVERYWHERE] if is_too_large else _climbs_in(_text_of(entry), [entry.parent, *folders])


def _text_of(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace")


def _climbs_in(text: str, starts: Sequence[Path]) -> Iterator[_Place]:
    """A value may be passed on to any of the modules, so a path may start from any of them."""
    text = _OWN_FOLDER.sub(".", _COMMENT_LINE.sub("", text)).replace("\\", "/")
    if _ANY_CLIMB.search(_PLAIN_CLIMB.sub("", text)):
        yield _EVERYWHERE
    for climb in _PLAIN_CLIMB.finditer(text):
        written = climb[0].rstrip("\"'")
        is_whole_name = bool(climb["closed"]) or written.endswith("/")
        for start in starts:
            yield _Place(os.path.normpath(start / written), is_whole_name)
