"""This module writes a revision out into a temporary folder, as the checkout would be if it were at that revision."""

import os
import shutil
from collections.abc import Set
from pathlib import Path

from fake_databricks import SetupError
from tofu_harness.assume.folder import FOLDER, folder_of
from tofu_harness.check.base.repository import Repository, TreeEntry
from tofu_harness.check.discovery import modules_under
from tofu_harness.module.places import as_typed
from tofu_harness.module.shadow import Shadow


class Snapshot:
    """A snapshot stands at the repository's own path below `scratch`, so paths that leave the repository still work."""

    def __init__(self, repository: Repository, commit: str, scratch: Path) -> None:
        self._checkout = repository.root
        self._shadow = Shadow(scratch / "base", copies_all_data=False)
        self.prefix = self._shadow.root
        self.ignored = repository.ignored()
        self.changed = repository.changed_since(commit)
        top = self.place(repository.root)
        self._shadow.open_way_to(top.parent)
        top.unlink(missing_ok=True)
        self._write(repository, commit, self.changed)
        for path in self.ignored:
            self._share(path, self.place(path))

    def place(self, real: Path) -> Path:
        return self._shadow.place(real)

    def real(self, placed: Path) -> Path:
        return Path("/") / placed.relative_to(self.prefix)

    def resolve(self, path: Path) -> Path:
        """Gives the real path that a path led to at the revision, when a link on its way may have led elsewhere."""
        target = Path(os.path.realpath(self.place(path.absolute())))
        return self.real(target) if target.is_relative_to(self.prefix) else path.resolve()

    def _write(self, repository: Repository, commit: str, changed: Set[Path]) -> None:
        """An unchanged file is copied. Git might write it with other line ends, or would have to fetch it."""
        folder = self.place(repository.root)
        folder.mkdir(parents=True, exist_ok=True)
        entries = repository.entries_of(commit)
        from_git = []
        for entry in entries:
            if entry.is_submodule:
                self._write_submodule(entry)
            elif entry.is_link or entry.path in changed:
                from_git.append(entry.path)
            else:
                copy = self.place(entry.path)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(entry.path, copy)
        repository.write_files(commit, from_git, folder)
        for entry in entries:
            if entry.is_link:
                self._keep_inside(self.place(entry.path))

    def _write_submodule(self, entry: TreeEntry) -> None:
        """One that cannot be written gets no folder, since tofu would take an empty one for an empty module."""
        if not (entry.path / ".git").exists():
            return
        submodule = Repository(entry.path)
        if submodule.find_commit(entry.object_id):
            self._write(submodule, entry.object_id, submodule.changed_since(entry.object_id))
            self.ignored |= submodule.ignored()
        elif modules_under(entry.path):
            raise SetupError(
                f"--base: the submodule {as_typed(entry.path)} lacks the commit that the base has. "
                f"Fetch it in that folder, with `git fetch origin {entry.object_id}`."
            )

    def _share(self, ignored: Path, link: Path) -> None:
        """A checkout leaves what git ignores as it is. That may be a `terraform.tfvars`, or a wheel that was built."""
        if not link.parent.is_dir() or link.parent.resolve() != link.parent or os.path.lexists(link):
            return
        if ignored.is_symlink():
            link.symlink_to(ignored.readlink())
            self._keep_inside(link)
        else:
            link.symlink_to(ignored)

    def _keep_inside(self, link: Path) -> None:
        """A link with an absolute target in the checkout would show the base a file of the working tree."""
        if not link.is_symlink() or not link.readlink().is_absolute():
            return
        target = Path(os.path.realpath(link))
        if target.is_relative_to(self._checkout):
            link.unlink()
            link.symlink_to(os.path.relpath(self.place(target), link.parent))

    def lend(self, old: Path, new: Path) -> None:
        """Gives a module's base the ignored files that have moved with the module, and the assumptions of today."""
        if old != new:
            for path in self.ignored:
                if path.is_relative_to(new):
                    self._share(path, self.place(old / path.relative_to(new)))
        self._align_assumptions(old, new)

    def _align_assumptions(self, old: Path, new: Path) -> None:
        """A base that has no assumptions borrows the new ones. If the change drops them, the base loses them too."""
        own = self.place(old) / FOLDER
        if not own.parent.is_dir() or not own.parent.resolve().is_relative_to(self.prefix):
            return
        if folder_of(new) and not os.path.lexists(own):
            own.symlink_to(new / FOLDER)
        elif not folder_of(new) and own.is_dir() and not own.is_symlink():
            shutil.rmtree(own)
