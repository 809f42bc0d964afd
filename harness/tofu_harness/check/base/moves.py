"""This module tells a module that has moved from one that is deleted beside another that is new."""

import re
from collections.abc import Iterable
from itertools import product
from pathlib import Path

from tofu_harness.contract.reader import FILE_NAMES
from tofu_harness.module.configuration import SUFFIXES

_LEAST_LIKENESS = 0.5
"""Git takes the same share for a renamed file."""
_SETTINGS = re.compile(r"(?ms)^terraform\s*\{.*?^\}")
"""Most modules of a repository have the same providers, so that block tells little."""
_A_WORD = re.compile(r"\w")


def find_moves(vanished: Iterable[Path], appeared: Iterable[Path]) -> dict[Path, Path]:
    """Maps each new folder to the old one whose lines are most like its own. Of equals, one of its name comes first."""
    old_lines = {folder: _lines_of(folder) for folder in vanished}
    new_lines = {folder: _lines_of(folder) for folder in appeared}
    pairs = [
        (_likeness(old_lines[old], new_lines[new]), old.name == new.name, old, new)
        for old, new in product(old_lines, new_lines)
        if old.name == new.name or not _each_has_its_own_name(old, new, old_lines[old], new_lines[new])
    ]
    moves: dict[Path, Path] = {}
    for likeness, _, old, new in sorted(pairs, reverse=True):
        if likeness >= _LEAST_LIKENESS and new not in moves and old not in moves.values():
            moves[new] = old
    return moves


def _each_has_its_own_name(old: Path, new: Path, old_lines: set[str], new_lines: set[str]) -> bool:
    """A copy in which `prod` has become `staging`, in the folder's name and in the code, is another deployment."""
    return any(line.replace(old.name, new.name) in new_lines for line in old_lines - new_lines)


def _lines_of(folder: Path) -> set[str]:
    lines = set()
    for file in folder.iterdir():
        if file.is_file() and file.name.lower().endswith((*SUFFIXES, ".tfvars", *FILE_NAMES)):
            text = _SETTINGS.sub("", file.read_text(encoding="utf-8-sig", errors="replace"))
            lines |= {"".join(line.split()) for line in text.splitlines() if _A_WORD.search(line)}
    return lines


def _likeness(one: set[str], other: set[str]) -> float:
    return len(one & other) / max(len(one), len(other), 1)
