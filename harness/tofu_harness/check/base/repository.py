"""This module asks git about the user's repository. Nothing here writes to the checkout, its index or its refs."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from fake_databricks import SetupError
from fake_databricks.core import masking
from fake_databricks.host.environment import SET_FOR_A_GIT_HOOK

_TIMEOUT_SECONDS = 600
_NO_SIDE_EFFECTS = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.splitIndex=false")
_WHOLE_TREE = ("core.sparseCheckout=false", "index.sparse=false")
_MODE_OF_A_LINK = "120000"
_MODE_OF_A_SUBMODULE = "160000"


class TreeEntry(NamedTuple):
    """This is a file, a link or a submodule of a revision. Its path is where the checkout would have it."""

    path: Path
    mode: str
    object_id: str

    @property
    def is_link(self) -> bool:
        return self.mode == _MODE_OF_A_LINK

    @property
    def is_submodule(self) -> bool:
        return self.mode == _MODE_OF_A_SUBMODULE


class Repository:
    """A repository is a git checkout, known by its top folder."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def around(cls, path: Path) -> "Repository":
        """The path need not exist, since a change may have deleted it."""
        real = path.resolve()
        folder = next(each for each in (real, *real.parents) if each.is_dir())
        try:
            return cls(Path(cls(folder)._git("rev-parse", "--show-toplevel").removesuffix("\n")).resolve())
        except SetupError as error:
            raise SetupError(f"--base needs {path} to be in a git checkout: {error}") from None

    def commit_of(self, ref: str) -> str:
        if not ref:
            raise SetupError("--base is empty. `git merge-base` prints nothing until a clone has the whole history.")
        if commit := self.find_commit(ref):
            return commit
        if self._git("rev-parse", "--is-shallow-repository").strip() == "true":
            raise SetupError(
                f"--base {ref}: this clone is shallow, and lacks that revision. Fetch it with `{self._fetch_of(ref)}`, "
                "or clone the whole history: `fetch-depth: 0` for actions/checkout, or `GIT_DEPTH: 0` in GitLab."
            )
        raise SetupError(f"--base {ref}: {self.root} has no such revision. Correct its name, or fetch it first.")

    def find_commit(self, ref: str) -> str | None:
        try:
            return self._git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}").strip()
        except SetupError:
            return None

    def _fetch_of(self, ref: str) -> str:
        """A shallow clone follows one branch, so a plain fetch would not give another one its usual name."""
        if "~" in ref or "^" in ref:
            return "git fetch --unshallow"
        remotes = self._git("remote").split()
        remote, _, branch = ref.partition("/")
        if remote in remotes and branch:
            return shlex.join(["git", "fetch", "--depth=1", remote, f"{branch}:refs/remotes/{ref}"])
        is_a_commit_id = set(ref) <= set("0123456789abcdef")
        return shlex.join(["git", "fetch", "--depth=1", "origin", ref if is_a_commit_id else f"{ref}:{ref}"])

    def entries_of(self, commit: str) -> list[TreeEntry]:
        """Leaves out what a sparse checkout lacks, which would otherwise look deleted."""
        absent = {path for path in self._unwatched() if not os.path.lexists(path)}
        absent_folders = {folder for folder in {path.parent for path in absent} if not folder.exists()}
        entries = []
        for line in self._listed("ls-tree", "-r", commit):
            about, _, name = line.partition("\t")
            mode, _, object_id = about.split()
            path = self.root / name
            if path not in absent and path.parent not in absent_folders:
                entries.append(TreeEntry(path, mode, object_id))
        return entries

    def write_files(self, commit: str, paths: Collection[Path], folder: Path) -> None:
        """Writes them as a checkout would, with the same line ends and filters. `git archive` leaves some out."""
        names = "".join(f"{path.relative_to(self.root)}\0" for path in paths)
        with TemporaryDirectory(prefix="tofu-harness-") as scratch:
            own_index = Path(scratch, "index")
            self._git("read-tree", commit, index=own_index)
            self._git("checkout-index", f"--prefix={folder}/", "-z", "--stdin", index=own_index, given=names)

    def changed_since(self, commit: str) -> set[Path]:
        """Gives each file that the working tree has changed, added or deleted, whether or not that is committed."""
        index = self.root / self._git("rev-parse", "--git-path", "index").removesuffix("\n")
        with TemporaryDirectory(prefix="tofu-harness-") as scratch:
            own_index = Path(scratch, "index")  # `git diff` writes to the index if a file has only a new time.
            if index.exists():
                shutil.copy2(index, own_index)
            options = ("--name-only", "--no-renames", "--ignore-submodules=none")
            tracked = self._listed("diff", *options, commit, "--", index=own_index)
        untracked = self._listed("ls-files", "--others", "--exclude-standard")
        maybe_changed = filter(os.path.lexists, self._unwatched())
        return {*(self.root / name for name in (*tracked, *untracked)), *maybe_changed}

    def _unwatched(self) -> list[Path]:
        """Git overlooks a file that is marked `skip-worktree`, as by a sparse checkout, or `assume-unchanged`."""
        tagged = (line.split(" ", 1) for line in self._listed("ls-files", "-v"))
        return [self.root / name for tag, name in tagged if tag == "S" or tag.islower()]

    def ignored(self) -> set[Path]:
        """A folder that is ignored as a whole stands for all that it holds."""
        names = self._listed("status", "--porcelain", "--ignored=matching", "--untracked-files=normal", "--no-renames")
        return {self.root / name.removeprefix("!! ") for name in names if name.startswith("!! ")}

    def _listed(self, subcommand: str, *arguments: str, index: Path | None = None) -> list[str]:
        return [name for name in self._git(subcommand, "-z", *arguments, index=index).split("\0") if name]

    def _git(self, *arguments: str, index: Path | None = None, given: str = "") -> str:
        environment = {name: value for name, value in os.environ.items() if name not in SET_FOR_A_GIT_HOOK}
        environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
        if index:
            environment["GIT_INDEX_FILE"] = str(index)
        settings = (*_NO_SIDE_EFFECTS, *_WHOLE_TREE, "diff.autoRefreshIndex=true")
        command = ["git", *(word for setting in settings for word in ("-c", setting)), *arguments]
        try:
            done = subprocess.run(
                command,
                cwd=self.root,
                env=environment,
                input=os.fsencode(given),
                capture_output=True,
                timeout=_TIMEOUT_SECONDS,
            )
        except FileNotFoundError:
            raise SetupError("git is not on PATH") from None
        except subprocess.TimeoutExpired:
            raise SetupError(f"git {arguments[0]} did not end within {_TIMEOUT_SECONDS}s") from None
        if done.returncode:
            reason = masking.clean(done.stderr.decode(errors="replace").strip(), os.environ)
            raise SetupError(f"git {arguments[0]} failed: {reason}")
        return os.fsdecode(done.stdout)
