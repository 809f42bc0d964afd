"""This module gives the base each `--var-file` as the revision has it, so that a change to the file is a change."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import mkdtemp

from tofu_harness.check.versions import Base


class StagedVarFiles:
    """A `Tofu` keeps its files for all versions. So a changed one is given as a copy, which is then written anew."""

    def __init__(self, given: Sequence[Path], base: Base | None) -> None:
        self._copies: dict[Path, Path] = {}
        if base and base.old_var_files:
            # The checks of `--each` share the prefix. `Base.in_users_terms` knows this folder by its name.
            folder = Path(mkdtemp(prefix=f"{base.prefix.name}-", dir=base.prefix.parent))
            for file, old_file in base.old_var_files.items():
                copy = self._copies[file] = folder / file.resolve().relative_to("/")
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(old_file, copy)
        self.paths = [self._copies.get(file, file) for file in given]

    def move_on_to_working_tree(self) -> None:
        for file, copy in self._copies.items():
            shutil.copyfile(file, copy)
