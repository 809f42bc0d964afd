"""This module says what became of each deployment between a revision and the working tree."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from fake_databricks import SetupError
from tofu_harness.check.base.moves import find_moves
from tofu_harness.check.base.repository import Repository
from tofu_harness.check.base.snapshot import Snapshot
from tofu_harness.check.discovery import deployments_under, is_checkable, modules_under
from tofu_harness.contract.reader import FILE_NAMES
from tofu_harness.module.configuration import config_files


class Fate(NamedTuple):
    """A fate is what a change does to one deployment. Its paths are real ones."""

    path: Path
    """This is where the deployment is, or where it was if it is deleted."""
    old_path: Path | None
    """A new deployment has none."""
    is_deleted: bool = False


class RepositoryChange:
    """This is the difference between a revision and the working tree of the repository that holds the paths."""

    def __init__(self, ref: str, paths: Sequence[Path], scratch: Path) -> None:
        repository = Repository.around(paths[0])
        for path in paths[1:]:
            if Repository.around(path).root != repository.root:
                raise SetupError(f"--base: {paths[0]} and {path} are not in the same git checkout")
        self.checkout = repository.root
        self.ref = ref
        self.commit = repository.commit_of(ref)
        self.snapshot = Snapshot(repository, self.commit, scratch)

    def fate_at(self, path: Path) -> Fate:
        if path.name.lower() in FILE_NAMES:
            path = path.parent
        real = path.resolve()
        files = config_files(real) if real.is_dir() else []
        self._refuse_if_ignored(path, files or [real])
        fate = self._fate(real, self.snapshot.resolve(path))
        if not fate:
            problem = f"{path}: no module or contract is there, in the working tree or at {self.ref}."
            raise SetupError(f"{problem} To check those under it, add --each." if modules_under(real) else problem)
        return fate

    def fates_under(self, path: Path) -> list[Fate]:
        """A module that only the change has turned into a child module was still deployed by itself."""
        folder = path.resolve()
        self._refuse_if_ignored(path, [folder])
        old_folder = self.snapshot.resolve(path)
        now = deployments_under(folder, self.snapshot.ignored)
        before = deployments_under(self.snapshot.place(old_folder))
        names = {each.relative_to(folder) for each in now}
        names |= {self.snapshot.real(each).relative_to(old_folder) for each in before}
        fates = (self._fate(folder / name, old_folder / name) for name in sorted(names))
        return [fate for fate in fates if fate] or [self.fate_at(path)]

    def _refuse_if_ignored(self, path: Path, contents: Sequence[Path]) -> None:
        """Its base would be the working tree's own files, and so would show no change."""
        if all(self.snapshot.ignored & {each, *each.parents} for each in contents):
            raise SetupError(f"{path}: git ignores it, so {self.ref} has no version of it. Check it without --base.")

    def _fate(self, path: Path, old_path: Path) -> Fate | None:
        was_there = is_checkable(self.snapshot.place(old_path))
        if is_checkable(path):
            return Fate(path, old_path if was_there else self._old_by_new.get(path))
        if not was_there:
            return None
        for new, old in self._old_by_new.items():
            if old == old_path:
                return Fate(new, old)
        return Fate(path, old_path, is_deleted=True)

    @cached_property
    def _old_by_new(self) -> dict[Path, Path]:
        """These are the folders of the modules that have moved."""
        snapshot = self.snapshot
        before = set(map(snapshot.real, modules_under(snapshot.place(self.checkout))))
        now = set(modules_under(self.checkout, snapshot.ignored))
        moves = find_moves(map(snapshot.place, before - now), now - before)
        return {new: snapshot.real(old) for new, old in moves.items()}
