"""This module writes a revision out into a temporary folder, as the checkout would be if it were at that revision."""

import shutil
from pathlib import Path

from tofu_harness.assume.folder import FOLDER, folder_of
from tofu_harness.check.base.repository import Repository
from tofu_harness.module.shadow import Shadow


class Snapshot:
    """A snapshot stands at the repository's own path below `scratch`, so paths that leave the repository still work."""

    def __init__(self, repository: Repository, commit: str, scratch: Path) -> None:
        self._shadow = Shadow(scratch / "base", copies_all_data=False)
        self.prefix = self._shadow.root
        self.ignored = repository.ignored()
        top = self.place(repository.root)
        self._shadow.open_way_to(top.parent)
        top.unlink(missing_ok=True)
        repository.write_tree(commit, top)
        # A checkout leaves these as they are. They may be a `terraform.tfvars`, or a wheel that was just built.
        for path in self.ignored:
            link = self.place(path)
            if link.parent.is_dir() and link.parent.resolve() == link.parent and not _is_taken(link):
                link.symlink_to(path)

    def place(self, real: Path) -> Path:
        return self._shadow.place(real)

    def real(self, placed: Path) -> Path:
        return Path("/") / placed.relative_to(self.prefix)

    def align_assumptions(self, old: Path, new: Path) -> None:
        """A base that has no assumptions borrows the new ones. If the change drops them, the base loses them too."""
        own = self.place(old) / FOLDER
        if not own.parent.is_dir() or not own.parent.resolve().is_relative_to(self.prefix):
            return
        if folder_of(new) and not _is_taken(own):
            own.symlink_to(new / FOLDER)
        elif not folder_of(new) and own.is_dir() and not own.is_symlink():
            shutil.rmtree(own)


def _is_taken(path: Path) -> bool:
    return path.exists() or path.is_symlink()
