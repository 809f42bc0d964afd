"""This module reads the paths that a check is given before anything starts, so that a wrong call fails at once."""

import re
from collections.abc import Mapping, Sequence, Set
from pathlib import Path
from typing import NamedTuple

from fake_databricks.core.errors import SetupError
from tofu_harness.driver.source import Outline, read_outline
from tofu_harness.tofu.plan import parse_counts
from tofu_harness.tofu.toolchain import Tool

_SHORT_COMMIT_LENGTH = 7


class Version(NamedTuple):
    """A version is one PATH of a check, with the counts that its plan should have."""

    path: Path
    expect: str | None
    variables: Mapping[str, str]
    """These are the given variables that this version declares."""
    cloud: str | None
    """Its provider blocks plainly name this cloud."""
    declared: Set[str]
    """These are the names of all its variables."""
    base: "Base | None" = None


class Base(NamedTuple):
    """A base is what a PATH was at the revision that `--base` names."""

    ref: str
    commit: str
    prefix: Path
    """The revision's files stand at their own absolute paths below this folder."""
    version: Version | None = None
    """A new module has none."""
    moved_from: Path | None = None
    is_deleted: bool = False
    """Whether the working tree has the module no more."""
    old_var_files: Mapping[Path, Path] = {}
    """This maps each `--var-file` that has changed to the revision's version of it."""

    def __str__(self) -> str:
        short = self.commit[:_SHORT_COMMIT_LENGTH]
        return short if self.commit.startswith(self.ref) else f"{self.ref} ({short})"

    def in_users_terms(self, text: str) -> str:
        """Writes the paths in a text as they would be if the revision were checked out."""
        return re.sub(rf"{re.escape(str(self.prefix))}(?:-\w+)?(?:{re.escape(str(Path.cwd()))}/)?", "", text)


def read_versions(
    paths: Sequence[Path], expectations: Sequence[str], variables: Mapping[str, str], tool: Tool, *, each: bool
) -> list[Version]:
    """With `each`, a path that cannot be read stops no other."""
    if expectations and len(expectations) != len(paths):
        raise SetupError(f"give one --expect for each PATH, or none: here {len(expectations)} for {len(paths)}")
    versions = [
        read_version(path, expectations[index] if expectations else None, variables, tool, is_lenient=each)
        for index, path in enumerate(paths)
    ]
    require_declared(variables, versions)
    return versions


def read_version(
    path: Path, expect: str | None, variables: Mapping[str, str], tool: Tool, *, is_lenient: bool
) -> Version:
    """With `is_lenient`, a path that cannot be read is left for its check to report."""
    try:
        outline = read_outline(path, tool)
    except SetupError:
        if not is_lenient:
            raise
        outline = Outline(set(variables))
    given = {name: value for name, value in variables.items() if name in outline.variables}
    counts = None if expect is None else parse_counts(expect)
    return Version(path, counts, given, outline.cloud, outline.variables)


def require_declared(variables: Mapping[str, str], versions: Sequence[Version]) -> None:
    for name in variables:
        if all(name not in version.variables for version in versions):
            raise SetupError(f"--var {name}: no PATH declares this variable")
